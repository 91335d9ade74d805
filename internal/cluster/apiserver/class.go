package apiserver

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

var storageClassKind = model.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

// noClass stands for the class of a claim that asks for none, by an empty name.
const noClass = `""`

// classAllows reports whether a claim's StorageClass makes a change acceptable.
// Otherwise it notes in r what is known of the class.
func classAllows(base, head *cluster.Cluster, claim *model.Object, r *RefusedChange) bool {
	if r.Depends == fault.OnDefaultClass {
		return r.To != "" && defaultClass(base) == r.To
	}
	spec, _ := model.SpecOf[struct {
		Class *string `json:"storageClassName"`
	}](claim)
	switch {
	case spec.Class == nil:
		// The default may have been another when the claim was made, so it can
		// excuse the change but not condemn it.
		return expands(head.Object(storageClassKind.ID("", defaultClass(base)))) == model.Holds
	case *spec.Class == "":
		r.Class = noClass
		return false
	}
	r.Class = *spec.Class
	class := head.Object(storageClassKind.ID("", r.Class))
	if expands(class) == model.Fails {
		r.ClassObject = class
	}
	return expands(class) == model.Holds
}

// expands reports whether a class, which may be nil, lets claims grow.
func expands(class *model.Object) model.Verdict {
	if class == nil || class.Implied {
		return model.Unknown
	}
	var document struct {
		Provisioner string      `json:"provisioner"`
		Allowed     model.Value `json:"allowVolumeExpansion"`
	}
	_ = class.Decode(&document) // A class of the wrong shape is reported elsewhere.
	if document.Allowed.Text == "true" {
		return model.Holds
	}
	// Without a provisioner the manifest only amends a class.
	if document.Provisioner == "" || !document.Allowed.Known() {
		return model.Unknown
	}
	return model.Fails
}

// defaultClass returns the name of the only class marked as the default, or "".
func defaultClass(c *cluster.Cluster) string {
	name := ""
	for _, class := range c.OfKind(storageClassKind) {
		if class.Annotation("storageclass.kubernetes.io/is-default-class") != "true" {
			continue
		}
		if name != "" && name != class.Name {
			return ""
		}
		name = class.Name
	}
	return name
}
