package olm

import (
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/model"
)

// Pods lists the pods of every bundle, once for each of its placements.
func Pods(c *cluster.Cluster) []*cluster.Pod {
	var all []*cluster.Pod
	for _, b := range Bundles(c) {
		for _, install := range b.Placements() {
			for _, d := range b.Deployments {
				all = append(all, d.pod(c, install))
			}
		}
	}
	return all
}

func (d *Deployment) pod(c *cluster.Cluster, install *Install) *cluster.Pod {
	pod := pods.FromJSON(d.rawTemplate, d.At.At("spec", "template"))
	pod.Namespace = install.Namespace
	pod.Name = d.Name
	pod.Set(cluster.Label("pod-template-hash"), cluster.AddedBy("the Deployment controller", model.Varying))

	csv := d.Bundle.CSV
	for name, value := range csv.Annotations {
		if key := cluster.Annotation(name); !install.V1 || !pod.Has(key) {
			pod.Set(key, cluster.Entry{Value: value, At: csv.At("metadata", "annotations", name), Writer: "OLM"})
		}
	}
	group := model.Varying
	targets := model.Varying
	if groups := Groups(c, install.Namespace); len(groups) == 1 && !install.V1 {
		group = groups[0].Name
		if !groups[0].Selects {
			targets = strings.Join(groups[0].Targets, ",")
		}
	}
	pod.Set(cluster.Annotation("olm.operatorNamespace"), fromOLM(install.knownNamespace()))
	pod.Set(cluster.Annotation("olm.targetNamespaces"), fromOLM(targets))
	if !install.V1 {
		pod.Set(cluster.Annotation("olm.operatorGroup"), fromOLM(group))
	}
	for name, value := range install.Config.Annotations {
		if key := cluster.Annotation(name); !pod.Has(key) {
			pod.Set(key, cluster.Entry{Value: value, At: install.ConfigAt.At("annotations", name), Writer: install.writer()})
		}
	}
	return pod
}

// ConsoleNamespace returns the namespace that the OpenShift console would make
// for a bundle's pods, if the repository neither installs it nor has one.
func ConsoleNamespace(c *cluster.Cluster, p *cluster.Pod) *cluster.Namespace {
	for _, b := range Bundles(c) {
		if b.CSV == p.Owner && len(b.Installs) == 0 && c.Namespace(p.Namespace).Owner() == nil && len(b.Suggested.Labels) > 0 {
			n := &cluster.Namespace{Name: p.Namespace}
			for name, value := range b.Suggested.Labels {
				n.Set(cluster.Label(name), cluster.Entry{Value: value, At: b.Suggested.At, Writer: "the OpenShift console"})
			}
			return n
		}
	}
	return nil
}
