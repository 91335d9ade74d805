package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synclint/synclint/internal/fleet"
)

// A repository is a fleet on disk, with its change as the last commit.
type repository struct {
	binary, dir, cache string
	fleet              *fleet.Fleet
}

func newRepository(binary, scratch string, generated *fleet.Fleet) (*repository, error) {
	r := &repository{binary, filepath.Join(scratch, "repo"), filepath.Join(scratch, "cache"), generated}
	if err := r.commit(generated.Files); err != nil {
		return nil, err
	}
	return r, r.commit(generated.Change)
}

func (r *repository) commit(files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(r.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return r.shell("git init -qb main 2>/dev/null && git add -A && " +
		"git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -q --allow-empty -m fleet")
}

func (r *repository) shell(script string) error {
	_, err := timed(r.command("sh", "-c", script))
	return err
}

func (r *repository) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = r.dir
	cmd.Stderr = os.Stderr
	return cmd
}

// timed runs a command. Its CPU time includes that of the processes it waits for.
func timed(cmd *exec.Cmd) (cost, error) {
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w", cmd, err)
	}
	return cost{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

// lint runs synclint. The run counts only if it finds exactly the planted faults.
func (r *repository) lint(planted []fleet.Fault, args ...string) (cost, error) {
	var out bytes.Buffer
	cmd := r.command(r.binary, append([]string{"lint", "--format", "json", "--fail-on", "never", "--cache-dir", r.cache}, args...)...)
	cmd.Stdout = &out
	took, err := timed(cmd)
	if err != nil {
		return took, err
	}
	var report struct {
		Findings []struct {
			Rule string `json:"rule"`
		} `json:"findings"`
	}
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		return took, err
	}
	found := map[string]int{}
	for _, finding := range report.Findings {
		found[finding.Rule]++
	}
	want := map[string]int{}
	for _, fault := range planted {
		want[fault.Rule]++
	}
	if !maps.Equal(found, want) {
		return took, fmt.Errorf("the findings are %v, but %v were planted", found, want)
	}
	return took, nil
}

// added lists the fault of the change, if there is one.
func (r *repository) added() []fleet.Fault {
	if len(r.fleet.Change) == 0 {
		return nil
	}
	return []fleet.Fault{r.fleet.Added}
}

func (r *repository) lintCold() (cost, error) {
	return r.lint(slices.Concat(r.fleet.Faults, r.added()), "--no-cache")
}

func (r *repository) compareCold() (cost, error) {
	return r.lint(r.added(), "--no-cache", "--base", "HEAD~1")
}

// compareWarm is the run of a pull request that changes one file: the cache is
// what a run on the default branch has left.
func (r *repository) compareWarm() (cost, error) {
	if err := errors.Join(os.RemoveAll(r.cache), r.shell("git checkout -q --detach main~1")); err != nil {
		return cost{}, err
	}
	_, err := r.lint(r.fleet.Faults)
	if err = errors.Join(err, r.shell("git checkout -q main")); err != nil {
		return cost{}, err
	}
	return r.lint(r.added(), "--base", "HEAD~1")
}

// pipeline renders each application with the real programs, one to a core.
func (r *repository) pipeline() (cost, error) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	var cpu atomic.Int64
	began := time.Now()
	for _, script := range r.fleet.Scripts {
		group.Go(func() error {
			took, err := timed(r.command("sh", "-c", script))
			cpu.Add(int64(took.cpu))
			return err
		})
	}
	err := group.Wait()
	return cost{time.Since(began), time.Duration(cpu.Load())}, err
}

func (r *repository) fluxBuild() (cost, error) {
	return timed(r.command("flux", "build", "kustomization", "flux-system", "--path", "clusters/main", "--recursive", "--dry-run",
		"--kustomization-file", "clusters/main/flux-system/gotk-sync.yaml", "--local-sources", "GitRepository/flux-system/flux-system=."))
}
