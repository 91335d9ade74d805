package admission

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// kyvernoFilters say which requests never reach Kyverno's policies.
type kyvernoFilters struct {
	resources []resourceFilter
	webhooks  []kyvernoWebhook
}

// A resourceFilter is written [kind,namespace,name]. Each part is a glob.
type resourceFilter struct{ kind, namespace, name string }

type kyvernoWebhook struct {
	Namespaces cluster.Selector `json:"namespaceSelector"`
	Objects    cluster.Selector `json:"objectSelector"`
}

// defaultFilters are those of Kyverno's chart that concern what Git applies.
const defaultFilters = "[*,kube-system][*,kube-public][*,kube-node-lease][*,kyverno][Event][Node][APIService][ReplicaSet][Binding]"

// kyvernoFiltersOf adds those of Kyverno's ConfigMap, and of its chart's values,
// to the defaults.
var kyvernoFiltersOf = cluster.Derive(func(c *cluster.Cluster) *kyvernoFilters {
	f := &kyvernoFilters{}
	f.addResources(defaultFilters)
	for _, o := range c.OfKind(model.ConfigMapKind) {
		if strings.Contains(o.Name, "kyverno") {
			data := o.Data()
			f.addResources(data["resourceFilters"])
			f.addWebhooks([]byte(data["webhooks"]))
		}
	}
	for _, chart := range c.Charts("kyverno") {
		var values struct {
			Config struct {
				Filters    []string        `json:"resourceFilters"`
				Include    []string        `json:"resourceFiltersInclude"`
				Namespaces []string        `json:"resourceFiltersIncludeNamespaces"`
				Webhooks   json.RawMessage `json:"webhooks"`
			} `json:"config"`
		}
		_ = chart.Values.Decode(&values) // A value of the wrong type filters nothing.
		f.addResources(strings.Join(slices.Concat(values.Config.Filters, values.Config.Include), ""))
		for _, namespace := range values.Config.Namespaces {
			f.resources = append(f.resources, resourceFilter{"*", namespace, "*"})
		}
		f.addWebhooks(values.Config.Webhooks)
	}
	return f
})

var bracketed = regexp.MustCompile(`\[([^\[\]]*)\]`)

func (f *kyvernoFilters) addResources(text string) {
	for _, m := range bracketed.FindAllStringSubmatch(text, -1) {
		parts := append(strings.Split(strings.ReplaceAll(m[1], " ", ""), ","), "*", "*")
		// "Pod/*" is the kind with all its subresources.
		f.resources = append(f.resources, resourceFilter{strings.TrimSuffix(parts[0], "/*"), parts[1], parts[2]})
	}
}

// addWebhooks takes one set of selectors or, as before Kyverno 1.13, a list.
func (f *kyvernoFilters) addWebhooks(data []byte) {
	list := make([]kyvernoWebhook, 1)
	if json.Unmarshal(data, &list[0]) == nil || json.Unmarshal(data, &list) == nil {
		f.webhooks = append(f.webhooks, list...)
	}
}

// passes says whether a request gets through to the policies.
func (f *kyvernoFilters) passes(r request) model.Verdict {
	namespace := ""
	if n := r.namespace(); n != nil {
		namespace = n.Name
	}
	for _, filter := range f.resources {
		if r.isKyvernoKind(filter.kind) && model.Glob(filter.namespace, namespace) && model.Glob(filter.name, r.name()) {
			return model.Fails
		}
	}
	verdict := model.Holds
	for _, w := range f.webhooks {
		verdict = verdict.And(r.selects(w.Objects, w.Namespaces))
	}
	return verdict
}
