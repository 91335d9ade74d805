package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// schemas keeps compiled values schemas by their text, since compiling costs a
// thousand times more than validating.
type schemas map[string]*compiled

type compiled struct {
	schema *jsonschema.Schema
	// urls are the references that were followed, and digests their content.
	urls    []string
	digests [][32]byte
	missing string
	ask     worker.Host
}

// Load implements jsonschema.URLLoader from the cache alone.
func (c *compiled) Load(url string) (any, error) {
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return nil, errors.ErrUnsupported
	}
	a := c.ask(worker.Query{Op: worker.URL, Name: url})
	c.urls = append(c.urls, url)
	c.digests = append(c.digests, a.Digest)
	if !a.Found {
		c.missing = url
		return nil, errors.ErrUnsupported
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(a.Data))
}

// current asks for the references again, which also makes them inputs of this task.
func (c *compiled) current(ask worker.Host) bool {
	for i, url := range c.urls {
		if ask(worker.Query{Op: worker.URL, Name: url}).Digest != c.digests[i] {
			return false
		}
	}
	return true
}

func (s schemas) compile(text []byte, ask worker.Host) *compiled {
	if c := s[string(text)]; c != nil && c.current(ask) {
		return c
	}
	c := &compiled{ask: ask}
	s[string(text)] = c
	const name = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(c)
	if doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text)); err == nil && compiler.AddResource(name, doc) == nil {
		// Helm versions differ in which schemas they accept, so one that does
		// not compile proves nothing.
		c.schema, _ = compiler.Compile(name)
	}
	return c
}

// A schemaError says that the value at a path does not fit a chart's schema.
type schemaError struct {
	value   model.Path
	message string
}

func (e *schemaError) Error() string { return e.message }

// validate checks the values of a chart, which lie at prefix, and of its subcharts.
func (s schemas) validate(a *attempt, c *chart.Chart, values map[string]any, prefix model.Path) error {
	if c.Schema != nil {
		found := s.compile(c.Schema, a.ask)
		var faults []schemaError
		if found.missing == "" && found.schema != nil {
			faults = violations(found.schema, values)
		}
		switch {
		case found.missing != "":
			a.caveats = append(a.caveats, worker.Caveat{
				Reason: fmt.Sprintf("the values of chart %s are not validated, as schema %s is not in the cache", c.Name(), found.missing),
				Remedy: job.FetchRemedy,
			})
		case len(faults) == 0:
		case found.schema.Ref != nil && found.schema.AdditionalProperties == false:
			a.caveats = append(a.caveats, worker.Caveat{
				Reason: fmt.Sprintf("the values of chart %s fit its schema at best under Helm before 3.18.5, which ignores what stands beside $ref", c.Name()),
				Remedy: "use a version of the chart that current Helm accepts",
			})
		default:
			var texts []string
			for _, fault := range faults[:min(len(faults), 3)] {
				texts = append(texts, fault.message)
			}
			return &schemaError{prefix.Join(faults[0].value...), fmt.Sprintf("the values do not fit the schema of chart %s: %s", c.Name(), strings.Join(texts, "; "))}
		}
	}
	for _, sub := range c.Dependencies() {
		if subValues, ok := values[sub.Name()].(map[string]any); ok {
			if err := s.validate(a, sub, subValues, prefix.Join(sub.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// violations describes what does not fit, without quoting any value.
func violations(schema *jsonschema.Schema, values map[string]any) []schemaError {
	data, err := json.Marshal(values)
	if err != nil {
		return nil
	}
	instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	failure, failed := errors.AsType[*jsonschema.ValidationError](schema.Validate(instance))
	if !failed {
		return nil
	}
	var faults []schemaError
	excused := false
	var collect func(*jsonschema.ValidationError)
	collect = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			collect(cause)
		}
		if len(e.Causes) == 0 {
			value, _ := descend(instance, e.InstanceLocation)
			text, _ := value.(string)
			// An unknown value may also be a key, or choose the branch of the schema.
			isUnknown := model.IsUnknown(text + offender(e).String())
			branchIsUnknown := inBranch.MatchString(e.SchemaURL) && model.IsUnknown(string(data))
			excused = excused || isUnknown || branchIsUnknown
			faults = append(faults, schemaError{offender(e), describe(e)})
		}
	}
	collect(failure)
	if excused {
		return nil
	}
	slices.SortFunc(faults, func(a, b schemaError) int { return strings.Compare(a.message, b.message) })
	return slices.CompactFunc(faults, func(a, b schemaError) bool { return a.message == b.message })
}

var inBranch = regexp.MustCompile(`/(?:then|else)(?:/|$)`)

// offender returns the path of the value to add, remove or change.
func offender(e *jsonschema.ValidationError) model.Path {
	path := model.Path(e.InstanceLocation)
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return path.Join(k.Missing[0])
	case *kind.AdditionalProperties:
		return path.Join(slices.Min(k.Properties))
	}
	return path
}

func describe(e *jsonschema.ValidationError) string {
	field := model.Path(e.InstanceLocation).String()
	if field == "" {
		field = "the top level"
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return field + " lacks " + strings.Join(k.Missing, ", ")
	case *kind.AdditionalProperties:
		return field + " may not have " + strings.Join(slices.Sorted(slices.Values(k.Properties)), ", ")
	case *kind.Type:
		return fmt.Sprintf("%s is of type %s, not %s", field, k.Got, strings.Join(k.Want, " or "))
	}
	return fmt.Sprintf("%s breaks its %q constraint", field, strings.Join(e.ErrorKind.KeywordPath(), "."))
}
