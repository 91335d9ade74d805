package helm

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
)

// An action is one {{ … }} of a template, other than a comment, else or end.
type action struct {
	// node is the action itself, or the if, with or range that it opens.
	node parse.Node
	pipe *parse.PipeNode
	// before is the literal text that directly precedes it.
	before []byte
}

// appendActions adds the actions of a list and of all its branches.
func appendActions(actions []action, list *parse.ListNode) []action {
	if list == nil {
		return actions
	}
	var before []byte
	for _, n := range list.Nodes {
		var branch *parse.BranchNode
		switch n := n.(type) {
		case *parse.TextNode:
			before = n.Text
			continue
		case *parse.ActionNode:
			actions = append(actions, action{n, n.Pipe, before})
		case *parse.TemplateNode:
			actions = append(actions, action{n, n.Pipe, before})
		case *parse.IfNode:
			branch = &n.BranchNode
		case *parse.WithNode:
			branch = &n.BranchNode
		case *parse.RangeNode:
			branch = &n.BranchNode
		}
		if branch != nil {
			actions = append(actions, action{n, branch.Pipe, before})
			actions = appendActions(actions, branch.List)
			actions = appendActions(actions, branch.ElseList)
		}
		before = nil
	}
	return actions
}

type actionsKey struct{ file *tree.File }

// actionsIn returns the actions of a file and of the helpers that it defines, in order.
func actionsIn(env *job.Env, f *tree.File) []action {
	return job.Memo(env, actionsKey{f}, func() []action {
		var actions []action
		for _, p := range programsIn(env, f) {
			actions = appendActions(actions, p.root)
		}
		slices.SortFunc(actions, func(a, b action) int { return int(a.node.Position() - b.node.Position()) })
		return actions
	})
}

// isControl reports whether the action is an if, a with or a range.
func (a action) isControl() bool {
	return a.node.Type() != parse.NodeAction && a.node.Type() != parse.NodeTemplate
}

// assigns reports whether the action sets a variable.
func (a action) assigns() bool { return a.pipe != nil && len(a.pipe.Decl) > 0 }

// commands yields the commands of the action, those in parentheses too.
func (a action) commands(yield func(*parse.CommandNode) bool) { eachCommand(a.pipe, yield) }

func eachCommand(n parse.Node, yield func(*parse.CommandNode) bool) bool {
	if chain, ok := n.(*parse.ChainNode); ok {
		n = chain.Node
	}
	pipe, _ := n.(*parse.PipeNode)
	if pipe == nil {
		return true
	}
	for _, command := range pipe.Cmds {
		if !yield(command) {
			return false
		}
		for _, arg := range command.Args {
			if !eachCommand(arg, yield) {
				return false
			}
		}
	}
	return true
}

// words yields each function name and argument of the action's commands.
func (a action) words(yield func(parse.Node) bool) {
	for command := range a.commands {
		for _, arg := range command.Args {
			if !yield(arg) {
				return
			}
		}
	}
}

// calls reports whether the action calls one of the named functions.
func (a action) calls(names ...string) bool {
	for word := range a.words {
		if slices.Contains(names, functionName(word)) {
			return true
		}
	}
	return false
}

// functionName returns the function that a word names, or "".
func functionName(word parse.Node) string {
	if chain, ok := word.(*parse.ChainNode); ok { // as in now.Unix
		word = chain.Node
	}
	if function, ok := word.(*parse.IdentifierNode); ok {
		return function.Ident
	}
	return ""
}

// fieldNames returns the fields that a word selects: Values and image for both
// .Values.image and $.Values.image.
func fieldNames(word parse.Node) []string {
	switch word := word.(type) {
	case *parse.FieldNode:
		return word.Ident
	case *parse.VariableNode:
		return word.Ident[1:]
	case *parse.ChainNode:
		return word.Field
	}
	return nil
}

// mentions reports whether the action selects a run of fields, such as image and
// tag in .Values.image.tag.
func (a action) mentions(fields ...string) bool {
	run := "." + strings.Join(fields, ".") + "."
	for word := range a.words {
		if strings.Contains("."+strings.Join(fieldNames(word), ".")+".", run) {
			return true
		}
	}
	return false
}
