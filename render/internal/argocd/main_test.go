package argocd_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

func TestMain(m *testing.M) { testrepo.Main(m, nil) }

// deliver renders a repository whose root is the directory argocd, and returns
// the delivery called subject.
func deliver(t *testing.T, repo render.Repository) *model.Delivery {
	t.Helper()
	repo.URLs = []string{testrepo.Origin}
	repo.Roots = []string{"argocd"}
	renderer := render.New(render.Options{Workers: 1})
	defer renderer.Close()
	result, err := renderer.Render(t.Context(), repo)
	require.NoError(t, err)
	for _, c := range result.Clusters {
		for _, d := range c.Deliveries {
			if d.Name == "subject" {
				return d
			}
		}
	}
	require.FailNow(t, "there is no delivery called subject")
	return nil
}

func repositoryOf(files testrepo.Files) render.Repository {
	return render.Repository{Tree: tree.FromMap(files)}
}

func names(objects []*model.Object) []string {
	var all []string
	for _, o := range objects {
		all = append(all, o.Name)
	}
	return all
}

func causes(d *model.Delivery) string {
	text := ""
	for _, failure := range d.Failures {
		text += failure.Cause + "\n"
	}
	return text
}
