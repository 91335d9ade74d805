package rules

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/olm"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/model"
)

//go:embed olm-label-dropped.md
var olmLabelDroppedDoc string

var olmLabelDropped = &analyzer.Rule{
	Name: "olm-label-dropped",
	Doc:  olmLabelDroppedDoc,
	Run:  checkOLMLabelDropped,
}

const csvFieldsWhy = "OLM builds a Deployment from three fields of its entry in the ClusterServiceVersion: name, label and spec"

func checkOLMLabelDropped(p *analyzer.Pass) {
	for _, bundle := range olm.Bundles(p.Cluster) {
		for _, d := range bundle.Deployments {
			for _, install := range bundle.Placements() {
				check := csvDeploymentCheck{Pass: p, d: d, subject: d.Subject(install), source: d.Source(), told: map[cluster.Key]bool{}}
				admission.Admit(p.Cluster, check.subject)
				check.prunedFields()
				check.fluxLabels(install)
				check.requiredKeys(install)
				check.sourceLabels()
				check.sourceAnnotations()
			}
		}
	}
	for _, install := range olm.Installs(p.Cluster) {
		if install.Delivered() && len(install.Config.Labels) > 0 {
			p.Report(analyzer.Finding{
				Severity: model.Warning,
				Subject:  install.Object.ID,
				Key:      "config.labels",
				At:       install.ConfigAt.At("labels").Key(),
				Message: fmt.Sprintf("%s will not label its operator with %s: spec.config has no field labels",
					install.Object.ID, strings.Join(install.Config.Labels.Keys(), ", ")),
				Help: "set the labels in the bundle, or with a mutating policy",
				Via:  install.Object.Delivery,
			})
		}
	}
}

// A csvDeploymentCheck judges one entry of a CSV as one install will run it.
type csvDeploymentCheck struct {
	*analyzer.Pass
	d       *olm.Deployment
	subject cluster.Subject
	source  cluster.Metadata
	// told holds the keys that a finding has covered, the gravest first.
	told map[cluster.Key]bool
}

func (c csvDeploymentCheck) report(f analyzer.Finding) {
	f.Subject = c.d.Bundle.CSV.ID
	f.Key = c.d.Name + " " + f.Key
	f.Via = c.d.Bundle.Delivery
	f.Message = fmt.Sprintf("Deployment %s of %s %s", c.d.Name, c.d.Bundle.CSV.Name, f.Message)
	f.Why = csvFieldsWhy
	c.Report(f)
}

func (c csvDeploymentCheck) setLabel(name string, value model.Value) model.Edit {
	return model.Edit{Op: model.Set, At: c.d.At.At("label", name), Value: value}
}

// labelAt returns a label of the entry or, failing that, the line beneath which it belongs.
func (c csvDeploymentCheck) labelAt(name string) model.Ref {
	if _, ok := c.d.Label[name]; ok {
		return c.d.At.At("label", name)
	}
	if len(c.d.Label) > 0 {
		return c.d.At.At("label").Key()
	}
	return c.d.At.At("name")
}

func (c csvDeploymentCheck) prunedFields() {
	for _, field := range c.d.Pruned {
		for _, key := range cluster.KeysOf(field.Meta) {
			c.told[key] = true
		}
		f := analyzer.Finding{
			Severity: model.Error,
			Key:      field.Name,
			At:       c.d.At.At(field.Name).Key(),
			Label:    "no such field",
			Message:  fmt.Sprintf("will not get what stands under %s: the API server prunes that field", field.Name),
			Help:     "write labels under label, and annotations in the pod template or the Subscription's spec.config.annotations",
		}
		if len(field.Annotations) == 0 {
			f.Help = "write the labels under label, without the s"
			for _, name := range field.Labels.Keys() {
				f.Fix = append(f.Fix, c.setLabel(name, field.Labels[name]))
			}
			f.Fix = append(f.Fix, model.Edit{Op: model.Remove, At: c.d.At.At(field.Name)})
		}
		c.report(f)
	}
}

func (c csvDeploymentCheck) fluxLabels(install *olm.Install) {
	for _, label := range c.d.FluxLabels(install) {
		want := cluster.WantValue(cluster.Label(label.Name), label.Value)
		if label.AnyValue {
			want.Accepts = nil
		}
		c.demand(want, analyzer.Finding{Severity: model.Error}, "flux logs will not find it")
	}
}

