package validation

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// nested checks the labels that an object's spec holds outside pod templates.
// Each block is a map of strings, so any other type keeps the object from being decoded.
func (v *validator) nested(o *model.Object) {
	switch {
	case o.GroupKind == model.ServiceKind:
		spec, _ := model.SpecOf[struct {
			Selector model.Values `json:"selector"`
		}](o)
		v.block(o, "the selector", spec.Selector, o.At("spec", "selector"))
	case o.Group == model.DeploymentKind.Group:
		spec, _ := model.SpecOf[struct {
			Selector struct {
				MatchLabels model.Values `json:"matchLabels"`
			} `json:"selector"`
			Claims []struct {
				Metadata model.Meta `json:"metadata"`
			} `json:"volumeClaimTemplates"`
		}](o)
		v.block(o, "the selector", spec.Selector.MatchLabels, o.At("spec", "selector", "matchLabels"))
		for i, claim := range spec.Claims {
			v.block(o, "a claim template", claim.Metadata.Labels, o.At("spec", "volumeClaimTemplates", model.Index(i), "metadata", "labels"))
		}
	}
}

func (v *validator) block(o *model.Object, name string, labels model.Values, at model.Ref) {
	for _, key := range labels.Keys() {
		value := labels[key]
		mistyped := value.Type == model.Boolean || value.Type == model.Number
		if mistyped && !v.reported[written{o.Delivery, key, value}] {
			v.faults = append(v.faults, Fault{
				Subject: cluster.SubjectOf(o), Key: cluster.Label(key), Entry: cluster.Entry{Value: value, At: at.At(key)},
				Defect: NotAString, Within: name,
			})
		}
	}
}
