package variables

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Use is a field that holds one of the cluster's variables, unsubstituted.
type Use struct {
	Name string
	At   model.Ref
}

// IsImage reports whether the field is the image of a container.
func (u Use) IsImage() bool {
	path := u.At.Path
	if len(path) < 3 || path[len(path)-1] != "image" || u.At.Object.GroupKind == model.HelmReleaseKind {
		return false
	}
	return path[len(path)-3] == "containers" || path[len(path)-3] == "initContainers"
}

// Unsubstituted lists the uses of the cluster's variables in what a Kustomization
// applies, if it substitutes nothing.
func Unsubstituted(c *cluster.Cluster, d *model.Delivery) []Use {
	if d.Flux == nil || Substitutes(d) || len(definitionsOf(c)) == 0 {
		return nil
	}
	var uses []Use
	for _, o := range d.Objects {
		if !cluster.Directs(o, "substitute", "disabled") && !cluster.Skipped(o) {
			uses = append(uses, In(c, o)...)
		}
	}
	return uses
}

// In lists the uses of the cluster's variables in an object, except those that
// something else will expand.
func In(c *cluster.Cluster, o *model.Object) []Use {
	if o.GroupKind == model.CRDKind || !bytes.Contains(o.JSON, []byte("${")) {
		return nil
	}
	var document any
	_ = o.Decode(&document) // It is JSON, and any value takes it.
	s := scanner{defined: map[string]bool{}}
	s.scan(document, o.At())
	return slices.DeleteFunc(s.uses, func(use Use) bool {
		_, ofCluster := Defined(c, use.Name)
		return !ofCluster || s.defined[use.Name] || isPassedOn(use.At)
	})
}

// isPassedOn reports whether a field becomes part of what another Kustomization
// builds, and may substitute.
func isPassedOn(at model.Ref) bool {
	if at.Object.GroupKind != model.KustomizationKind || len(at.Path) < 2 || at.Path[0] != "spec" {
		return false
	}
	buildFields := []string{"patches", "patchesStrategicMerge", "patchesJson6902", "images", "postBuild", "namePrefix", "nameSuffix", "targetNamespace"}
	return slices.Contains(buildFields, at.Path[1])
}

// A scanner collects the variables that one object uses, and those that it
// defines itself for a shell or a program to expand.
type scanner struct {
	uses    []Use
	defined map[string]bool
}

var (
	// variable also matches the escaped form, $${NAME}, so that it can be told apart.
	variable   = regexp.MustCompile(`(\$+)\{([_[:alpha:]]\w*)(?:[:=,^#%/+?-][^}]*)?\}`)
	assignment = regexp.MustCompile(`(?m)(?:^|[\s;(])([_[:alpha:]]\w*)=(\S*)`)
)

func (s *scanner) scan(value any, at model.Ref) {
	switch value := value.(type) {
	case string:
		s.scanText(value, at)
	case []any:
		for i, item := range value {
			s.scan(item, at.At(model.Index(i)))
		}
	case map[string]any:
		// An entry of env is a name beside a value or its source.
		if name, ok := value["name"].(string); ok {
			s.define(name, value["value"])
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			s.define(key, value[key])
			s.scan(value[key], at.At(key))
		}
	}
}

func (s *scanner) scanText(text string, at model.Ref) {
	if !strings.Contains(text, "${") {
		return
	}
	for _, name := range namesIn(text) {
		s.uses = append(s.uses, Use{Name: name, At: at})
	}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		s.define(match[1], match[2])
	}
}

// define records that the object gives a name a value. "TZ: ${TZ}" gives none.
func (s *scanner) define(name string, value any) {
	if text, _ := value.(string); !strings.Contains(text, "${"+name) {
		s.defined[name] = true
	}
}

// Holds reports whether a text has one of the cluster's variables, unescaped.
func Holds(c *cluster.Cluster, text string) bool {
	return slices.ContainsFunc(namesIn(text), func(name string) bool {
		_, ok := Defined(c, name)
		return ok
	})
}

func namesIn(text string) []string {
	var names []string
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		if isEscaped := len(match[1]) > 1; !isEscaped {
			names = append(names, match[2])
		}
	}
	return names
}
