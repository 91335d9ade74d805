// Bench times synclint on generated repositories, beside the programs that a CI
// script would run only to render them.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/fleet"
)

type options struct {
	binary, only, keep string
	apps, runs         int
}

func main() {
	var opts options
	flag.StringVar(&opts.binary, "synclint", "bin/synclint", "the binary to measure")
	flag.IntVar(&opts.apps, "apps", 400, "the number of applications in the fleet")
	flag.IntVar(&opts.runs, "runs", 5, "how often synclint is run for each row")
	flag.StringVar(&opts.only, "only", "", `run only the rows for which "WORKLOAD: ROW" holds this`)
	flag.StringVar(&opts.keep, "keep", "", "a new directory in which to leave the repositories")
	flag.Parse()
	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

// A workload is a repository, and what is measured on it.
type workload struct {
	name, description string
	generate          func() (*fleet.Fleet, error)
	rows              []row
}

// A row is one measurement.
type row struct {
	name string
	// once is true of the other programs, which take too long to repeat.
	once bool
	run  func(*repository) (cost, error)
}

// A cost is the time that passed, and the CPU time of all processes in it.
type cost struct{ wall, cpu time.Duration }

func workloads(apps int) []workload {
	cold := row{name: "synclint lint --no-cache", run: (*repository).lintCold}
	compared := row{name: "synclint lint --no-cache --base HEAD~1", run: (*repository).compareCold}
	warm := row{name: "synclint lint --base HEAD~1, cache from the base", run: (*repository).compareWarm}
	pipeline := func(name string) row { return row{name, true, (*repository).pipeline} }
	large := func(objects int, faulty bool) func() (*fleet.Fleet, error) {
		return func() (*fleet.Fleet, error) { return fleet.Large(objects, faulty) }
	}
	return []workload{
		{
			"fleet", fmt.Sprintf("%d applications", apps),
			func() (*fleet.Fleet, error) { return fleet.Generate(apps, 1) },
			[]row{
				cold, compared, warm, pipeline("kustomize and helm, one command a core"),
				{"flux build --recursive, Flux's half only", true, (*repository).fluxBuild},
			},
		},
		{
			"releases", "60 releases of a library chart",
			func() (*fleet.Fleet, error) { return fleet.Releases(60) },
			[]row{cold, warm, pipeline("helm template, one command a core")},
		},
		{"crds", "one chart with 3 MB of CRDs", fleet.Definitions, []row{cold, warm, pipeline("helm template")}},
		{"objects-200", "one kustomization of 200 objects, with patches", large(200, false), []row{cold}},
		{"objects-2000", "the same with 2,000", large(2000, false), []row{cold, pipeline("kustomize build")}},
		{"findings-200", "200 findings in one file", large(200, true), []row{cold}},
		{"findings-2000", "2,000 findings in one file", large(2000, true), []row{cold}},
	}
}

func run(opts options) error {
	var err error
	if opts.binary, err = filepath.Abs(opts.binary); err != nil {
		return err
	}
	scratch := opts.keep
	if scratch == "" {
		if scratch, err = os.MkdirTemp("", "synclint-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
	}
	if scratch, err = filepath.Abs(scratch); err != nil {
		return err
	}
	fmt.Printf("%d cores. Each ratio is to the first row of its workload.\n", runtime.NumCPU())
	for _, w := range workloads(opts.apps) {
		w.rows = slices.DeleteFunc(w.rows, func(r row) bool { return !strings.Contains(w.name+": "+r.name, opts.only) })
		if len(w.rows) == 0 {
			continue
		}
		if err := w.measure(opts, filepath.Join(scratch, w.name)); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (w workload) measure(opts options, scratch string) error {
	generated, err := w.generate()
	if err != nil {
		return err
	}
	repo, err := newRepository(opts.binary, scratch, generated)
	if err != nil {
		return err
	}
	fmt.Printf("\n%-62s %9s %9s %9s %9s\n", w.name+": "+w.description, "wall s", "ratio", "CPU s", "ratio")
	var first cost
	for _, r := range w.rows {
		took, err := r.median(repo, opts.runs)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		first = cmp.Or(first, took)
		fmt.Printf("  %-60s %9.2f %9.2f %9.2f %9.2f\n", r.name,
			took.wall.Seconds(), took.wall.Seconds()/first.wall.Seconds(), took.cpu.Seconds(), took.cpu.Seconds()/first.cpu.Seconds())
	}
	return nil
}

func (r row) median(repo *repository, runs int) (cost, error) {
	if r.once {
		return r.run(repo)
	}
	var walls, cpus []time.Duration
	for range max(runs, 1) {
		took, err := r.run(repo)
		if err != nil {
			return cost{}, err
		}
		walls = append(walls, took.wall)
		cpus = append(cpus, took.cpu)
	}
	slices.Sort(walls)
	slices.Sort(cpus)
	return cost{walls[len(walls)/2], cpus[len(cpus)/2]}, nil
}
