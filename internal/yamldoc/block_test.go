package yamldoc

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var blockCorpus = flag.String("corpus", "../../testdata/cases", "directory whose YAML files and cases ParseBlock is compared on")

// describeTree prints all that ParseBlock promises of a node.
func describeTree(top *yaml.Node) string {
	var out strings.Builder
	for n := range Walk(top) {
		fmt.Fprintf(&out, "%d %d %s %q %d\n", n.Kind, n.Style, n.Tag, n.Value, len(n.Content))
	}
	return out.String()
}

// agreesWithLibrary reports whether ParseBlock takes a text on. If it does, the
// library must find the same in it.
func agreesWithLibrary(t *testing.T, text []byte) bool {
	t.Helper()
	ours := ParseBlock(text)
	if ours == nil {
		return false
	}
	docs, err := Parse(text)
	require.NoError(t, err, "%q", text)
	require.Len(t, docs, 1, "%q", text)
	if theirs := describeTree(docs[0]); theirs != describeTree(ours) {
		require.Equal(t, theirs, describeTree(ours), "%q", text)
	}
	return true
}

func TestParseBlockAgreesWithTheLibraryOnRealFiles(t *testing.T) {
	var all, parsed int
	require.NoError(t, filepath.WalkDir(*blockCorpus, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		var files []txtar.File
		switch data, err := os.ReadFile(name); {
		case err != nil:
			return err
		case strings.HasSuffix(name, ".txtar"):
			files = txtar.Parse(data).Files
		case strings.HasSuffix(name, ".yaml"):
			files = []txtar.File{{Data: data}}
		}
		for _, f := range files {
			for _, chunk := range Split(f.Data) {
				all++
				if agreesWithLibrary(t, chunk.Text) {
					parsed++
				}
			}
		}
		return nil
	}))
	t.Logf("ParseBlock took %d of %d documents", parsed, all)
	assert.Greater(t, parsed, all/2)
}

func TestParseBlockAgreesWithTheLibraryOnOddTexts(t *testing.T) {
	openings := []string{"a: ", "b: ", "a:", "b:", "- ", "- ", "- c: ", "- - ", "-", `"q": `, "'s': ", "d e : ", "1: ", "", "", "# ", "? ", "<<: ", "---"}
	values := []string{
		"", "", "", "x", "x y", "1", "no", "~", "2001-01-01", "-x", "- x", "x: y", "x:", "x:y", "x #y", "x#y", "#", "é", "x  ", "<<", "=",
		`"x"`, `"x\n"`, `"x`, `x"`, `"x" #y`, `"x"y`, "'x'", "'x''y'", "''", "|", "|", "|-", "|+", "|2", ">", "| #y",
		"{}", "[]", "[x]", "[x,", "y]", "{x: y}", "&a x", "*a", "!!str 1", "%x", "@x", ":x", "?x", "...",
	}
	rng := rand.New(rand.NewPCG(3, 0))
	parsed := 0
	for range 40_000 {
		var text strings.Builder
		indent := rng.IntN(8) / 7
		for range 1 + rng.IntN(5) {
			text.WriteString(strings.Repeat(" ", indent) + openings[rng.IntN(len(openings))] + values[rng.IntN(len(values))] + "\n")
			indent = max(0, indent+[]int{-2, -1, 0, 0, 0, 1, 2, 2, 4}[rng.IntN(9)])
		}
		// Half of the texts lack the last line break.
		if agreesWithLibrary(t, []byte(text.String()[:text.Len()-rng.IntN(2)])) {
			parsed++
		}
	}
	assert.Greater(t, parsed, 4_000)
}
