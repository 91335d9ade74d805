package helm

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gobwas/glob"

	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// submit has a worker render a release, or takes the result from the cache.
func (rn *rendering) submit(j *job.Job, r Release) *worker.Result {
	h := &host{job: j, release: r, cluster: rn.cluster, charts: map[string]*Chart{}}
	req := request{Settings: r.Settings, Chart: rn.root.reference(h.charts), Values: encodeValues(r.Values.merged), Secrets: r.Values.secrets(j.Env)}
	req.NamesCRDs = rn.leavesCRDsToParent()
	req.Helm.Stated = false // It makes no difference to the output.
	if r.Defaults != nil {
		req.Defaults = encodeValues(r.Defaults.merged)
	}
	task := worker.NewTask(Task, req)
	task.Sensitive = r.Values.Sensitive
	return j.Run(task, h.answer)
}

// try renders a variation of the release, and leaves the delivery's output as it
// is. It may be called after the walk.
func (rn *rendering) try(r Release) *worker.Result {
	return rn.submit(&job.Job{Env: rn.job.Env, Context: rn.job.Context, At: rn.job.At}, r)
}

// A host answers the questions of the worker that renders a release.
type host struct {
	job     *job.Job
	release Release
	cluster *apiRecord
	// charts are by the ID of their chartRef.
	charts map[string]*Chart
}

// reference returns how a request refers to the chart. It adds the chart and its
// dependencies to charts, by their IDs.
func (b *bound) reference(charts map[string]*Chart) chartRef {
	ref := chartRef{ID: strconv.Itoa(len(charts)), Digest: b.digest}
	charts[ref.ID] = b.Chart
	for _, dep := range b.deps {
		ref.Deps = append(ref.Deps, dep.reference(charts))
	}
	return ref
}

func (h *host) answer(q worker.Query) worker.Answer {
	id, name, _ := strings.Cut(q.Name, "/")
	switch q.Op {
	case worker.Chart:
		return h.chart(q.Name)
	case worker.ChartFile:
		return h.file(h.charts[id], name)
	case worker.ChartGlob:
		return worker.Answer{Found: true, Names: h.charts[id].othersMatching(name)}
	case worker.API:
		return worker.Answer{Found: h.cluster.serves(q.Name)}
	case worker.APIs:
		return worker.Answer{Found: true, Names: h.cluster.list()}
	case worker.URL:
		return h.download(q.Name)
	case worker.Path:
	}
	return worker.Answer{}
}

func (h *host) chart(digest string) worker.Answer {
	for _, c := range h.charts {
		if c.digest == digest {
			own := c.defaults(h.job.Env)
			data, _ := json.Marshal(chartDefaults{Merged: own.merged, First: own.firstOnly}) // They came from JSON.
			return worker.Answer{Found: true, Files: c.content, Data: data}
		}
	}
	return worker.Answer{}
}

func (h *host) file(c *Chart, name string) worker.Answer {
	f := c.files[name]
	if f == nil || isAlwaysRead(name) {
		return worker.Answer{}
	}
	data, err := f.Read()
	if err != nil {
		h.job.FileError(h.release.At, "chart file", path.Join(c.Dir, name), f, err)
		return worker.Answer{}
	}
	return worker.Answer{Found: true, Data: withoutBOM(data), Digest: f.Digest()}
}

func (h *host) download(url string) worker.Answer {
	t := h.job.Cached(source.Ref{Kind: source.File, URL: url})
	if t == nil || t.Entry(source.FileName) == nil {
		return worker.Answer{}
	}
	f := t.Entry(source.FileName)
	data, err := f.Read()
	return worker.Answer{Found: err == nil, Data: data, Digest: f.Digest()}
}

// othersMatching follows Helm's .Files.Glob, for which a faulty pattern matches everything.
func (c *Chart) othersMatching(pattern string) []string {
	g, err := glob.Compile(pattern, '/')
	if err != nil {
		return c.others
	}
	return slices.DeleteFunc(slices.Clone(c.others), func(name string) bool { return !g.Match(name) })
}

// An apiRecord asks a view about the cluster's APIs. Once its view is nil, it
// repeats the answers that it got.
type apiRecord struct {
	view   job.View
	served []string
	all    []string
}

func (r *apiRecord) serves(api string) bool {
	if slices.Contains(r.served, api) {
		return true
	}
	if r.view == nil || !r.view.Serves(api) {
		return false
	}
	r.served = append(r.served, api)
	return true
}

func (r *apiRecord) list() []string {
	if r.view != nil {
		r.all = r.view.APIs()
	}
	return r.all
}
