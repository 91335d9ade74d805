package admission

import (
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// costLimit bounds one evaluation, variables included. It is a tenth of the API
// server's limit, which expressions about metadata come nowhere near.
const costLimit = 100_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	escape := func(key ref.Val) ref.Val {
		text, _ := key.Value().(string)
		return types.String(strings.NewReplacer("~", "~0", "/", "~1").Replace(text))
	}
	return cel.NewEnv(
		cel.OptionalTypes(), ext.Strings(), ext.Sets(), ext.Lists(), ext.TwoVarComprehensions(),
		cel.Function("jsonpatch.escapeKey", cel.Overload("escape_key", []*cel.Type{cel.StringType}, cel.StringType, cel.UnaryBinding(escape))),
		cel.CustomTypeProvider(patchTypes{registry}),
	)
})

// patchTypes builds the Object{…} and JSONPatch{…} literals of mutations as maps.
type patchTypes struct{ *types.Registry }

func isPatchType(name string) bool {
	return name == "JSONPatch" || name == "Object" || strings.HasPrefix(name, "Object.")
}

func (p patchTypes) FindStructType(name string) (*types.Type, bool) {
	if isPatchType(name) {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Registry.FindStructType(name)
}

func (p patchTypes) NewValue(name string, fields map[string]ref.Val) ref.Val {
	if isPatchType(name) {
		return p.NativeToValue(fields)
	}
	return p.Registry.NewValue(name, fields)
}

// A script is the CEL of one policy.
type script struct {
	policy        *model.Object
	variables     []namedExpression
	params        *model.Object
	ignoresErrors bool
	programs      sync.Map // expression to cel.Program, or to nil if it does not compile
}

func newScript(policy *model.Object, variables []namedExpression, params *model.Object) *script {
	return &script{policy: policy, variables: variables, params: params}
}

// program does not check types: there are no schemas to check them against.
func (s *script) program(expression string) cel.Program {
	cached, ok := s.programs.Load(expression)
	if !ok {
		if env, err := environment(); err == nil && !model.IsUnknown(expression) {
			if ast, issues := env.Parse(expression); issues.Err() == nil {
				cached, _ = env.Program(ast, cel.CostLimit(costLimit))
			}
		}
		s.programs.Store(expression, cached)
	}
	program, _ := cached.(cel.Program)
	return program
}

var variableUse = regexp.MustCompile(`variables\.(\w+)`)

// expand returns the text of an expression followed by that of its variables.
// A variable can use only earlier ones.
func (s *script) expand(expression string) string {
	for i := len(s.variables) - 1; i >= 0; i-- {
		for _, use := range variableUse.FindAllStringSubmatch(expression, -1) {
			if use[1] == s.variables[i].Name {
				expression += "\n" + s.variables[i].Expression
				break
			}
		}
	}
	return expression
}

// An evaluation runs an expression on what is known of a request.
type evaluation struct {
	script *script
	// withMaps shows labels and annotations even where there are none.
	withMaps bool
	inputs   map[string]any
	cost     uint64

	value ref.Val
	// keys are those of the subject that the expression looked at, in order.
	keys []cluster.Key
	// tainted is true if it looked at something unknown. gap may say what.
	tainted bool
	gap     *model.Gap
}

func (s *script) run(expression string, r request, withMaps bool) *evaluation {
	e := &evaluation{script: s, withMaps: withMaps}
	e.inputs = e.bind(r)
	e.value = e.eval(expression)
	return e
}

func (e *evaluation) eval(expression string) ref.Val {
	program := e.script.program(expression)
	if program == nil || e.cost > costLimit {
		e.tainted = true
		return types.NullValue
	}
	value, details, _ := program.Eval(e.inputs) // The error is in value.
	if details != nil && details.ActualCost() != nil {
		e.cost += *details.ActualCost()
	}
	if value == nil { // over the limit
		e.tainted = true
		return types.NullValue
	}
	return value
}

func (e *evaluation) verdict() model.Verdict {
	if holds, ok := e.value.(types.Bool); ok && !e.tainted {
		return model.VerdictOf(bool(holds))
	}
	return model.Unknown
}

// missingKey reports whether the expression failed by indexing a key that is
// known to be absent. Any other error may be for want of a library function.
func (e *evaluation) missingKey() bool {
	err, ok := e.value.(*types.Err)
	return ok && !e.tainted && strings.HasPrefix(err.Error(), "no such key")
}

// json returns the result as maps, lists and strings, or nil if it is unknown.
func (e *evaluation) json() any {
	if result := plain(e.value); !e.tainted {
		return result
	}
	return nil
}

func plain(value ref.Val) any {
	switch v := value.(type) {
	case types.String:
		return string(v)
	case traits.Mapper:
		fields := map[string]any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			name, _ := key.Value().(string)
			fields[name] = plain(v.Get(key))
		}
		return fields
	case traits.Lister:
		items := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			items = append(items, plain(it.Next()))
		}
		return items
	}
	return nil
}
