package rules

import (
	_ "embed"
	"fmt"
	"strconv"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/validation"
	"github.com/synclint/synclint/internal/model"
)

//go:embed invalid-metadata.md
var invalidMetadataDoc string

var invalidMetadata = &analyzer.Rule{
	Name:       "invalid-metadata",
	Doc:        invalidMetadataDoc,
	Supersedes: []string{"namespace-metadata", "pod-metadata", "object-metadata", "misplaced-metadata", "metadata-dropped", "selector-mismatch"},
	Run:        checkInvalidMetadata,
}

func checkInvalidMetadata(p *analyzer.Pass) {
	for _, fault := range validation.Faults(p.Cluster) {
		impact := model.Error
		if fault.Defect == validation.NullValue {
			impact = model.Warning
		}
		f := keyFinding(fault.Subject, fault.Key, impact)
		describeFault(fault, shortValue(p.Cluster, fault.Text), &f)
		if p.Cluster.Bare && fault.MayBeFilled() {
			f.Doubts = append(f.Doubts, model.Unless("it is filled in first"))
		}
		p.Report(f)
	}
	checkAWXOverrides(p)
}

func describeFault(fault validation.Fault, value string, f *analyzer.Finding) {
	what := fmt.Sprintf("The %s on %s", fault.Key, fault.Subject)
	outcome := "so the API server will refuse the object"
	if fault.DropsLabels {
		outcome = "so Flux will drop all the object's labels and still report Ready"
	}
	if fault.Within != "" {
		what = fmt.Sprintf("The %s in %s of %s", fault.Key, fault.Within, fault.Subject)
		f.At = fault.At
		f.Key += " in " + fault.Within
	}
	switch fault.Defect {
	case validation.NotAMap:
		f.At = fault.Subject.AddAt.At(string(fault.Key.Section))
		f.Message = fmt.Sprintf("The %s of %s are not a map, %s", fault.Key.Section, fault.Subject, outcome)
		f.Help = "write each as key: value"
	case validation.BadKey:
		if at, ok := f.At.(model.Ref); ok {
			f.At = at.Key()
		}
		f.Message = fmt.Sprintf("%s has an invalid key: %s, %s", what, fault.Detail, outcome)
		f.Help = "rename the key"
	case validation.NotAString:
		types := map[model.ValueType]string{model.Boolean: "the boolean " + value, model.Number: "the number " + value, model.Collection: "a list or map"}
		f.Message = fmt.Sprintf("%s is %s, not a string, %s", what, types[fault.Type], outcome)
		f.Help, f.Fix = quoteValue(fault)
	case validation.NullValue:
		f.Message = what + " is null, so it will be empty or dropped, depending on how it is applied"
		f.Help = `give it a value, or write ""`
	case validation.BadValue:
		f.Message = fmt.Sprintf("%s is %q: %s, %s", what, value, fault.Detail, outcome)
		f.Help = "change the value, or make it an annotation, which may hold any text"
	case validation.Placeholder:
		f.Message = fmt.Sprintf("%s is still %q after rendering, %s", what, value, outcome)
		f.Help = "define the variable, in the syntax of the tool that is meant to fill it"
	case validation.Rejected:
		f.Message = fmt.Sprintf("%s is %s: %s", what, readable(value), fault.Detail)
		f.Help = "change the value"
	case validation.TooLarge:
		f.Message = fmt.Sprintf("%s is too large: %s, %s", what, fault.Detail, outcome)
		f.Help = "move the text to a ConfigMap"
	}
}

// readable quotes a value, unless it is JSON and has quotes of its own.
func readable(value string) string {
	if quoted := strconv.Quote(value); len(quoted) == len(value)+2 {
		return quoted
	}
	return value
}

// quoteValue advises on a value that YAML has given the wrong type.
func quoteValue(fault validation.Fault) (string, []model.Edit) {
	if fault.Type == model.Collection {
		return "write the value as a quoted string", nil
	}
	return quoteHelp(fault.Subject.Delivery()), []model.Edit{{Op: model.Quote, At: fault.At}}
}

// quoteHelp says how to keep a value a string on its way through a delivery.
func quoteHelp(d *model.Delivery) string {
	switch {
	case d != nil && d.Flux != nil && d.Flux.PostBuild != nil:
		return "quote the value; Kustomize drops the quotes around a variable, so for one write ${Q}${NAME}${Q} with Q defined as a quote"
	case d != nil && len(d.Charts) > 0:
		return "quote the value, or pipe it through quote in the template"
	}
	return "quote the value"
}
