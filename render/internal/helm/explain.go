package helm

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// Helm's errors have no types, so these read their text.
var (
	errorSite    = regexp.MustCompile(`([^\s("]+/templates/[^:"]+):(\d+)`)
	helm4Only    = regexp.MustCompile(`function "(mustToYaml|mustToToml|mustToDuration|duration\w*)" not defined`)
	nestedPrefix = regexp.MustCompile(`template: \S+ executing "[^"]*" at <[^>]*>: error calling (?:include|tpl): `)
	// ownWords matches the error of fail or required, and the chart's message in it.
	ownWords = regexp.MustCompile(`(?s)^execution error at \([^)]*\): (.*)$`)
	// aboutTypes matches the errors of text/template that name types and no values.
	aboutTypes = regexp.MustCompile(`>: (?:nil pointer evaluating|wrong type for value;|invalid value;|can't evaluate field) [^"]*$`)
)

// explain turns the engine's error into a problem at a template's line.
func (a *attempt) explain(err error) *worker.Problem {
	const maxLength = 2000
	message := nestedPrefix.ReplaceAllString(err.Error(), "")
	p := &worker.Problem{Message: strings.TrimPrefix(message[:min(len(message), maxLength)], "template: ")}
	if misfit, ok := errors.AsType[*schemaError](err); ok {
		p.Value = misfit.value
		return p // No template has run, and unknown values have been allowed for.
	}
	if m := errorSite.FindStringSubmatch(p.Message); m != nil {
		p.Source = m[1]
		p.Line, _ = strconv.Atoi(m[2])
	}
	isParseError := strings.HasPrefix(message, "parse error")
	templatesRan := a.values != nil && !isParseError
	if templatesRan && len(a.Secrets) > 0 && !a.quotesNoValue(message) {
		p.Key = p.Message
		p.Message = fmt.Sprintf("%s:%d: the template fails; its error is not shown, as it may quote values that come from a Secret", p.Source, p.Line)
	}
	switch {
	case helm4Only.MatchString(message) && !a.isHelm3():
		p.Message = "the chart needs Helm 4: " + p.Message
		p.Remedy = "avoid the functions that only Helm 4 has"
	case strings.Contains(message, "nested reference name"):
		p.Message = "a template includes itself without end"
		p.Key = ""
	case isParseError:
		p.Kind = model.BadTemplate
	case a.chart != nil:
		a.excuse(p)
	}
	return p
}

// quotesNoValue reports whether an error of a template is made of nothing but the
// chart's own text and the names of types.
func (a *attempt) quotesNoValue(message string) bool {
	if m := ownWords.FindStringSubmatch(message); m != nil {
		return spells(a.chart, []byte(m[1]))
	}
	return aboutTypes.MatchString(message) && !strings.Contains(message, "tpl function")
}

// spells reports whether a template of a chart or of its dependencies holds a text.
func spells(c *chart.Chart, text []byte) bool {
	inOwn := slices.ContainsFunc(c.Templates, func(f *chart.File) bool { return bytes.Contains(f.Data, text) })
	return inOwn || slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return spells(sub, text) })
}

// excuse makes a problem ours if something unknown may have caused it.
func (a *attempt) excuse(p *worker.Problem) {
	const listCRD = "list the CRD under existing in the configuration"
	templateFailed := len(a.files) == 0 && a.values != nil
	unknown := firstUnknown([]any{a.Values, a.Release, a.Namespace})
	var because string
	switch {
	case unknown != "":
		because = "some values are unknown"
		p.Remedy = "check the release by other means"
		p.Placeholder = model.PlaceholderIn(unknown)
	case a.unserved != "":
		because = "no known CRD defines " + a.unserved
		p.Remedy = listCRD
	case templateFailed && a.listsAPIs():
		because = "the chart goes through the cluster's APIs, of which some may be unknown"
		p.Remedy = listCRD
	case templateFailed && a.parser.anyTemplate(a.chart, func(t *parsedText) bool { return t.callsLookup }):
		because = "the chart looks objects up in the cluster"
		p.Remedy = "set the values that the chart would look up"
	default:
		return
	}
	p.Message = fmt.Sprintf("%s, and rendering fails: %s", because, p.Message)
}

// firstUnknown returns the first text among some values that is unknown, or "".
func firstUnknown(values any) string {
	for _, leaf := range leaves(values) {
		if text, ok := leaf.(string); ok && model.IsUnknown(text) {
			return text
		}
	}
	return ""
}
