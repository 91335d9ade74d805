package kustomize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/origin"
)

// inflator is the built-in generator that helmCharts is short for.
const inflator = "HelmChartInflationGenerator"

// An inflation is a chart that a kustomization names, and where it does.
type inflation struct {
	types.HelmChart
	types.HelmGlobals
	doc origin.Doc
}

func (p *plan) addInflator(n *node, doc origin.Doc) {
	in := inflation{doc: doc}
	if err := json.Unmarshal(yamldoc.NodeJSON(doc.Node()), &in); err != nil {
		p.job.WrongType(doc, "the "+inflator, err)
		return
	}
	n.inflations = append(n.inflations, in)
}

// inflate renders a kustomization's charts, for which Kustomize would run helm,
// and lists the output among its resources.
func (p *plan) inflate(n *node) {
	for i, c := range n.spec.HelmCharts {
		n.inflations = append(n.inflations, inflation{c, n.file.globals(), n.doc.At("helmCharts", model.Index(i))})
	}
	if len(n.inflations) == 0 {
		return
	}
	if setting := p.forbids(HelmCharts); setting != "" {
		p.job.Fail(n.inflations[0].doc, "enable Helm for Kustomize, or deliver the chart on its own", "a chart in a kustomization needs --enable-helm, and %s", setting)
		// Its charts are read all the same: one may be what forbids it.
	}
	n.spec.HelmCharts, n.spec.HelmGlobals, n.changed = nil, nil, true
	for i, c := range n.inflations {
		var output bytes.Buffer
		for _, o := range helm.Render(p.job, p.release(n, c)) {
			if stage, applied := helm.Stage(o); stage.IsHook() && c.SkipHooks || !applied && c.SkipTests {
				continue
			}
			n.charts = append(n.charts, o)
			fmt.Fprintf(&output, "---\n%s\n", o.JSON)
		}
		name := fmt.Sprintf("%schart-%d.yaml", mountPrefix, i)
		p.overlay[path.Join(n.path(), name)] = tree.Bytes("", output.Bytes())
		n.spec.Resources = append(n.spec.Resources, name)
	}
}

// settingsName matches the objects that hold a controller's settings.
var settingsName = regexp.MustCompile(`argocd-cm|argocd-cmd-params-cm`)

// optionField matches a container's options, as a key or in a JSON pointer.
var optionField = regexp.MustCompile(`["/](?:args|command|env|envFrom)["/]`)

// markPatched marks the charts that were not rendered, if the build changes settings.
func (p *plan) markPatched(charts []model.Chart) {
	if !slices.ContainsFunc(charts, func(c model.Chart) bool { return c.Name == helm.ArgoCDChart && !c.Rendered }) {
		return
	}
	patched := false
	for _, n := range p.nodes {
		for _, g := range n.file.generators() {
			patched = patched || mergesInto(g.Behavior) && settingsName.MatchString(g.Name)
		}
	}
	for patch := range newInquiry(p).patches {
		name := patch.doc.Text("metadata", "name")
		if patch.target != nil {
			name = patch.target.Name
		}
		patched = patched || settingsName.MatchString(name) ||
			strings.Contains(name, "controller") && optionField.Match(yamldoc.NodeJSON(patch.doc.Content()))
	}
	for i := range charts {
		charts[i].Patched = patched && !charts[i].Rendered
	}
}

func (p *plan) release(n *node, c inflation) helm.Release {
	j, entry := p.job, c.doc
	r := helm.Release{Name: c.Name, Version: c.Version, At: entry.At("name"), Settings: helm.Settings{
		Release: cmp.Or(c.ReleaseName, "release-name"), Namespace: cmp.Or(c.Namespace, n.namespace, "default"),
		Kubernetes: p.opts.Kubernetes, APIs: c.ApiVersions, Route: helm.Inflated, CRDs: c.IncludeCRDs,
	}}
	if v, ok := model.ParseVersion(c.KubeVersion); ok {
		r.Kubernetes = v
	}

	if dir := n.join(chartDir(c.HelmChart, c.HelmGlobals)); c.Repo == "" || dir.tree.IsDir(dir.name) {
		r.Chart = helm.Load(j, dir.tree, dir.name, r.At)
	} else {
		r.Chart = helm.Remote(j, source.Ref{Kind: source.Chart, URL: c.Repo, Name: c.Name, Version: c.Version}, r.At)
	}

	mark := j.Mark()
	r.Values = &helm.Values{AddAt: entry.At("valuesInline").Origin()}
	addFile := func(name string) {
		if file, listed := p.find(n, "values file", name); listed != "" {
			r.Values.AddFile(j, file.tree, file.name, p.entryAt(n, name))
		}
	}
	inline := len(c.ValuesInline) > 0
	if inline && c.ValuesMerge == "merge" {
		r.Values.Add(c.ValuesInline, r.Values.AddAt)
	}
	switch {
	case inline && c.ValuesMerge == "replace":
	case c.ValuesFile != "":
		addFile(c.ValuesFile)
	case r.Chart != nil:
		// Kustomize takes the chart's own values for valuesFile, so they must
		// exist, and beat what is merged in.
		if own := path.Join(r.Chart.Dir, "values.yaml"); c.ValuesMerge == "merge" || !r.Chart.Tree.IsFile(own) {
			r.Values.AddFile(j, r.Chart.Tree, own, r.At)
		}
	}
	if inline && c.ValuesMerge != "merge" {
		r.Values.Add(c.ValuesInline, r.Values.AddAt)
	}
	for _, name := range c.AdditionalValuesFiles {
		addFile(name)
	}

	if !j.CompleteSince(mark) {
		r.Chart = nil
	}
	return r
}
