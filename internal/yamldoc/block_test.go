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
	k8syaml "sigs.k8s.io/yaml"
)

var blockCorpus = flag.String("corpus", "../../testdata/cases", "directory whose YAML files and cases ParseBlock is compared on")

// describeTrees prints all that the block parser promises of nodes.
func describeTrees(docs []*yaml.Node) string {
	var out strings.Builder
	for _, top := range docs {
		for n := range Walk(top) {
			fmt.Fprintf(&out, "%d:%d %d %d %s %q &%s %d", n.Line, n.Column, n.Kind, n.Style, n.Tag, n.Value, n.Anchor, len(n.Content))
			if n.Alias != nil {
				fmt.Fprintf(&out, " of %d:%d", n.Alias.Line, n.Alias.Column)
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}

// agreesWithLibrary reports whether the block parser takes a text on. If it does,
// the libraries must find the same in it.
func agreesWithLibrary(t *testing.T, text []byte) bool {
	t.Helper()
	ours, ok := new(blockParser).documents(text)
	if !ok {
		return false
	}
	docs, err := parse(text)
	require.NoError(t, err, "%q", text)
	if theirs := describeTrees(docs); theirs != describeTrees(ours) {
		require.Equal(t, theirs, describeTrees(ours), "%q", text)
	}
	if converted, ok := BlockJSON(text, func(*yaml.Node) bool { return true }); ok {
		theirs, err := k8syaml.YAMLToJSON(text)
		require.NoError(t, err, "%q", text)
		require.Equal(t, string(theirs), string(converted), "%q", text)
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
			all++
			if agreesWithLibrary(t, f.Data) {
				parsed++
			}
			for _, chunk := range Split(f.Data) {
				agreesWithLibrary(t, chunk.Text)
			}
		}
		return nil
	}))
	t.Logf("the block parser took %d of %d files", parsed, all)
	assert.Greater(t, parsed, all/2)
}

func TestParseBlockAgreesWithTheLibraryOnOddTexts(t *testing.T) {
	openings := []string{"a: ", "b: ", "a:", "b:", "- ", "- ", "- c: ", "- - ", "-", `"q": `, "'s': ", "d e : ", "1: ", "", "", "# ", "? ", "<<: ", "---", "é: ", "f: &a ", "g: *a", "- &a "}
	values := []string{
		"", "", "", "x", "x y", "1", "no", "~", "2001-01-01", "-x", "- x", "x: y", "x:", "x:y", "x #y", "x#y", "#", "é", "x  ", "<<", "=",
		`"x"`, `"x\n"`, `"x`, `x"`, `"x" #y`, `"x"y`, "'x'", "'x''y'", "''", "|", "|", "|-", "|+", "|2", ">", "| #y",
		"{}", "[]", "[x]", "[x,", "y]", "{x: y}", "&a x", "*a", "!!str 1", "%x", "@x", ":x", "?x", "...",
		"&a", "&a #y", "&b *a", "*a #y", "*a x", "&a. x", "&a [x]", "[x, 'é', -1]", `[ "x" , 1.5 ] #y`, "[x]#y", "[-]", "[x y]", "[x,]", "[a/b, ..., ---]",
		"x #y: z", "x: #y", `"x"#y`, "longer", "~longer", "<&>\\",
	}
	rng := rand.New(rand.NewPCG(3, 0))
	parsed := 0
	for range 100_000 {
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
