// Package validation finds the labels and annotations that the API server, a
// controller or a reader will refuse or drop.
package validation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/model"
)

// A Defect is a way for metadata to be wrong.
type Defect uint8

// The defects.
const (
	NotAMap     Defect = iota // a list or scalar stands where the section belongs
	BadKey                    // the key's syntax
	NotAString                // a boolean, a number or a collection
	NullValue                 // empty or dropped, depending on how it is applied
	BadValue                  // a label value's syntax
	Placeholder               // the same, because a template or variable was left in it
	Rejected                  // by the key's reader
	TooLarge                  // all the annotations together
)

// A Fault is one label or annotation that will not arrive as written.
type Fault struct {
	Subject cluster.Subject
	Key     cluster.Key
	cluster.Entry
	Defect Defect
	// Detail says what the rule is, for BadKey, BadValue, Rejected and TooLarge.
	Detail string
	// Within names the block of the subject's spec that holds the key, if one does.
	Within string
	// DropsLabels is true if, instead of failing, Flux applies the object with
	// none of its labels.
	DropsLabels bool
}

// goTemplate matches what Helm or an ApplicationSet was meant to fill in.
var goTemplate = regexp.MustCompile(`\{\{-?\s*\.|<no value>`)

// MayBeFilled reports whether the value is a placeholder that a tool outside the
// repository commonly fills in: envsubst, Ansible, or a Flux that runs from another.
func (f Fault) MayBeFilled() bool { return f.Defect == Placeholder && !goTemplate.MatchString(f.Text) }

// Faults lists those of everything that is delivered, grouped by subject.
func Faults(c *cluster.Cluster) []Fault { return faultsOf(c) }

var faultsOf = cluster.Derive(func(c *cluster.Cluster) []Fault {
	v := validator{keys: map[cluster.Key]string{}, values: map[string]string{}, reported: map[written]bool{}}
	for _, n := range c.Namespaces() {
		v.namespace(n)
	}
	for _, p := range c.Pods {
		v.subject(p.Subject())
	}
	for _, o := range c.Objects {
		if !cluster.Judged(o) {
			continue
		}
		if !v.sound(o) {
			v.subject(cluster.SubjectOf(o))
		}
		v.nested(o)
		if jobs, ok := pods.JobTemplate(o); ok {
			v.subject(jobs)
		}
	}
	for _, bundle := range olm.Bundles(c) {
		for _, d := range bundle.Deployments {
			v.subject(d.Subject(&olm.Install{}))
		}
	}
	for _, d := range c.Deliveries {
		v.unrendered(d)
	}
	return v.faults
})

// A validator remembers its verdicts, because most keys and values recur.
type validator struct {
	keys   map[cluster.Key]string
	values map[string]string
	faults []Fault
	// reported holds the faulty labels of pods, which their selectors repeat.
	reported map[written]bool
}

type written struct {
	by    *model.Delivery
	key   string
	value model.Value
}

// namespace checks what each provider sends, even if another overwrites it.
func (v *validator) namespace(n *cluster.Namespace) {
	for _, p := range n.Providers {
		if p.Delivery == nil {
			continue
		}
		s := n.Subject()
		s.Object = p.Object
		s.Metadata = &cluster.Metadata{AddAt: p.MetaAt}
		s.Write(p.Meta, p.MetaAt, p.Delivery.String())
		if s.Labels[cluster.NameLabel.Name].Type == model.String {
			delete(s.Labels, cluster.NameLabel.Name) // replaced before it is validated
		}
		v.subject(s)
	}
}

// unrendered checks the common metadata of a delivery that has no object to
// show it on, such as a release whose chart is not at hand.
func (v *validator) unrendered(d *model.Delivery) {
	var common model.Meta
	switch {
	case d.Complete() || slices.ContainsFunc(d.Objects, cluster.Judged):
		return
	case d.Flux != nil:
		common = d.Flux.CommonMetadata
	case d.Release != nil:
		common = d.Release.Spec.CommonMetadata
	default:
		return
	}
	s := cluster.SubjectOf(d.Spec)
	s.Metadata = &cluster.Metadata{AddAt: d.Spec.At("spec", "commonMetadata")}
	s.Write(common, s.AddAt, d.String())
	v.subject(s)
}

// sound spares most objects the cost of building a Subject.
func (v *validator) sound(o *model.Object) bool {
	size := 0
	for _, section := range model.Sections {
		for name, value := range o.Section(section) {
			size += len(name) + len(value.Text)
			if _, _, bad := v.check(o.GroupKind, cluster.Key{Section: section, Name: name}, value); bad {
				return false
			}
		}
	}
	return size <= apivalidation.TotalAnnotationSizeLimitB
}

