package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/fleet"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/testrepo"
)

func newFleet(t *testing.T, apps int) (*fleet.Fleet, *testrepo.Repo) {
	t.Helper()
	f, err := fleet.Generate(apps, 7)
	require.NoError(t, err)
	repo := testrepo.New(t, f.Files)
	repo.Commit("fleet")
	return f, repo
}

func TestFleetGivesExactlyItsPlantedFaults(t *testing.T) {
	t.Parallel()
	// More than 64 Flux applications make their root build in pieces.
	f, repo := newFleet(t, 160)
	repo.Write(f.Change)
	faults := func(args ...string) (found []fleet.Fault) {
		report, _ := lintJSON(t, repo.Dir, args...)
		assert.Empty(t, report.Unverified)
		for _, finding := range report.Findings {
			found = append(found, fleet.Fault{Rule: finding.Rule, App: cmp.Or(finding.Object.Namespace, finding.Object.Name)})
		}
		return found
	}
	assert.ElementsMatch(t, append(f.Faults, f.Added), faults())
	assert.Equal(t, []fleet.Fault{f.Added}, faults("--base", "HEAD"))
}

// mutate edits, adds, deletes or renames one file.
func mutate(rng *rand.Rand, repo *testrepo.Repo, files map[string]string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == ".synclint.yaml" })
	name := names[rng.IntN(len(names))]
	text, other := files[name], path.Join(path.Dir(name), []string{"kustomization.yaml", "kustomization.yml", "extra.yaml", "values.yaml"}[rng.IntN(4)])
	lines := strings.SplitAfter(text, "\n")
	switch rng.IntN(6) {
	case 0:
		line := rng.IntN(len(lines))
		files[name] = strings.Join(slices.Delete(lines, line, line+1), "")
	case 1:
		files[name] = strings.NewReplacer("team:", "crew:", "owner:", "keeper:", "app: worker", "app: two words").Replace(text)
	case 2:
		files[name] = "# moved down\n" + text
	case 3:
		files[other] = files[names[rng.IntN(len(names))]]
	case 4:
		delete(files, name)
	case 5:
		delete(files, name)
		files[other] = text
	}
	repo.Remove(name)
	repo.Write(files)
}

func TestCacheAndWorkersNeverChangeAReport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			f, repo := newFleet(t, 8)
			rng, cache := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
			distinct := map[string]bool{}
			for step := range 14 {
				mutate(rng, repo, f.Files)
				opts := lint.Options{Path: repo.Dir, CacheDir: cache, Workers: 3}
				if step%2 == 1 {
					opts.Base = "HEAD"
				}
				cached, err := lint.Run(t.Context(), opts)
				require.NoError(t, err)
				opts.NoCache, opts.Workers = true, 1
				plain, err := lint.Run(t.Context(), opts)
				require.NoError(t, err)
				require.Equal(t, plain, cached, "step %d", step)
				distinct[fmt.Sprint(plain.Summary.Objects, summarize(slices.Concat(plain.Findings, plain.Old)))] = true
			}
			assert.Greater(t, len(distinct), 2, "the edits should make a difference")
		})
	}
}

func filesUnder(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		files[name] = string(data)
		return err
	}))
	return files
}

func TestCacheEntriesThatAreDamagedAreRebuilt(t *testing.T) {
	t.Parallel()
	_, repo := newFleet(t, 8)
	cache := t.TempDir()
	lintOnce := func() outcome { return run(t, "lint", repo.Dir, "--format", "json", "--verbose", "--cache-dir", cache) }
	first := lintOnce()
	assert.Contains(t, lintOnce().stderr, "(0 run, ")

	for _, damage := range []func(string) string{
		func(text string) string { return text[:len(text)/2] },
		func(text string) string { return strings.ReplaceAll(text, "owner", "0wner") },
		func(string) string { return "" },
	} {
		for name, text := range filesUnder(t, cache) {
			require.NoError(t, os.WriteFile(name, []byte(damage(text)), 0o600))
		}
		again := lintOnce()
		assert.Equal(t, first.stdout, again.stdout)
		assert.NotContains(t, again.stderr, "(0 run, ")
		assert.Contains(t, lintOnce().stderr, "(0 run, ")
	}
}
