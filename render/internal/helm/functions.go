package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"text/template"

	"github.com/Masterminds/semver/v3"
	"github.com/Masterminds/sprig/v3"
	yamlv2 "go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/gotemplate"
)

// functions returns what Helm 3.22 offers a template. Those that charts call
// most are written for speed, and the rare ones call Helm.
func (x *execution) functions() template.FuncMap {
	f := sprig.TxtFuncMap()
	delete(f, "env")
	delete(f, "expandenv")
	maps.Copy(f, x.chance.functions())
	x.chance.watchStores(f)
	maps.Copy(f, template.FuncMap{
		"include":       x.include,
		"tpl":           x.tpl,
		"required":      required,
		"lookup":        func(_, _, _, _ string) map[string]any { return map[string]any{} },
		"getHostByName": func(string) string { return "" },
		"keys":          gotemplate.SortedKeys,
		"values":        gotemplate.SortedValues,
		"deepCopy":      quickCopy(f["deepCopy"].(func(any) any)),
		"semverCompare": x.semverCompare,
		"toYaml":        x.toYAML,
		"fromYaml": func(text string) (any, error) {
			return decodeOrAskHelm[map[string]any]("fromYaml", text, x.asJSON(text, "{}"))
		},
		"fromYamlArray": func(text string) (any, error) {
			return decodeOrAskHelm[[]any]("fromYamlArray", text, x.asJSON(text, "[]"))
		},
		"fromJson":      func(text string) (any, error) { return decodeOrAskHelm[map[string]any]("fromJson", text, []byte(text)) },
		"fromJsonArray": func(text string) (any, error) { return decodeOrAskHelm[[]any]("fromJsonArray", text, []byte(text)) },
	})
	for _, name := range []string{"toYamlPretty", "toToml", "fromToml"} {
		f[name] = func(argument any) (any, error) { return askHelm(name, argument, nil) }
	}
	return f
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

// A parsedRange is a range of versions, or the reason why a text is none.
type parsedRange struct {
	*semver.Constraints
	err error
}

// semverCompare parses each range once. A chart may test the same one in every template.
func (x *execution) semverCompare(constraint, version string) (bool, error) {
	wanted := x.ranges.get(constraint, func(text string) parsedRange {
		constraints, err := semver.NewConstraint(text)
		return parsedRange{constraints, err}
	})
	if wanted.err != nil {
		return false, wanted.err
	}
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return false, err
	}
	return wanted.Check(parsed), nil
}

// askHelm has Helm's engine call a function, or a method of .Files, with one argument.
func askHelm(function string, argument any, files []*chart.File) (any, error) {
	call := `{{ $_ := set .Values "result" (` + function + ` .Values.argument) }}`
	c := &chart.Chart{
		Metadata:  &chart.Metadata{Name: "call"},
		Templates: []*chart.File{{Name: "templates/call", Data: []byte(call)}},
		Files:     files,
	}
	values := map[string]any{"argument": argument}
	_, err := engine.Render(c, chartutil.Values{"Values": values})
	return values["result"], err
}

// decodeOrAskHelm decodes the JSON form of a text. Helm has its own way to answer
// a text that does not decode.
func decodeOrAskHelm[T any](function, text string, data []byte) (any, error) {
	var value T
	if json.Unmarshal(data, &value) != nil {
		return askHelm(function, text, nil)
	}
	return value, nil
}

// asJSON converts YAML, or returns nil. A text that holds nothing gives empty.
func (x *execution) asJSON(text, empty string) []byte {
	converted := x.jsonForms.get(text, func(text string) []byte {
		data, _ := yamldoc.ToJSON([]byte(text))
		return data
	})
	if string(converted) == "null" {
		return []byte(empty)
	}
	return converted
}

// toYAML gives "" for what has no YAML form, as Helm's does.
func (x *execution) toYAML(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return x.yamlForms.get(string(data), func(string) string {
		return strings.TrimSuffix(string(jsonToYAML(data)), "\n")
	})
}

// jsonToYAML gives what yaml.JSONToYAML does. That reads the JSON with a YAML
// parser, which is slow, and differs from JSON's only beyond printable ASCII.
func jsonToYAML(data []byte) []byte {
	var value any
	isPlain := !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' })
	if !isPlain || kjson.UnmarshalCaseSensitivePreserveInts(data, &value) != nil {
		text, _ := yaml.JSONToYAML(data)
		return text
	}
	text, _ := yamlv2.Marshal(value) // It came from JSON.
	return text
}

// quickCopy returns a deepCopy that copies plain values itself, and leaves the
// rest to Sprig's, which works by reflection.
func quickCopy(general func(any) any) func(any) any {
	copyLeaf := func(leaf any) any {
		switch leaf.(type) {
		case nil, string, bool, float64, int, int64:
			return leaf
		}
		return general(leaf)
	}
	return func(value any) any {
		if values, ok := value.(chartutil.Values); ok && values != nil {
			return chartutil.Values(mapLeaves(map[string]any(values), copyLeaf).(map[string]any))
		}
		if value == nil {
			return general(value) // It fails.
		}
		return mapLeaves(value, copyLeaf)
	}
}
