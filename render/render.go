// Package render works out what the controllers will apply from a repository:
// it finds the roots, follows every delivery from them, and returns the objects
// with their origins. It uses no network and runs no other program.
package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/parallel"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/argocd"
	"github.com/synclint/synclint/render/internal/discover"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/kustomize"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/roots"
	"github.com/synclint/synclint/render/internal/worker"
)

// ServeIfWorker must be the first call of any program, or test, that renders.
// Renderers run in further copies of the program; in such a copy it does their
// work and exits.
func ServeIfWorker() {
	if !worker.Requested() {
		return
	}
	if err := worker.Serve(map[string]worker.Handler{
		kustomize.Task:     kustomize.Handler(),
		helm.Task:          helm.Handler(),
		gotemplate.Task:    gotemplate.Handler(),
		argocd.JsonnetTask: argocd.JsonnetHandler(),
	}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Options configure a Renderer. The zero value is usable.
type Options struct {
	// Sources holds the remote sources that have been fetched.
	Sources *source.Cache
	// CacheDir keeps renders between runs. Empty means that none are kept.
	CacheDir string
	// Workers defaults to the number of cores.
	Workers int
	// Timeout is the limit on one render. It defaults to a minute.
	Timeout time.Duration
}

// A Renderer renders revisions, concurrently if asked to, and shares the work
// that they have in common.
type Renderer struct {
	opts         Options
	pool         *worker.Pool
	shared       sync.Map
	placeholders model.Placeholders
	secrets      model.Secrets
	recallOnce   sync.Once
	accepted     *model.Accepted
	// slots bounds the deliveries in progress. There are more than workers, so
	// that none waits while the next task is prepared.
	slots chan struct{}
}

// New returns a Renderer, which must be closed.
func New(opts Options) *Renderer {
	workers := cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	r := &Renderer{
		opts: opts, slots: make(chan struct{}, 4*workers),
		pool: worker.NewPool(workers, cmp.Or(opts.Timeout, worker.DefaultTimeout), opts.CacheDir),
	}
	r.pool.Prepare()
	return r
}

// Close stops the workers, and completes the cache.
func (r *Renderer) Close() {
	r.keepAccepted()
	r.pool.Close()
}

// Progress returns how many renders were run so far, and how many were reused.
func (r *Renderer) Progress() (ran, reused int) { return r.pool.Counts() }

// A Repository is one revision, and what is known about it from outside.
type Repository struct {
	Tree *tree.Tree
	// Base marks positions as those of the base revision.
	Base bool
	// HasBase asks for a result that can serve as Head. Head is the rendered
	// head of this base, from which it takes what the change cannot affect.
	HasBase bool
	Head    *Result
	// URLs and Branches mean this tree when a source names them. AtHand holds
	// other repositories by URL.
	URLs, Branches []string
	AtHand         map[string]*tree.Tree

	// Scope is the directory whose roots are followed, and Roots, if given,
	// replace the discovered ones. Ignore hides files from discovery.
	Scope         string
	Roots, Ignore []string
	// Only names the one cluster that is wanted, so that roots which cannot lead
	// to it may be skipped.
	Only string
	// Changed reports whether the change touches a directory. It may be nil.
	Changed func(dir string) bool
	// Unfetched holds why sources could not be fetched. It may be nil.
	Unfetched map[source.Ref]error

	// Common holds for all clusters, and Clusters for those that they name.
	Common   ClusterFacts
	Clusters []ClusterFacts
	Controllers
}

// ClusterFacts are what a cluster has that Git does not put there.
type ClusterFacts struct {
	Name   string
	Labels map[string]string
	// Existing are files of manifests.
	Existing  []*tree.File
	Variables map[string]string
}

// Controllers describes controllers that are installed by other means. Zero
// values are not stated.
type Controllers struct {
	Kubernetes, Flux, ArgoCD model.Version
	FluxAccount              string
	TrackingMethod           string
	Impersonation            *bool
	BuildOptions             *string
}

// A Result is a rendered revision.
type Result struct {
	model.Rendering
	// Remote lists the remote sources that are used, and Missing those of them
	// that are not in the cache.
	Remote, Missing []source.Ref
	// Notices tell how the repository was understood.
	Notices []string
	// Narrowed is true if roots were skipped because of Repository.Only.
	Narrowed bool

	journal *journal
	search  *rootSearch
	// candidates holds each root with its evidence.
	candidates map[*model.Delivery]*roots.Candidate
}

// A run is the rendering of one revision.
type run struct {
	*Renderer
	ctx   context.Context
	repo  Repository
	env   *job.Env
	index *discover.Index
	// narrowed is true if candidates were skipped because of Repository.Only.
	narrowed bool
	// readersOnly is true if the scope holds no root, so that only the
	// installations that read it are wanted.
	readersOnly bool
	// found is set once the roots are judged.
	found *rootSearch
	// prefix leads from the top of the repository to the tree: "" or "project/".
	prefix string
	// journal is set in a head that has a base, and change in a base that may use its head's.
	journal *journal
	change  *change
}

// Render renders a revision. A source that fails is part of the result; the
// error is ctx's, or says that a file of existing objects is unusable.
func (r *Renderer) Render(ctx context.Context, repo Repository) (*Result, error) {
	return r.render(ctx, repo, (*run).installations)
}

// render renders a revision from the roots that installations walks.
func (r *Renderer) render(ctx context.Context, repo Repository, installations func(*run) []*walk) (*Result, error) {
	repo.Scope = cmp.Or(repo.Scope, ".")
	env := &job.Env{
		Checkout: job.Checkout{Tree: repo.Tree, Branches: repo.Branches, AtHand: map[string]*tree.Tree{}},
		Pool:     r.pool, Cache: r.opts.Sources, Files: &origin.Files{Base: repo.Base, Shared: &r.shared},
		Placeholders: &r.placeholders, Secrets: &r.secrets, Shared: &r.shared, Unfetched: repo.Unfetched,
	}
	for _, url := range repo.URLs {
		env.URLs = append(env.URLs, job.NormalizeURL(url))
	}
	for url, t := range repo.AtHand {
		env.AtHand[job.NormalizeURL(url)] = t
	}
	rn := &run{Renderer: r, ctx: ctx, repo: repo, env: env, prefix: prefixOf(repo.Tree)}
	if err := rn.checkExisting(); err != nil {
		return nil, err
	}
	rn.index = discover.NewIndex(env, append([]string{repo.Scope}, repo.Roots...), repo.Ignore)
	if repo.HasBase {
		rn.journal = &journal{repo: repo, records: map[recordKey][]record{}}
	}
	rn.change = rn.compareWithHead()
	result := rn.collect(installations(rn))
	result.search = rn.found
	result.journal = rn.journal
	result.Accepted = r.recallAccepted()
	return result, ctx.Err()
}

func prefixOf(t *tree.Tree) string {
	for _, name := range t.Paths() {
		if prefix, ok := strings.CutSuffix(t.Entry(name).Source, name); ok {
			return prefix
		}
	}
	return ""
}

// inTree turns an input, which is named from the top of the repository, into a path of the tree.
func (r *run) inTree(input string) string {
	if input+"/" == r.prefix {
		return "."
	}
	return strings.TrimPrefix(input, r.prefix)
}

func (r *run) newJob(at model.Place) *job.Job { return &job.Job{Env: r.env, Context: r.ctx, At: at} }

// each calls f for every item, concurrently, and waits. Each call holds a slot.
func each[T any](slots chan struct{}, items []T, f func(T)) {
	parallel.For(len(items), cap(slots), func(i int) {
		slots <- struct{}{}
		f(items[i])
		<-slots
	})
}
