package helm

import (
	"slices"
	"text/template/parse"

	"github.com/synclint/synclint/internal/model"
)

// An operand is what an expression of a template may be made of.
type operand struct {
	// paths lead from the template's top context, as in Values.podLabels.
	paths []model.Path
	// entries are those of a dict, with which helpers are given arguments.
	entries map[string]operand
	// helpers are those whose output it holds.
	helpers []program
	// lookedUp is true if it may hold what lookup finds in the cluster.
	lookedUp bool
}

func (o operand) field(names []string) operand {
	if len(names) == 0 {
		return o
	}
	if o.entries != nil {
		return o.entries[names[0]].field(names[1:])
	}
	inner := operand{lookedUp: o.lookedUp}
	for _, path := range o.paths {
		inner.paths = append(inner.paths, path.Join(names...))
	}
	return inner
}

// maxParts keeps a template that doubles a variable again and again from
// growing an operand without end.
const maxParts = 256

func (o *operand) add(other operand) {
	o.lookedUp = o.lookedUp || other.lookedUp
	if len(o.paths)+len(o.helpers) < maxParts {
		o.paths = joined(o.paths, other.paths)
		o.helpers = joined(o.helpers, other.helpers)
	}
}

// joined returns two lists as one, which may be either of them. No list is changed in place.
func joined[T any](a, b []T) []T {
	switch {
	case len(b) == 0:
		return a
	case len(a) == 0:
		return b
	}
	return slices.Concat(a, b)
}

// values lists the chart's values that the operand is made of.
func (o operand) values() []model.Path {
	var values []model.Path
	for _, path := range o.paths {
		if len(path) > 1 && path[0] == "Values" && !slices.ContainsFunc(values, func(p model.Path) bool { return slices.Equal(p, path[1:]) }) {
			values = append(values, path[1:])
		}
	}
	return values
}

// printedBy works out what each line of a template prints. It runs nothing: it
// takes every branch, and takes a function to pass all its arguments on.
func printedBy(body program, helpers map[string]program) map[int]operand {
	const maxCalls = 2000
	lines := map[int]operand{}
	top := operand{paths: []model.Path{{}}}
	f := frame{helpers: helpers, calls: new(maxCalls), dot: top, variables: map[string]operand{"$": top}}
	f.print = func(n parse.Node, o operand) {
		line := body.line(n)
		all := lines[line]
		all.add(o)
		lines[line] = all
	}
	f.walk(body.root)
	return lines
}

// A frame is the state of one template, or of one call of a helper.
type frame struct {
	helpers map[string]program
	// calls is how many more helpers may be followed, and active those under way.
	calls  *int
	active []string

	dot       operand
	variables map[string]operand
	print     func(parse.Node, operand)
}

func (f frame) walk(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, n := range list.Nodes {
		switch n := n.(type) {
		case *parse.ActionNode:
			if o := f.pipe(n.Pipe); len(n.Pipe.Decl) == 0 {
				f.print(n, o)
			}
		case *parse.TemplateNode:
			f.print(n, f.call(n.Name, f.pipe(n.Pipe)))
		case *parse.IfNode:
			f.branch(&n.BranchNode, f.dot)
		case *parse.WithNode:
			f.branch(&n.BranchNode, f.pipe(n.Pipe))
		case *parse.RangeNode:
			// A loop that prints its keys prints the map. Its items have no one path.
			item := operand{lookedUp: f.pipe(n.Pipe).lookedUp}
			if len(n.Pipe.Decl) > 0 {
				f.variables[n.Pipe.Decl[len(n.Pipe.Decl)-1].Ident[0]] = item
			}
			f.branch(&n.BranchNode, item)
		}
	}
}

func (f frame) branch(n *parse.BranchNode, dot operand) {
	inner := f
	inner.dot = dot
	inner.walk(n.List)
	f.walk(n.ElseList)
}

func (f frame) pipe(p *parse.PipeNode) (result operand) {
	if p == nil {
		return result
	}
	for i, command := range p.Cmds {
		if o := f.command(command.Args); i == 0 {
			result = o
		} else {
			result.add(o)
		}
	}
	for _, variable := range p.Decl {
		assigned := result
		if p.IsAssign { // The branch that assigns it may not be taken.
			assigned.add(f.variables[variable.Ident[0]])
		}
		f.variables[variable.Ident[0]] = assigned
	}
	return result
}

func (f frame) command(args []parse.Node) (result operand) {
	function, isCall := args[0].(*parse.IdentifierNode)
	if !isCall {
		return f.operand(args[0])
	}
	args = args[1:]
	if function.Ident == "include" && len(args) == 2 {
		return f.call(literal(args[0]), f.operand(args[1]))
	}
	result.lookedUp = function.Ident == "lookup"
	if function.Ident == "dict" {
		result.entries = map[string]operand{}
	}
	for i, arg := range args {
		o := f.operand(arg)
		result.add(o)
		if result.entries != nil && i%2 == 1 {
			result.entries[literal(args[i-1])] = o
		}
	}
	return result
}

func literal(n parse.Node) string {
	if text, ok := n.(*parse.StringNode); ok {
		return text.Text
	}
	return ""
}

func (f frame) operand(n parse.Node) operand {
	switch n := n.(type) {
	case *parse.DotNode:
		return f.dot
	case *parse.FieldNode:
		return f.dot.field(n.Ident)
	case *parse.VariableNode:
		return f.variables[n.Ident[0]].field(n.Ident[1:])
	case *parse.ChainNode:
		return f.operand(n.Node).field(n.Field)
	case *parse.PipeNode:
		return f.pipe(n)
	}
	return operand{}
}

// call returns what a helper prints. One that shows no value is taken to print
// its argument, as those do that merge a list of maps.
func (f frame) call(name string, argument operand) (printed operand) {
	helper, defined := f.helpers[name]
	*f.calls--
	if defined && name != "" && *f.calls > 0 && !slices.Contains(f.active, name) {
		printed.helpers = []program{helper}
		f.active = append(slices.Clip(f.active), name)
		f.dot = argument
		f.variables = map[string]operand{"$": argument}
		f.print = func(_ parse.Node, o operand) { printed.add(o) }
		f.walk(helper.root)
	}
	if printed.values() == nil {
		printed.add(argument)
	}
	return printed
}
