package helm

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

// A program is a parsed template, or a helper that a file defines.
type program struct {
	file *tree.File
	text string
	root *parse.ListNode
}

func (p program) line(n parse.Node) int { return 1 + strings.Count(p.text[:n.Position()], "\n") }

type programsKey struct{ file *tree.File }

// programsIn returns a file's helpers by name, and its own body under "".
func programsIn(env *job.Env, f *tree.File) map[string]program {
	return job.Memo(env, programsKey{f}, func() map[string]program {
		data, _ := f.Read() // The chart has been loaded.
		text := string(data)
		programs := map[string]program{}
		for name, t := range parseLeniently(text) {
			programs[name] = program{f, text, t.Root}
		}
		return programs
	})
}

// parseLeniently accepts any function, and returns what it has parsed before a fault.
func parseLeniently(text string) map[string]*parse.Tree {
	trees := map[string]*parse.Tree{}
	parser := &parse.Tree{Mode: parse.SkipFuncCheck}
	_, _ = parser.Parse(text, "", "", trees) // What does not parse prints nothing.
	return trees
}

// helpersOf returns the helpers of a chart and its dependencies. As in Helm, a
// parent's override a dependency's.
func helpersOf(env *job.Env, c *bound, into map[string]program) map[string]program {
	for _, dep := range c.deps {
		helpersOf(env, dep, into)
	}
	var names []string
	for name := range c.files {
		if strings.HasPrefix(name, "templates/") && strings.Contains(name, "/_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		for helper, p := range programsIn(env, c.files[name]) {
			into[helper] = p
		}
	}
	return into
}

// spells returns the line on which a helper writes a key, and what follows it.
func (p program) spells(key string) (line int, value string) {
	for n := range p.texts(p.root) {
		for i, text := range strings.Split(string(n.Text), "\n") {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(text), key+":"); ok {
				return p.line(n) + i, strings.Trim(rest, ` "'`)
			}
		}
	}
	return 0, ""
}

// texts yields the literal text in a list and its branches.
func (p program) texts(list *parse.ListNode) func(func(*parse.TextNode) bool) {
	return func(yield func(*parse.TextNode) bool) {
		for queue := []*parse.ListNode{list}; len(queue) > 0; queue = queue[1:] {
			for i := 0; queue[0] != nil && i < len(queue[0].Nodes); i++ {
				switch n := queue[0].Nodes[i].(type) {
				case *parse.TextNode:
					if !yield(n) {
						return
					}
				case *parse.IfNode:
					queue = append(queue, n.List, n.ElseList)
				case *parse.WithNode:
					queue = append(queue, n.List, n.ElseList)
				}
			}
		}
	}
}
