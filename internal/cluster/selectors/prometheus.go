package selectors

import (
	"bytes"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/model"
)

// scraped pairs each kind that Prometheus selects with the start of the names
// of its two selectors. It follows prometheus-operator/prometheus-operator
// 6adcebc pkg/apis/monitoring/v1/prometheus_types.go.
var scraped = []struct{ kind, field string }{
	{"ServiceMonitor", "serviceMonitor"}, {"PodMonitor", "podMonitor"}, {"Probe", "probe"},
	{"ScrapeConfig", "scrapeConfig"}, {"PrometheusRule", "rule"},
}

// A scraper is a Prometheus, a PrometheusAgent or a ThanosRuler.
type scraper struct {
	*model.Object
	// selectors holds the fields of its spec that are selectors and not null.
	selectors map[string]*cluster.Selector
}

var scrapersOf = cluster.Derive(func(c *cluster.Cluster) []scraper {
	var all []scraper
	for _, kind := range []string{"Prometheus", "PrometheusAgent", "ThanosRuler"} {
		for _, o := range c.OfKind(model.GroupKind{Group: monitoringGroup, Kind: kind}) {
			selectors, _ := model.SpecOf[map[string]*cluster.Selector](o) // The other fields do not fit, and are not read.
			all = append(all, scraper{o, selectors})
		}
	}
	return all
})

func (p scraper) uses() []Use {
	var uses []Use
	for _, s := range scraped {
		objects := p.selectors[s.field+"Selector"]
		namespaces := p.selectors[s.field+"NamespaceSelector"]
		if objects == nil {
			continue
		}
		u := Use{At: p.At("spec", s.field+"Selector"), Wants: objects.Wants(), Over: model.GroupKind{Group: monitoringGroup, Kind: s.kind}}
		if namespaces == nil {
			u.In = []string{p.Namespace}
		} else {
			uses = append(uses, Use{At: p.At("spec", s.field+"NamespaceSelector"), Wants: namespaces.Wants(), Over: model.NamespaceKind})
		}
		uses = append(uses, u)
	}
	return uses
}

// misses says why the scraper does not select a monitor. The result is false if it may.
func (p scraper) misses(c *cluster.Cluster, monitor cluster.Subject, field string) (Mismatch, bool) {
	objects := p.selectors[field+"Selector"]
	namespaces := p.selectors[field+"NamespaceSelector"]
	m := Mismatch{At: p.At("spec", field+"Selector"), Target: monitor, Blame: true, Effect: NotLoaded, Monitor: monitor.ID()}
	switch {
	case objects == nil:
		m.Blame = false
		m.Effect = NoSelector
		return m, true
	case namespaces == nil && cluster.Equal(p.Namespace, monitor.Namespace) == model.Fails:
		m.At = p.At("spec", field+"NamespaceSelector")
		m.Blame = false
		m.Effect = NoNamespaceSelector
		return m, true
	}
	m.Unmet = cluster.Unmet(objects.Wants(), monitor.Cautious())
	if len(m.Unmet) > 0 || namespaces == nil {
		return m, len(m.Unmet) > 0
	}
	n := c.Namespace(monitor.Namespace)
	m.At = p.At("spec", field+"NamespaceSelector")
	m.Target = n.Subject()
	m.Unmet = cluster.Unmet(namespaces.Wants(), &n.Metadata)
	m.Blame = n.AddAt.Object != nil && !slices.ContainsFunc(m.Unmet, func(w cluster.Want) bool { return w.Key == cluster.NameLabel })
	return m, len(m.Unmet) > 0
}

// hasOtherScraper reports whether something besides the delivered Prometheus
// resources may read monitors.
func hasOtherScraper(c *cluster.Cluster) bool {
	for _, d := range c.Deliveries {
		for _, chart := range d.Charts {
			unrendered := !chart.Rendered && slices.Contains([]string{"kube-prometheus-stack", "kube-prometheus", "prometheus-operator", "rancher-monitoring"}, chart.Name)
			if unrendered || strings.HasPrefix(chart.Name, "victoria-metrics") || chart.Name == "alloy" || chart.Name == "k8s-monitoring" {
				return true
			}
		}
	}
	allocatesTargets := func(o *model.Object) bool { return bytes.Contains(o.JSON, []byte(`"prometheusCR"`)) }
	return usesOpenShiftMonitoring(c) ||
		len(c.OfKind(model.GroupKind{Group: "operator.victoriametrics.com", Kind: "VMAgent"})) > 0 ||
		slices.ContainsFunc(c.OfKind(model.GroupKind{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}), allocatesTargets)
}

// usesOpenShiftMonitoring reports whether the repository configures OpenShift's
// own Prometheus, or offers it a namespace.
func usesOpenShiftMonitoring(c *cluster.Cluster) bool {
	return slices.ContainsFunc(c.Namespaces(), func(n *cluster.Namespace) bool {
		configured := len(n.Objects) > 0 && (n.Name == "openshift-monitoring" || n.Name == "openshift-user-workload-monitoring")
		return configured || n.Has(cluster.Label("openshift.io/cluster-monitoring")) || n.Has(cluster.Label("openshift.io/user-monitoring"))
	})
}

// unscraped finds the monitors and rules that no Prometheus selects.
func unscraped(c *cluster.Cluster) []Mismatch {
	scrapers := scrapersOf(c)
	if len(scrapers) == 0 || scrapers[0].Kind != "Prometheus" || hasOtherScraper(c) {
		return nil
	}
	var found []Mismatch
	for _, s := range scraped {
		for _, o := range c.OfKind(model.GroupKind{Group: monitoringGroup, Kind: s.kind}) {
			if !cluster.Judged(o) || o.Namespace == "" {
				continue
			}
			if m, ok := nearestMiss(c, scrapers, admission.Object(c, o), s.field); ok {
				found = append(found, m)
			}
		}
	}
	return found
}

func nearestMiss(c *cluster.Cluster, scrapers []scraper, monitor cluster.Subject, field string) (nearest Mismatch, missed bool) {
	for i, p := range scrapers {
		m, missed := p.misses(c, monitor, field)
		if !missed {
			return Mismatch{}, false
		}
		easierToMend := m.Blame && !nearest.Blame
		if i == 0 || easierToMend {
			nearest = m
		}
	}
	return nearest, true
}
