package references

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A MissingPart is a key, port or listener that references need of an object
// that exists without it.
type MissingPart struct {
	// Target lacks the part.
	Target *model.Object
	Kind   PartKind
	Name   string
	Uses   []PartUse
	// Has lists the parts of this kind that the target does have.
	Has []string
	// Meant lists those of them that the name is likely a slip for. For a port
	// it includes the Service's ports that lead to a container's port of that name.
	Meant []string
}

// A PartUse is a reference with the field in which it names a part.
type PartUse struct {
	*Reference
	PartAt model.Ref
}

// MissingParts lists the parts that required references name in vain.
func MissingParts(c *cluster.Cluster) []*MissingPart {
	x := indexOf(c)
	var all []*MissingPart
	for _, target := range x.targets {
		all = append(all, x.missingPartsOf(target)...)
	}
	return all
}

func (x *index) missingPartsOf(target model.ID) []*MissingPart {
	needsPart := func(r *Reference) bool { return !r.Optional && len(r.Parts) > 0 }
	if !slices.ContainsFunc(x.users[target], needsPart) {
		return nil
	}
	suppliers := x.suppliersOf(target)
	has, known := partsOf(suppliers)
	if !known {
		return nil
	}
	var missing []*MissingPart
	byName := map[string]*MissingPart{}
	for _, r := range x.users[target] {
		for _, part := range r.Parts {
			if r.Optional || has.names[part.Name] || part.Name == "" || isUnknown(part.Name) {
				continue
			}
			if has.leadingTo[part.Name] != nil && acceptsTargetPort(r.From) {
				continue
			}
			if byName[part.Name] == nil {
				m := &MissingPart{Target: suppliers[0].Object, Kind: part.Kind, Name: part.Name, Has: slices.Sorted(maps.Keys(has.names))}
				m.Meant = has.meantBy(m)
				byName[part.Name] = m
				missing = append(missing, m)
			}
			byName[part.Name].Uses = append(byName[part.Name].Uses, PartUse{r, part.At})
		}
	}
	return missing
}

// acceptsTargetPort reports whether an object is an Ingress for ingress-nginx, which
// also finds a Service's port by its targetPort (serviceEndpoints in
// internal/ingress/controller/controller.go).
func acceptsTargetPort(o *model.Object) bool {
	if o.Kind != "Ingress" {
		return false
	}
	spec, _ := model.SpecOf[struct {
		Class string `json:"ingressClassName"`
	}](o)
	class := cmp.Or(spec.Class, o.Annotation("kubernetes.io/ingress.class"))
	isForNginx := func(key string) bool { return strings.HasPrefix(key, "nginx.ingress.kubernetes.io/") }
	return class == "nginx" || slices.ContainsFunc(o.Annotations.Keys(), isForNginx)
}

// parts holds the keys, ports or listeners of an object.
type parts struct {
	names map[string]bool
	// leadingTo maps a container's port to the Service's ports that lead to it.
	leadingTo map[string][]string
}

func (p parts) meantBy(m *MissingPart) []string {
	if ports := p.leadingTo[m.Name]; ports != nil {
		return ports
	}
	if m.Name == "http" {
		return nil // It is no slip for "https".
	}
	var meant []string
	for _, name := range m.Has {
		if cluster.Misspells(m.Name, name) || strings.EqualFold(m.Name, name) {
			meant = append(meant, name)
		}
	}
	return meant
}

// mayBeGeneratedOver reports whether an object is a Secret of a build that was not
// wholly run. A generator such as ksops may then replace it, or add keys to it.
func mayBeGeneratedOver(o *model.Object) bool {
	d := o.Delivery
	return o.GroupKind == model.SecretKind && d != nil && d.App != nil && len(d.Gaps) > 0
}

// partsOf returns the parts that any copy of an object has. The result is false
// if the object may have others.
func partsOf(suppliers []Supplier) (parts, bool) {
	p := parts{names: map[string]bool{}, leadingTo: map[string][]string{}}
	for _, s := range suppliers {
		if s.Object == nil || s.Makes || !isJudged(s.Object) || isFilledIn(s.Object) || mayBeGeneratedOver(s.Object) || !p.add(s.Object) {
			return parts{}, false
		}
	}
	for name := range p.names {
		if isUnknown(name) {
			return parts{}, false
		}
	}
	return p, len(suppliers) > 0
}

// add records an object's parts, and reports whether they could be read.
func (p parts) add(o *model.Object) bool {
	var doc struct {
		Data       model.Values `json:"data"`
		BinaryData model.Values `json:"binaryData"`
		StringData model.Values `json:"stringData"`
		Spec       struct {
			Type      string `json:"type"`
			ClusterIP string `json:"clusterIP"`
			Ports     []struct {
				Name       string      `json:"name"`
				Port       model.Value `json:"port"`
				TargetPort model.Value `json:"targetPort"`
			} `json:"ports"`
			Listeners []struct {
				Name string `json:"name"`
			} `json:"listeners"`
		} `json:"spec"`
	}
	if o.Decode(&doc) != nil || doc.Spec.Type == "ExternalName" {
		return false
	}
	if o.Kind == "Service" && len(doc.Spec.Ports) == 0 && doc.Spec.ClusterIP != "None" {
		return false // It is invalid, or only amends a Service whose ports are not known.
	}
	for _, data := range []model.Values{doc.Data, doc.BinaryData, doc.StringData} {
		for key := range data {
			if key == model.NotAMap {
				return false
			}
			p.names[key] = true
		}
	}
	for _, port := range doc.Spec.Ports {
		p.names[port.Port.Text] = true
		if port.Name != "" {
			p.names[port.Name] = true
		}
		p.leadingTo[port.TargetPort.Text] = append(p.leadingTo[port.TargetPort.Text], port.Port.Text)
	}
	for _, listener := range doc.Spec.Listeners {
		p.names[listener.Name] = true
	}
	return true
}

// fillingKeys begin the labels and annotations that have a controller add keys
// to a ConfigMap or a Secret.
var fillingKeys = []string{
	"cert-manager.io/allow-direct-injection",
	"config.openshift.io/inject-trusted-cabundle",
	"fluxcd.controlplane.io/copyFrom",
	"fluxcd.controlplane.io/convertKubeConfigFrom",
	"kubernetes.io/service-account.name",
	"reflector.v1.k8s.emberstack.com/reflects",
	"replicator.v1.mittwald.de/replicate-from",
	"sealedsecrets.bitnami.com/",
	"secret-generator.v1.mittwald.de/",
	"secretgen.carvel.dev/",
	"service.alpha.openshift.io/inject-cabundle",
	"service.beta.openshift.io/inject-cabundle",
}

// isFilledIn reports whether the live object has more than its manifest says.
func isFilledIn(o *model.Object) bool {
	if cluster.CreatedOnly(o) || cluster.Directs(o, "ssa", "Merge") {
		return true
	}
	for _, key := range slices.Concat(o.Labels.Keys(), o.Annotations.Keys()) {
		if slices.ContainsFunc(fillingKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return true
		}
	}
	return false
}
