package render_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

// describeResult writes all that rules can see of a result, with its positions.
func describeResult(result *render.Result) string {
	var out strings.Builder
	at := func(p model.Place) model.Position {
		if p == nil {
			return model.Position{}
		}
		return p.Locate().Position
	}
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			fmt.Fprintln(&out, c.Name, d, d.Inputs, d.Doubts, d.AskedAPIs)
			if d.Release != nil {
				fmt.Fprintln(&out, d.Release.ChartName, d.Release.Helm3)
			}
			for _, o := range d.Objects {
				fmt.Fprintf(&out, "%s %s %#v\n", o.ID, o.JSON, at(o.At("metadata", "name")))
			}
			for _, gap := range slices.Concat(d.Gaps, d.Caveats) {
				fmt.Fprintf(&out, "%s %#v\n", gap.Reason, at(gap.At))
			}
			for _, failure := range d.Failures {
				fmt.Fprintf(&out, "%s %v %#v\n", failure.Cause, failure.Doubts, at(failure.At))
			}
		}
	}
	return out.String()
}

// Each case is changed in one file at random: edited, broken, removed or added.
func TestABaseThatUsesItsHeadEqualsOneRenderedAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	renderer := render.New(render.Options{})
	defer renderer.Close()
	renderFiles := func(files testrepo.Files, repo render.Repository) *render.Result {
		repo.Tree = tree.FromMap(files)
		repo.URLs = []string{testrepo.Origin}
		repo.Branches = []string{"main"}
		result, err := renderer.Render(t.Context(), repo)
		require.NoError(t, err)
		return result
	}
	tasks := func() int {
		ran, reused := renderer.Progress()
		return ran + reused
	}
	saved := 0
	for _, c := range testrepo.Cases(t, "../testdata/cases") {
		base, head := c.Revision("base"), c.Revision("head")
		if !c.Compares() {
			names := slices.Sorted(maps.Keys(head))
			name := names[random.IntN(len(names))]
			switch random.IntN(4) {
			case 0:
				head[name] = "# moved down\n" + strings.Replace(head[name], "name: ", "name: x", 1)
			case 1:
				head[name] = "{{ [\n"
			case 2:
				delete(head, name)
			default:
				delete(base, name)
			}
		}
		rendered := renderFiles(head, render.Repository{HasBase: true})
		renderFiles(base, render.Repository{Base: true}) // So that neither of the next two is the first to see a file.
		start := tasks()
		reusing := renderFiles(base, render.Repository{Base: true, Head: rendered})
		middle := tasks()
		alone := renderFiles(base, render.Repository{Base: true})
		saved += (tasks() - middle) - (middle - start)
		assert.Equal(t, describeResult(alone), describeResult(reusing), c.Name)
	}
	assert.Positive(t, saved, "the head's renders spare the workers some tasks")
}

func TestMain(m *testing.M) {
	render.ServeIfWorker()
	os.Exit(m.Run())
}