func (v *validator) subject(s cluster.Subject) {
	size := 0
	largest := cluster.Key{}
	for _, key := range s.Keys() {
		entry := s.Entry(key)
		if key.Section == model.Annotations {
			size += len(key.Name) + len(entry.Text)
			if len(entry.Text) >= len(s.Annotations[largest.Name].Text) {
				largest = key
			}
		}
		defect, detail, bad := v.check(s.Kind, key, entry.Value)
		expanded := defect == Placeholder && operatorMayExpand(s, entry.Text)
		if !bad || entry.At == nil || expanded {
			continue
		}
		if s.AsPod != nil {
			v.reported[written{s.Delivery(), key.Name, entry.Value}] = true
		}
		v.faults = append(v.faults, Fault{
			Subject: s, Key: key, Entry: entry, Defect: defect, Detail: detail,
			DropsLabels: (defect == NotAString || defect == NotAMap) && key.Section == model.Labels && fluxDropsLabels(s, key),
		})
	}
	if limit := apivalidation.TotalAnnotationSizeLimitB; size > limit {
		detail := fmt.Sprintf("its annotations take %d bytes, and the limit is %d", size, limit)
		v.faults = append(v.faults, Fault{Subject: s, Key: largest, Entry: s.Annotations[largest.Name], Defect: TooLarge, Detail: detail})
	}
}

// operatorMayExpand allows for the templates of an operator such as Argo Workflows.
func operatorMayExpand(s cluster.Subject, value string) bool {
	return s.AsPod != nil && s.AsPod.Approximate && strings.Contains(value, "{{")
}

// fluxDropsLabels follows fluxcd/pkg ssa v0.77.0 manager.go: SetOwnerLabels
// starts from GetLabels, which returns nothing for a map that is not all strings.
func fluxDropsLabels(s cluster.Subject, key cluster.Key) bool {
	o := s.Object
	if o == nil || o.Delivery == nil || o.Delivery.Flux == nil || !slices.Equal(s.AddAt.Path, model.Path{"metadata"}) {
		return false
	}
	_, common := o.Delivery.Flux.CommonMetadata.Labels[key.Name]
	return !common
}

var placeholder = regexp.MustCompile(`\{\{|\$\{|\$\(|\$[A-Z]|<no value>|<<`)

func (v *validator) check(kind model.GroupKind, key cluster.Key, value model.Value) (defect Defect, detail string, bad bool) {
	if key.Name == model.NotAMap && value.Type == model.Collection {
		return NotAMap, "", true
	}
	if detail := remembered(v.keys, key, keyProblem); detail != "" {
		return BadKey, detail, true
	}
	switch {
	case value.Type == model.Null:
		return NullValue, "", true
	case !value.Known():
		return 0, "", false
	case value.Type != model.String:
		return NotAString, "", true
	}
	if key.Section == model.Labels {
		detail = remembered(v.values, value.Text, valueProblem)
		defect = BadValue
	}
	if row := readers.Of(kind, key); detail == "" && row != nil && row.Rejects != nil {
		defect = Rejected
		detail = row.Rejects(value.Text)
	}
	if detail == "" {
		return 0, "", false
	}
	if defect == BadValue && placeholder.MatchString(value.Text) {
		defect = Placeholder
	}
	return defect, detail, true
}

func remembered[K comparable](cache map[K]string, key K, compute func(K) string) string {
	result, ok := cache[key]
	if !ok {
		result = compute(key)
		cache[key] = result
	}
	return result
}

// keyProblem leaves the verdict to the API server's own check, and words it.
func keyProblem(key cluster.Key) string {
	name := key.Name
	if key.Section == model.Annotations {
		name = strings.ToLower(name)
	}
	if model.IsUnknown(key.Name) || len(validation.IsQualifiedName(name)) == 0 {
		return ""
	}
	prefix, rest, prefixed := strings.Cut(name, "/")
	switch {
	case strings.Contains(rest, "/"):
		return "a key has at most one slash"
	case prefixed && len(validation.IsDNS1123Subdomain(prefix)) > 0:
		return "the part before the slash must be a DNS name in lower case"
	case prefixed:
		name = rest
	}
	return syntax("a key's name", name)
}

func valueProblem(value string) string {
	if len(validation.IsValidLabelValue(value)) == 0 {
		return ""
	}
	return syntax("a label's value", value)
}

func syntax(what, text string) string {
	const limit = validation.LabelValueMaxLength
	if len(text) > limit {
		return fmt.Sprintf("%s has at most %d characters, not %d", what, limit, len(text))
	}
	return what + ` has only letters, digits and "-_.", and a letter or digit at each end`
}
