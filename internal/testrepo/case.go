package testrepo

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"
)

// A Case is a repository and what lint must say of it. testdata/cases/README.md
// gives the format.
type Case struct {
	Name   string
	Header []string
	// Files may be named "base:PATH" or "head:PATH".
	Files Files
}

// Cases reads every case in dir and in its subdirectories.
func Cases(t testing.TB, dir string) []Case {
	t.Helper()
	names, err := doublestar.Glob(os.DirFS(dir), "**/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names, "%s holds no case", dir)
	var cases []Case
	for _, name := range names {
		archive, err := txtar.ParseFile(filepath.Join(dir, name))
		require.NoError(t, err)
		c := fromArchive(archive)
		c.Name = strings.TrimSuffix(name, ".txtar")
		cases = append(cases, c)
	}
	return cases
}

// Parse returns the files of a txtar archive.
func Parse(text string) Files { return fromArchive(txtar.Parse([]byte(text))).Files }

func fromArchive(archive *txtar.Archive) Case {
	c := Case{Header: strings.Split(string(archive.Comment), "\n"), Files: Files{}}
	for _, f := range archive.Files {
		c.Files[f.Name] = string(f.Data)
	}
	return c
}

var word = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// Lines returns the words of each header line that begins with key and a colon.
func (c Case) Lines(key string) [][]string {
	var lines [][]string
	for _, line := range c.Header {
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			var words []string
			for _, m := range word.FindAllStringSubmatch(rest, -1) {
				words = append(words, m[1]+m[2]+m[3])
			}
			lines = append(lines, words)
		}
	}
	return lines
}

// Compares reports whether the case has two revisions.
func (c Case) Compares() bool {
	for name := range c.Files {
		if strings.HasPrefix(name, "base:") || strings.HasPrefix(name, "head:") {
			return true
		}
	}
	return false
}

// Revision returns the files of "base" or of "head".
func (c Case) Revision(revision string) Files {
	files := Files{}
	for name, text := range c.Files {
		if !strings.HasPrefix(name, "base:") && !strings.HasPrefix(name, "head:") {
			files[name] = text
		}
	}
	for name, text := range c.Files {
		if name, ok := strings.CutPrefix(name, revision+":"); ok {
			files[name] = text
		}
	}
	return files
}

// Unpack commits the case: its base, if it has one, and then its head.
func (c Case) Unpack(t testing.TB) *Repo {
	t.Helper()
	r := New(t, nil)
	if c.Compares() {
		r.Write(c.Revision("base"))
		r.Commit("base")
		r.Git("rm", "-rq", "--ignore-unmatch", ".")
	}
	r.Write(c.Revision("head"))
	r.Commit("head")
	return r
}

// Args returns the arguments that lint needs for the case, besides its path.
func (c Case) Args() []string {
	var args []string
	if c.Compares() {
		args = []string{"--base", "HEAD~1"}
	}
	for _, line := range c.Lines("args") {
		args = append(args, line...)
	}
	return args
}