func (c csvDeploymentCheck) requiredKeys(install *olm.Install) {
	for _, r := range c.Cluster.Policy.Require {
		applies := requirements.Applies(c.Cluster, r, c.subject)
		for _, k := range r.Keys {
			want := requirements.WantOf(k)
			if applies == model.Fails || want.Check(c.subject.Metadata) != model.Fails {
				continue
			}
			if applies == model.Unknown {
				c.Unverified(c.d.Bundle.CSV.ID, model.Gap{
					At:     c.d.At.At("name"),
					Reason: fmt.Sprintf("whether Deployment %s of %s needs the %s depends on where it is installed", c.d.Name, c.d.Bundle.CSV.Name, want),
					Remedy: "subscribe to the operator in the repository, or suggest a namespace in its ClusterServiceVersion",
				})
				continue
			}
			f := analyzer.Finding{Severity: r.Severity, Related: relatedAt(model.Site{Position: k.At}, "required here")}
			if want.Key.Section == model.Annotations && install.Object == nil {
				f.Doubts = []model.Doubt{model.Unless("whoever subscribes adds it under spec.config.annotations")}
			}
			consequence := "the configuration requires it"
			if r.Reason != "" {
				consequence += ": " + r.Reason
			}
			c.demand(want, f, consequence)
		}
	}
}

// demand completes and reports a finding, if the Deployment will not have a key
// that something needs.
func (c csvDeploymentCheck) demand(want cluster.Want, f analyzer.Finding, consequence string) {
	if c.told[want.Key] || want.Check(c.subject.Metadata) != model.Fails {
		return
	}
	c.told[want.Key] = true
	f.Key = want.Key.String()
	f.At = c.labelAt(want.Key.Name)
	f.Message = fmt.Sprintf("will lack the %s, and %s", want, consequence)
	f.Help = "set it under label in this entry, and in whatever generates the bundle"
	original, inSource := c.source.Lookup(want.Key)
	if inSource {
		f.Related = append(f.Related, analyzer.Related{At: original.At, Message: "the source Deployment has it"})
	}
	switch {
	case want.Key.Section == model.Annotations:
		f.At = c.d.At.At("name")
		f.Help = "a bundle cannot carry it: set it under the Subscription's spec.config.annotations"
	case inSource && want.Check(&c.source) == model.Holds:
		f.Fix = []model.Edit{c.setLabel(want.Key.Name, original.Value)}
	case want.Only != nil:
		f.Fix = []model.Edit{c.setLabel(want.Key.Name, model.Value{Text: *want.Only})}
	}
	c.report(f)
}

// drifted lists the source's keys of one section that the Deployment will lack
// or have with another value.
func (c csvDeploymentCheck) drifted(section model.Section) (absent, different []cluster.Key) {
	for _, key := range c.source.Keys() {
		want := cluster.WantValue(key, c.source.Entry(key).Text)
		switch {
		case key.Section != section || c.told[key] || want.Check(c.subject.Metadata) != model.Fails:
		case c.subject.Has(key):
			different = append(different, key)
		default:
			absent = append(absent, key)
		}
	}
	return absent, different
}

// driftFinding starts a finding about keys of the source Deployment.
func (c csvDeploymentCheck) driftFinding(keys ...cluster.Key) analyzer.Finding {
	f := analyzer.Finding{
		Severity: model.Warning,
		Key:      cluster.DescribeKeys(keys),
		At:       c.labelAt(keys[0].Name),
		Message:  fmt.Sprintf("will lack %s of its source Deployment", cluster.DescribeKeys(keys)),
	}
	for _, key := range keys {
		f.Related = append(f.Related, analyzer.Related{At: c.source.Entry(key).At, Message: "in the source Deployment"})
	}
	return f
}

func (c csvDeploymentCheck) sourceLabels() {
	absent, different := c.drifted(model.Labels)
	for _, key := range different {
		f := c.driftFinding(key)
		f.Message = fmt.Sprintf("will have the %s, where its source Deployment has %s",
			keyAndValue(c.Cluster, key, c.subject.Labels[key.Name].Text), c.source.Labels[key.Name].Text)
		f.Help = "generate the bundle again, or make the two agree"
		c.report(f)
	}
	if len(absent) == 0 {
		return
	}
	f := c.driftFinding(absent...)
	f.Help = "generate the bundle again, or copy what it lacks under label in this entry"
	for _, key := range absent {
		f.Fix = append(f.Fix, c.setLabel(key.Name, c.source.Labels[key.Name].Value))
	}
	c.report(f)
}

func (c csvDeploymentCheck) sourceAnnotations() {
	// Another value comes from a Subscription, and is meant.
	if absent, _ := c.drifted(model.Annotations); len(absent) > 0 {
		f := c.driftFinding(absent...)
		f.At = c.d.At.At("name")
		f.Message += ": a bundle cannot carry a Deployment's annotations"
		f.Help = "annotate the pod template, if the reader looks there, or have subscribers set spec.config.annotations"
		c.report(f)
	}
}
