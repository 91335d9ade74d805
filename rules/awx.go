package rules

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/awx"
	"github.com/synclint/synclint/internal/cluster/requirements"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// This file holds what pod-metadata and invalid-metadata say about AWX.

const jobPodsWhy = "AWX starts job pods itself, from a container group's override; they get nothing else from the AWX resource"

// checkAWXOverrides reports the overrides that will not take effect.
func checkAWXOverrides(p *analyzer.Pass) {
	for _, in := range awx.Instances(p.Cluster) {
		for _, fault := range in.Faults {
			message := fault.Subject + " " + fault.Problem
			if fault.Unchecked {
				p.Unverified(in.ID, model.Gap{At: fault.At, Reason: message, Remedy: fault.Help})
				continue
			}
			p.Report(analyzer.Finding{
				Severity: model.Error,
				Doubts:   fault.Doubts,
				Subject:  in.ID,
				Key:      "override " + fault.Problem,
				At:       fault.At,
				Message:  strings.ToUpper(message[:1]) + message[1:],
				Why:      fault.Why,
				Help:     fault.Help,
				Via:      in.Delivery,
			})
		}
	}
}

// adviseOnAWX corrects a finding about AWX's pods, which have no template to
// which a key could be added.
func adviseOnAWX(c *cluster.Cluster, s requirements.Shortfall, f *analyzer.Finding) {
	pod := s.Subject.AsPod
	in := awx.InstanceOf(c, pod)
	if in == nil || !s.Settable() || s.Forbidden {
		return
	}
	switch group := in.GroupOf(pod); {
	case group != nil:
		adviseOnJobs(in, group, s, f)
	case pod.Has(s.Key):
	case s.Key.Section == model.Annotations:
		field := in.AnnotationsField(pod)
		f.At = in.At("spec", field)
		f.Help = "add it to the YAML in spec." + field
		f.Snippet = ""
	default:
		f.At = in.At("spec", "additional_labels")
		f.Snippet = ""
		f.Help = "label the AWX resource with it, and list the key under spec.additional_labels"
		if _, ok := in.Labels[s.Key.Name]; ok {
			f.Fix = []model.Edit{{Op: model.Append, At: f.At, Value: model.Value{Text: s.Key.Name}}}
		}
	}
}

func adviseOnJobs(in *awx.Instance, group *awx.Group, s requirements.Shortfall, f *analyzer.Finding) {
	var lacking []string
	for _, d := range append([]cluster.Demand{s.Demand}, s.Others...) {
		if g := in.GroupOf(d.Subject.AsPod); g != nil && d.Verdict == model.Fails && !slices.Contains(lacking, g.Name) {
			lacking = append(lacking, g.Name)
		}
	}
	supplied := slices.ContainsFunc(in.Groups, func(g *awx.Group) bool { return s.Check(&g.Pod.Metadata) != model.Fails })
	if supplied {
		f.Doubts = append(f.Doubts, model.Unless("no job runs in container group %s", display.Or(lacking)))
	}
	if group.Pod.Has(s.Key) {
		return
	}
	if f.Why == "" {
		f.Why = jobPodsWhy
	}
	f.Help, f.Snippet = overrideAdvice(group, s.Key, s.Only)
	f.Related = append(f.Related, relatedAt(in.Task.Entry(s.Key).At, "this reaches only AWX's own pods")...)
	if supplied {
		return
	}
	if !group.IsDefault() {
		f.Message += ": no pod_spec_override sets it for container group " + display.And(lacking)
		return
	}
	f.Message += ": " + awx.OverrideSetting + " does not set it"
	if group.Pod.Template.Object != in.Object {
		f.Related = append(f.Related, analyzer.Related{At: group.Pod.Template, Message: "the override of the default group"})
		f.At = in.At("spec")
	}
}

// overrideAdvice says how to give a group's pods a key. A new setting is no
// automatic fix: it would replace an override made in the web interface.
func overrideAdvice(group *awx.Group, key cluster.Key, value *string) (help, snippet string) {
	under := "metadata." + string(key.Section)
	switch {
	case group.Override != "":
		return fmt.Sprintf("add it under %s in %s", under, group.Override), ""
	case !group.IsDefault():
		return fmt.Sprintf("give container group %s a pod_spec_override with it under %s", group.Name, under), ""
	}
	if value != nil {
		meta := map[string]map[model.Section]map[string]string{"metadata": {key.Section: {key.Name: *value}}}
		text, _ := yaml.Marshal([]map[string]any{{"setting": awx.OverrideSetting, "value": meta}}) // Strings always marshal.
		snippet = strings.TrimSuffix(string(text), "\n")
	}
	return fmt.Sprintf("add %s to spec.extra_settings, with it under %s", awx.OverrideSetting, under), snippet
}

// credentialKeys give a pod an identity or secrets, which playbooks are likelier
// to need than AWX itself is.
var credentialKeys = []cluster.Key{
	cluster.Label("aadpodidbinding"),
	cluster.Label("azure.workload.identity/use"),
	cluster.Annotation("iam.amazonaws.com/role"),
	cluster.Annotation("vault.hashicorp.com/agent-inject"),
}

// checkAWXCredentials notes the credentials that stop short of job pods.
func checkAWXCredentials(p *analyzer.Pass) {
	for _, in := range awx.Instances(p.Cluster) {
		for _, key := range credentialKeys {
			entry, has := in.Task.Lookup(key)
			if !has {
				entry, has = in.Web.Lookup(key)
			}
			settled := func(g *awx.Group) bool {
				_, verdict := g.Pod.Get(key)
				return verdict != model.Fails || isNeeded(p.Cluster, g.Pod.Subject(), key)
			}
			if !has || entry.Text == "false" || slices.ContainsFunc(in.Groups, settled) {
				continue
			}
			f := analyzer.Finding{
				Severity: model.Note,
				Subject:  in.ID,
				Key:      key.String(),
				At:       entry.At,
				Message:  fmt.Sprintf("The %s reaches the pods of %s itself, but not the pods %s that run its playbooks", key, in.ID, awx.JobName),
				Why:      jobPodsWhy,
				Via:      in.Delivery,
			}
			f.Help, f.Snippet = overrideAdvice(in.Groups[0], key, &entry.Text)
			f.Help = "if playbooks need it, " + f.Help
			p.Report(f)
		}
	}
}
