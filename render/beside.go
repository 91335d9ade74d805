package render

import (
	"path"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
)

// beside describes what the revision holds beside that which result delivers.
// It reads nothing until a rule asks.
func (r *run) beside(result *Result) *model.Beside {
	b := &besideReader{env: r.env, ignore: r.repo.Ignore, result: result}
	b.prefix = sync.OnceValue(b.findPrefix)
	b.readers = sync.OnceValue(b.indexReaders)
	b.listings = sync.OnceValue(b.indexListings)
	b.manifests = sync.OnceValue(b.indexManifests)
	b.omissions = sync.OnceValue(b.findOmissions)
	b.mentions = sync.OnceValue(b.indexMentions)
	b.creations = sync.OnceValue(b.indexCreations)
	return model.NewBeside(b)
}

// A besideReader implements model.BesideReader. Its exported methods take paths
// from the top of the repository. All others take paths within the tree, which
// is a part of the repository if the project lies in a subdirectory.
type besideReader struct {
	env    *job.Env
	ignore []string
	result *Result

	// prefix leads from the top of the repository to the tree: "" or "project/".
	prefix func() string
	// readers maps a file, or a chart's directory, to the deliveries that read it.
	readers  func() map[string][]*model.Delivery
	listings func() listings
	// manifests maps a name to the undelivered files that may define it.
	manifests func() map[string][]string
	omissions func() []*model.Omission
	mentions  func() map[string][]mention
	// creations maps a namespace to the first command that creates it.
	creations func() map[string]model.Place
}

func (b *besideReader) findPrefix() string {
	for _, name := range b.env.Tree.Paths() {
		if prefix, ok := strings.CutSuffix(b.env.Tree.Entry(name).Source, name); ok {
			return prefix
		}
	}
	return ""
}

// inTree turns a path from the top of the repository into one within the tree.
func (b *besideReader) inTree(name string) (string, bool) {
	rest, ok := strings.CutPrefix(name+"/", b.prefix())
	return path.Clean(rest), ok
}

func (b *besideReader) Exists(name string) bool {
	name, ok := b.inTree(name)
	return ok && (b.env.Tree.Entry(name) != nil || b.env.Tree.IsDir(name))
}

func (b *besideReader) GitIgnores(name string) bool {
	name, ok := b.inTree(name)
	return ok && b.env.GitIgnores(name)
}

func (b *besideReader) indexReaders() map[string][]*model.Delivery {
	readers := map[string][]*model.Delivery{}
	for _, c := range b.result.Clusters {
		for _, d := range c.Deliveries {
			for _, input := range d.Inputs {
				if name, ok := b.inTree(input); ok {
					readers[name] = append(readers[name], d)
				}
			}
		}
	}
	return readers
}

// text returns a file's text. One that cannot be read, or is too large to have
// been written by a person, has none.
func (b *besideReader) text(name string) []byte {
	const largest = 1 << 20
	data, err := b.env.Tree.ReadFile(name)
	if err != nil || len(data) > largest {
		return nil
	}
	text, _ := yamldoc.Text(data) // What is not text names nothing.
	return text
}

// isIgnored reports whether the configuration hides a file.
func (b *besideReader) isIgnored(name string) bool { return tree.Matches(b.ignore, name) }
