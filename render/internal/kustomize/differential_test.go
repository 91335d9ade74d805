package kustomize

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/helm"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

var (
	seeds        = flag.Int("seeds", 150, "how many generated repositories to compare")
	repositories = flag.String("repositories", "", "a pattern of checkouts whose every kustomization is compared")
)

func TestMain(m *testing.M) {
	if !worker.Requested() {
		os.Exit(m.Run())
	}
	if worker.Serve(map[string]worker.Handler{Task: Handler(), helm.Task: helm.Handler()}) != nil {
		os.Exit(1)
	}
}

// A comparison builds kustomizations both with package fast and with Kustomize.
type comparison struct {
	t    *testing.T
	pool *worker.Pool
	// equal counts the builds that both made, and failed those that Kustomize refused.
	equal, failed int
	// declined counts, by reason, the builds that only Kustomize made.
	declined map[string]int
}

func newComparison(t *testing.T) *comparison {
	c := &comparison{t: t, pool: worker.NewPool(1, worker.DefaultTimeout, ""), declined: map[string]int{}}
	t.Cleanup(func() {
		c.pool.Close()
		t.Logf("%d builds are equal, and Kustomize refuses %d", c.equal, c.failed)
		for _, reason := range slices.Sorted(maps.Keys(c.declined)) {
			t.Logf("%d are left to Kustomize: %s", c.declined[reason], reason)
		}
	})
	return c
}

func (c *comparison) env(files *tree.Tree) *job.Env {
	env := &job.Env{Pool: c.pool, Files: &origin.Files{}, Placeholders: &model.Placeholders{}, Secrets: &model.Secrets{}, Shared: &sync.Map{}}
	env.Tree = files
	return env
}

// all compares every kustomization of a repository. They share one builder, so
// a build that changed what is shared would show in a later one.
func (c *comparison) all(label string, files *tree.Tree) (agree bool) {
	env := c.env(files)
	agree = true
	for _, name := range files.Paths() {
		if IsFileName(name) && !c.one(label+": "+name, env, path.Dir(name)) {
			agree = false
		}
	}
	return agree
}

func (c *comparison) one(label string, env *job.Env, dir string) (agree bool) {
	j := &job.Job{Env: env, Context: c.t.Context()}
	p := newPlan(j, Options{Tree: env.Tree, Dir: dir, Kubernetes: model.DefaultKubernetes})
	if p.top == nil || len(j.Failures) > 0 {
		return true
	}
	ours, declined := p.buildFast(p.top)
	theirs := p.run(p.top, nil)
	switch {
	case theirs.Problem != nil:
		c.failed++
		return assert.Error(c.t, declined, "%s: Kustomize fails: %s", label, theirs.Problem.Message)
	case declined != nil:
		reason, _, _ := strings.Cut(declined.Error(), "\n")
		c.declined[reason]++
		return true
	}
	c.equal++
	if !assert.Len(c.t, ours, len(theirs.Docs), label) {
		return false
	}
	for i := range ours {
		want, err := theirs.Object(i)
		if !assert.Equal(c.t, string(want.JSON), string(ours[i].object.JSON), label) {
			return false
		}
		assert.NoError(c.t, err, label)
		assert.Equal(c.t, want, ours[i].object, label)
	}
	return true
}

func archiveTree(archive *txtar.Archive) *tree.Tree {
	texts := map[string]string{}
	for _, f := range archive.Files {
		if !strings.HasPrefix(f.Name, "base:") {
			texts[strings.TrimPrefix(f.Name, "head:")] = string(f.Data)
		}
	}
	return tree.FromMap(texts)
}

func TestFastAgreesOnEveryCase(t *testing.T) {
	names, err := filepath.Glob("../../../testdata/cases/*/*.txtar")
	require.NoError(t, err)
	c := newComparison(t)
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		c.all(name, archiveTree(archive))
	}
	assert.Greater(t, c.equal, 100)
}

func TestFastAgreesOnGeneratedRepositories(t *testing.T) {
	c := newComparison(t)
	for seed := range uint64(*seeds) {
		archive := generateRepository(seed)
		if !c.all(fmt.Sprint("seed ", seed), archiveTree(archive)) {
			t.Fatalf("the repository:\n%s", txtar.Format(archive))
		}
	}
	assert.Greater(t, c.equal, *seeds, "most builds must take the fast path")
	assert.Greater(t, c.failed, *seeds/10, "some builds must fail")
}

func TestFastAgreesOnCheckouts(t *testing.T) {
	if *repositories == "" {
		t.Skip("give -repositories")
	}
	dirs, err := filepath.Glob(*repositories)
	require.NoError(t, err)
	c := newComparison(t)
	for _, dir := range dirs {
		checkout := os.DirFS(dir)
		files := map[string]*tree.File{}
		require.NoError(t, fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[name] = tree.NewFile(name, func() ([]byte, error) { return fs.ReadFile(checkout, name) })
			}
			return err
		}))
		c.all(dir, tree.New(files))
	}
	assert.Positive(t, c.equal)
}
