package synclint_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A check reports whether a node of the source file at path breaks a rule.
type check func(path string, node ast.Node) bool

// breaches lists the places in the program's source, tests aside, that fail a check.
func breaches(t *testing.T, breaks check) []string {
	t.Helper()
	var places []string
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			places = append(places, breachesIn(t, filepath.ToSlash(path), nil, breaks)...)
		}
		return nil
	})
	require.NoError(t, err)
	return places
}

// breachesIn checks one file. If source is nil, the file is read from disk.
func breachesIn(t *testing.T, path string, source any, breaks check) []string {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	var places []string
	for node := range ast.Preorder(file) {
		if breaks(path, node) {
			places = append(places, positions.Position(node.Pos()).String())
		}
	}
	return places
}

// selects returns a test for expressions such as x.Name, for any of the names.
func selects(names ...string) func(ast.Expr) bool {
	return func(e ast.Expr) bool {
		selector, ok := e.(*ast.SelectorExpr)
		return ok && slices.Contains(names, selector.Sel.Name)
	}
}

// packageOf returns "strings" for strings.Cut, and "" for what is no such name.
func packageOf(e ast.Expr) string {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		if name, ok := selector.X.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func isSeverity(e ast.Expr) bool {
	return packageOf(e) == "model" && selects("Note", "Warning", "Error")(e)
}

func altersSeverity(path string, node ast.Node) bool {
	isAnalysis := within("analyzer", "rules", "internal/cluster", "internal/lint", "render")(path)
	if !isAnalysis || path == "analyzer/grade.go" {
		return false
	}
	switch node := node.(type) {
	case *ast.AssignStmt:
		return slices.ContainsFunc(node.Lhs, selects("Severity"))
	case *ast.CallExpr:
		name, ok := node.Fun.(*ast.Ident)
		return ok && name.Name == "min" && (slices.ContainsFunc(node.Args, isSeverity) || slices.ContainsFunc(node.Args, selects("Severity")))
	case *ast.SelectorExpr:
		return within("internal/cluster", "render")(path) && isSeverity(node)
	}
	return false
}

func TestOnlyTheGraderAltersASeverity(t *testing.T) {
	assert.Empty(t, breaches(t, altersSeverity), "state the impact, and give the finding a doubt")

	const lowers = "package p; func f() { f.Severity = s; _ = min(s, model.Warning); _ = model.Error }"
	assert.Len(t, breachesIn(t, "rules/a.go", lowers, altersSeverity), 2)
	assert.Len(t, breachesIn(t, "internal/cluster/a.go", lowers, altersSeverity), 4)
}

// searches are the functions of strings and the methods of regexp that look into a text.
var searches = selects("Contains", "ContainsAny", "Cut", "CutPrefix", "CutSuffix", "HasPrefix", "HasSuffix", "Index", "LastIndex",
	"Split", "SplitN", "SplitSeq", "Fields", "FieldsFunc", "Replace", "ReplaceAll", "TrimPrefix", "TrimSuffix",
	"MatchString", "FindString", "FindAllString", "FindStringSubmatch", "FindAllStringSubmatch", "ReplaceAllString")

func parsesOwnSentence(path string, node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok || !searches(call.Fun) || packageOf(call.Fun) == "slices" {
		return false
	}
	if within("internal/config")(path) {
		return false // A requirement's reason is the user's sentence.
	}
	sentences := []string{"Reason", "Cause", "Remedy", "Help", "Outcome", "Unless", "Why"}
	// In a renderer, Message holds a library's error, which has no other form.
	if !within("render/internal")(path) {
		sentences = append(sentences, "Message")
	}
	return slices.ContainsFunc(call.Args, selects(sentences...))
}

func TestNoCodeParsesOurOwnSentences(t *testing.T) {
	assert.Empty(t, breaches(t, parsesOwnSentence), "give the value a kind or a field, and ask that")

	const parses = `package p; func f() { strings.HasPrefix(gap.Reason, "cannot"); pattern.MatchString(f.Message) }`
	assert.Len(t, breachesIn(t, "internal/lint/a.go", parses, parsesOwnSentence), 2)
}
