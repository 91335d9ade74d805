package synclint_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/synclint/synclint/"

// imports returns what each of the program's packages imports directly, with
// this module's packages named by their directories.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/synclint").Output()
	require.NoError(t, err)
	graph := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, module) {
			names := strings.Fields(line)
			for i, name := range names {
				if dir, own := strings.CutPrefix(name, module); own {
					names[i] = "./" + dir
				}
			}
			graph[names[0]] = names[1:]
		}
	}
	return graph
}

// within matches a package that is one of dirs, or lies beneath one.
func within(dirs ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
	}
}

func except(match func(string) bool, dirs ...string) func(string) bool {
	return func(name string) bool { return match(name) && !within(dirs...)(name) }
}

// TestImportRules holds the code to the numbered rules in docs/architecture.md.
func TestImportRules(t *testing.T) {
	own := within(".")
	analysis := within("./analyzer", "./rules", "./internal/cluster")
	rules := []struct {
		name             string
		packages, mayNot func(string) bool
	}{
		{"1 the model is a leaf", within("./internal/model"), own},
		{"2 rendering knows no later stage", within("./render"),
			except(own, "./render", "./internal/model", "./internal/tree", "./internal/source", "./internal/yamldoc", "./internal/kinds", "./internal/parallel")},
		{"3 analysis knows only the model", analysis,
			except(own, "./analyzer", "./internal/cluster", "./internal/model", "./internal/kinds", "./internal/display", "./internal/parallel", "./internal/partition")},
		{"3 behaviour models know no rules", within("./internal/cluster"), within("./analyzer")},
		{"4 analysis does no I/O", analysis, except(within("os", "io/fs", "io/ioutil", "net", "log", "path/filepath"), "net/netip", "net/url")},
		{"5 only render recurses", within("./render/internal/argocd", "./render/internal/olm"), within("./render/internal/flux", "./render/internal/discover")},
		{"5 controllers do not know each other", within("./render/internal/flux"), within("./render/internal/argocd", "./render/internal/olm")},
		{"6 Helm's engine stays in one package", except(own, "./render/internal/helm"), except(within("helm.sh/helm/v3"), "helm.sh/helm/v3/pkg/helmpath")},
		{"7 only fetch and github use the network", except(own, "./internal/fetch", "./internal/github", "./render/internal/worker"), within("net/http")},
		{"7 only lint fetches", except(own, "./internal/lint"), within("./internal/fetch")},
		{"8 few packages start programs", except(own, "./internal/git", "./render/internal/worker"), within("os/exec")},
		{"9 stages do not read the configuration", except(own, "./internal/lint", "./internal/starter", "./internal/cli"), within("./internal/config")},
	}
	graph := imports(t)
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			covered := 0
			for name, imported := range graph {
				if rule.packages(name) {
					covered++
					assert.Empty(t, slices.DeleteFunc(slices.Clone(imported), func(other string) bool { return !rule.mayNot(other) }), "%s may not import these", name)
				}
			}
			assert.Positive(t, covered, "the rule applies to no package")
		})
	}
}
