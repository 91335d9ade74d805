package examples

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/cli"
	"github.com/synclint/synclint/internal/testrepo"
)

var update = flag.Bool("update", false, "rewrite the output that README.md shows")

func TestMain(m *testing.M) { testrepo.Main(m, cli.Main) }

// demo runs the script on a program, in the environment that makes the test
// binary act as synclint.
func demo(t *testing.T, program string) (stdout, stderr string, err error) {
	t.Helper()
	var out, diagnostics strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "demo.sh", program)
	cmd.Env = testrepo.New(t, nil).Command().Env
	cmd.Stdout = &out
	cmd.Stderr = &diagnostics
	err = cmd.Run()
	return out.String(), diagnostics.String(), err
}

func TestReadmeShowsTheDemo(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	stdout, stderr, err := demo(t, self)
	require.NoError(t, err, stderr)
	shown, err := os.ReadFile("README.md")
	require.NoError(t, err)

	readme := string(shown)
	for _, section := range strings.Split("\n"+stdout, "\n## ")[1:] {
		name, output, _ := strings.Cut(section, "\n")
		block := regexp.MustCompile("(?s)\n## " + regexp.QuoteMeta(name) + "\n.*?```console\n(.*?)```").FindStringSubmatchIndex(readme)
		require.NotNil(t, block, "README.md shows no output for %s", name)
		readme = readme[:block[2]] + strings.TrimSpace(output) + "\n" + readme[block[3]:]
	}
	if *update {
		require.NoError(t, os.WriteFile("README.md", []byte(readme), 0o644))
		return
	}
	assert.Equal(t, readme, string(shown), "run go test ./examples -update")
}

func TestDemoFailsWithoutTheFindings(t *testing.T) {
	silent, err := exec.LookPath("false")
	require.NoError(t, err)
	_, stderr, err := demo(t, silent)
	require.Error(t, err)
	assert.Contains(t, stderr, "olm-bundle: no olm-label-dropped finding")
}
