package custom

import (
	_ "embed"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/synclint/synclint/internal/model"
)

// table holds the fields of Flux's and Argo CD's kinds, as the program in the
// directory generate writes them. Its first line lists the kinds. Each other
// line is the schema of one mapping, and refers to others by their numbers.
//
//go:embed table.jsonl
var table string

// A Product is a controller whose kinds are known without their definitions.
type Product string

// The products.
const (
	Flux         Product = "flux"
	FluxOperator Product = "flux-operator"
	ArgoCD       Product = "argocd"
)

// Title returns the product's name as its makers write it.
func (p Product) Title() string {
	switch p {
	case Flux:
		return "Flux"
	case FluxOperator:
		return "Flux Operator"
	}
	return "Argo CD"
}

// A Known is one version of a kind in the table.
type Known struct {
	model.GroupKind
	Version string
	Product Product
	// Since is the first release that serves the version, or zero if the oldest
	// that the table knows does. Last is the last such release, which supplies
	// the fields, and Current is true if the table knows none newer.
	Since, Last model.Version
	Current     bool
	// Schema builds the schema on first use.
	Schema func() *Schema
}

// KnownKinds lists every version of every kind in the table, by group, version
// and kind.
func KnownKinds() []*Known { return knownKinds() }

var knownKinds = sync.OnceValue(func() []*Known {
	lines := strings.Split(table, "\n")
	var entries []struct {
		APIVersion, Kind, Since, Last string
		Product                       Product
		Line                          int
	}
	_ = json.Unmarshal([]byte(lines[0]), &entries) // A test reads the whole table.
	newest := map[Product]model.Version{}
	var all []*Known
	for _, e := range entries {
		group, version, _ := strings.Cut(e.APIVersion, "/")
		k := &Known{GroupKind: model.GroupKind{Group: group, Kind: e.Kind}, Version: version, Product: e.Product}
		k.Since, _ = model.ParseVersion(e.Since)
		k.Last, _ = model.ParseVersion(e.Last)
		k.Schema = sync.OnceValue(func() *Schema {
			r := tableReader{lines: lines, read: map[int]apiextensionsv1.JSONSchemaProps{}}
			return newSchema(new(r.line(e.Line)), true)
		})
		if !newest[k.Product].AtLeast(k.Last.Major, k.Last.Minor) {
			newest[k.Product] = k.Last
		}
		all = append(all, k)
	}
	for _, k := range all {
		k.Current = k.Last == newest[k.Product]
	}
	return all
})

// KnownVersions lists the versions that the table has of a kind.
func KnownVersions(kind model.GroupKind) []*Known {
	var versions []*Known
	for _, k := range knownKinds() {
		if k.GroupKind == kind {
			versions = append(versions, k)
		}
	}
	return versions
}

type tableReader struct {
	lines []string
	read  map[int]apiextensionsv1.JSONSchemaProps
}

func (r tableReader) line(number int) apiextensionsv1.JSONSchemaProps {
	s, ok := r.read[number]
	if !ok {
		s, _ = decodeSchema([]byte(r.lines[number])) // A test reads the whole table.
		s = r.resolve(s)
		r.read[number] = s
	}
	return s
}

// resolve replaces the references in a schema by what they refer to.
func (r tableReader) resolve(s apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	if s.Ref != nil {
		number, _ := strconv.Atoi(*s.Ref)
		return r.line(number)
	}
	for name, property := range s.Properties {
		s.Properties[name] = r.resolve(property)
	}
	if s.Items != nil {
		s.Items.Schema = new(r.resolve(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties.Schema = new(r.resolve(*s.AdditionalProperties.Schema))
	}
	return s
}
