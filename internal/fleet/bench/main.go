// Bench times synclint on a generated repository, beside the programs that a CI
// script would run only to render it.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synclint/synclint/internal/fleet"
	"github.com/synclint/synclint/internal/lint"
)

func main() {
	binary := flag.String("synclint", "bin/synclint", "the binary to measure")
	apps := flag.Int("apps", 400, "the number of applications")
	only := flag.String("only", "", "run only the rows whose name holds this")
	flag.Parse()
	if err := run(*binary, *apps, *only); err != nil {
		log.Fatal(err)
	}
}

// A row is one measurement: the median of some runs.
type row struct {
	name string
	runs int
	do   func() error
}

func run(binary string, apps int, only string) error {
	scratch, err := os.MkdirTemp("", "synclint-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := bench{dir: filepath.Join(scratch, "repo"), cache: filepath.Join(scratch, "cache")}
	if b.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if b.fleet, err = fleet.Generate(apps, 1); err != nil {
		return err
	}
	if err := errors.Join(b.commit(b.fleet.Files), b.commit(b.fleet.Change)); err != nil {
		return err
	}

	all := len(b.fleet.Faults) + 1
	rows := []row{
		{"synclint lint --no-cache", 5, b.lint(all, "--no-cache")},
		{"synclint lint --no-cache --base HEAD~1", 5, b.lint(1, "--no-cache", "--base", "HEAD~1")},
		// The median leaves out the first run, which fills the cache.
		{"synclint lint --base HEAD~1, cache warm", 7, b.lint(1, "--base", "HEAD~1")},
		{"kustomize and helm, one command a core", 1, b.pipeline},
		{"flux build --recursive, Flux's half only", 1, b.fluxBuild},
	}
	fmt.Printf("%d applications, %d cores\n", apps, runtime.NumCPU())
	var first time.Duration
	for _, r := range rows {
		if !strings.Contains(r.name, only) {
			continue
		}
		took, err := r.measure()
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		first = cmp.Or(first, took)
		fmt.Printf("%-44s %7.2f s %7.2f ×\n", r.name, took.Seconds(), took.Seconds()/first.Seconds())
	}
	return nil
}

func (r row) measure() (time.Duration, error) {
	var times []time.Duration
	for range r.runs {
		began := time.Now()
		if err := r.do(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

type bench struct {
	binary, dir, cache string
	fleet              *fleet.Fleet
}

func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = b.dir, os.Stderr
	return cmd
}

func (b *bench) commit(files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(b.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return b.command("sh", "-c", "git init -qb main 2>/dev/null && git add -A && git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm fleet").Run()
}

// lint returns a run that counts only if it finds the planted faults.
func (b *bench) lint(faults int, args ...string) func() error {
	return func() error {
		out, err := b.command(b.binary, append([]string{"lint", "--format", "json", "--fail-on", "never", "--cache-dir", b.cache}, args...)...).Output()
		var report lint.Report
		if err = errors.Join(err, json.Unmarshal(out, &report)); err == nil && len(report.Findings) != faults {
			err = fmt.Errorf("%d findings, not the %d that were planted", len(report.Findings), faults)
		}
		return err
	}
}

func (b *bench) pipeline() error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, script := range b.fleet.Scripts {
		group.Go(b.command("sh", "-c", script).Run)
	}
	return group.Wait()
}

func (b *bench) fluxBuild() error {
	return b.command("flux", "build", "kustomization", "flux-system", "--path", "clusters/main", "--recursive", "--dry-run",
		"--kustomization-file", "clusters/main/flux-system/gotk-sync.yaml", "--local-sources", "GitRepository/flux-system/flux-system=.").Run()
}
