// Package python reads literal values from Python source without running it.
//
// It knows less than Python does, and errs on the side of not knowing: source
// that it cannot evaluate is a SyntaxError only if Python is sure to refuse it.
package python

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A SyntaxError says why Python will refuse the source. It quotes none of it,
// for the source may be a Secret's.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

var (
	// ErrComputed means that the value takes running code to know.
	ErrComputed = errors.New("the value is a Python expression")
	// ErrUnset means that the source never mentions the variable.
	ErrUnset = errors.New("the variable is not set")
)

// A Literal is a value that is written out.
type Literal struct {
	// Value has the types that encoding/json decodes to, and int64.
	Value any
	// JSONWord is the first of true, false and null in the source. Value has
	// them as JSON means them, but to Python they are undefined names.
	JSONWord string
}

// Eval reads source as what follows the "=" of an assignment.
func Eval(source string) (Literal, error) {
	statements, err := scan("_ = " + source)
	if err != nil {
		return Literal{}, err
	}
	literal, err := evaluate(statements[0].tokens[2:])
	var syntax SyntaxError
	switch {
	case len(statements) == 1 || errors.As(err, &syntax):
		return literal, err
	case statements[1].indented:
		return Literal{}, SyntaxError("a line that continues nothing is indented")
	}
	return Literal{}, ErrComputed
}

// Lookup returns the value that a module leaves in a variable.
func Lookup(module, variable string) (Literal, error) {
	if !strings.Contains(module, variable) {
		return Literal{}, ErrUnset
	}
	statements, err := scan(module)
	if err != nil {
		return Literal{}, err
	}
	mention := token{kind: name, value: variable}
	for _, s := range slices.Backward(statements) {
		if !s.indented && len(s.tokens) > 1 && s.tokens[0] == mention && s.tokens[1].is("=") {
			return evaluate(s.tokens[2:])
		}
		if slices.ContainsFunc(s.tokens, func(t token) bool { return t.value == variable }) {
			return Literal{}, ErrComputed
		}
	}
	return Literal{}, ErrUnset
}

func evaluate(tokens []token) (Literal, error) {
	p := parser{rest: tokens}
	if value, ok := p.value(); ok && len(p.rest) == 0 {
		return Literal{value, p.jsonWord}, nil
	}
	if err := checkExpression(tokens); err != nil {
		return Literal{}, err
	}
	return Literal{}, ErrComputed
}

// checkExpression finds the faults that show without a grammar. They are those
// of YAML or prose that has been pasted where Python belongs.
func checkExpression(tokens []token) error {
	if end := slices.IndexFunc(tokens, func(t token) bool { return t.is(";") }); end >= 0 {
		tokens = tokens[:end]
	}
	if len(tokens) == 0 {
		return SyntaxError(`nothing follows the "="`)
	}
	hasLambda := slices.Contains(tokens, token{kind: name, value: "lambda"})
	for i, t := range tokens {
		if t.is(":") && t.depth == 0 && !hasLambda {
			return SyntaxError("a colon stands outside quotes and brackets")
		}
		if i > 0 && lacksOperator(tokens[i-1], t) {
			return SyntaxError("two values follow each other with no comma or operator")
		}
	}
	if last := tokens[len(tokens)-1]; last.kind == symbol && !slices.Contains([]string{")", "]", "}", ",", "..."}, last.value) {
		return SyntaxError("the line ends in an operator")
	}
	return nil
}

func lacksOperator(left, right token) bool {
	isString := func(t token) bool { return t.kind == text || t.kind == opaque }
	if isString(left) && isString(right) {
		return false
	}
	return (isOperand(left) || left.is(")") || left.is("]") || left.is("}")) && (isOperand(right) || right.is("{"))
}

func isOperand(t token) bool {
	if t.kind != name {
		return t.kind != symbol
	}
	switch t.value {
	case "and", "async", "await", "else", "for", "from", "if", "in", "is", "lambda", "not", "or", "yield":
		return false
	}
	return true
}

// A parser reads literals. The scanner has bounded its recursion.
type parser struct {
	rest     []token
	jsonWord string
}

func (p *parser) accept(sym string) bool {
	found := len(p.rest) > 0 && p.rest[0].is(sym)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) value() (any, bool) {
	switch {
	case p.accept("{"):
		return p.dict()
	case p.accept("["):
		return p.list("]")
	case p.accept("("):
		return p.list(")")
	}
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	if len(p.rest) == 0 {
		return nil, false
	}
	t := p.rest[0]
	p.rest = p.rest[1:]
	switch {
	case t.kind == number:
		return parseNumber(sign + t.value)
	case t.kind == text && sign == "":
		parts := []string{t.value}
		for ; len(p.rest) > 0 && p.rest[0].kind == text; p.rest = p.rest[1:] {
			parts = append(parts, p.rest[0].value)
		}
		return strings.Join(parts, ""), true
	case t.kind == name && sign == "":
		return p.constant(t.value)
	}
	return nil, false
}

func parseNumber(word string) (any, bool) {
	if n, err := strconv.ParseInt(word, 0, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(word, 64)
	return f, err == nil
}

func (p *parser) constant(word string) (any, bool) {
	if p.jsonWord == "" && (word == "true" || word == "false" || word == "null") {
		p.jsonWord = word
	}
	switch word {
	case "True", "true":
		return true, true
	case "False", "false":
		return false, true
	}
	return nil, word == "None" || word == "null"
}

func (p *parser) list(closing string) (any, bool) {
	items := []any{}
	for !p.accept(closing) {
		item, ok := p.value()
		if !ok {
			return nil, false
		}
		items = append(items, item)
		if p.accept(",") {
			continue
		}
		if closing == ")" && len(items) == 1 {
			return item, p.accept(closing) // No comma, so no tuple.
		}
		return items, p.accept(closing)
	}
	return items, true
}

func (p *parser) dict() (any, bool) {
	entries := map[string]any{}
	for !p.accept("}") {
		written, ok := p.value()
		key, isText := written.(string)
		if !ok || !isText || !p.accept(":") {
			return nil, false
		}
		entries[key], ok = p.value()
		if !ok {
			return nil, false
		}
		if !p.accept(",") {
			return entries, p.accept("}")
		}
	}
	return entries, true
}
