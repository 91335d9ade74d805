package report

import (
	"bytes"
	"encoding/xml"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes one case for each finding, each unverified check and each
// rule that found nothing: CI systems take a report with no case for a fault.
func writeJUnit(out *bytes.Buffer, r *lint.Report, opts Options) error {
	suite := junitSuite{Name: "synclint", Skipped: len(r.Unverified), Output: junitRemarks(r)}
	found := map[string]bool{}
	for _, f := range r.Findings {
		c := junitFinding(f)
		if c.Failure != nil {
			suite.Failures++
		}
		found[f.Rule] = true
		suite.Cases = append(suite.Cases, c)
	}
	for _, rule := range opts.Rules {
		if !found[rule.Name] {
			suite.Cases = append(suite.Cases, junitCase{Class: rule.Name, Name: "no findings"})
		}
	}
	for _, u := range r.Unverified {
		suite.Cases = append(suite.Cases, junitCase{
			Class: "unverified", Name: display.Line(u.Reason), File: display.Line(u.File), Line: u.Line,
			Skipped: &junitOutcome{Message: display.Line(u.Remedy)},
		})
	}
	suite.Tests = len(suite.Cases)

	text, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	out.WriteString(xml.Header + Disarm(string(text)) + "\n")
	return nil
}

func junitFinding(f lint.Finding) junitCase {
	// CI systems follow a case from run to run by its name, and drop namesakes.
	c := junitCase{Class: f.Rule, Name: display.Line(objectName(f.Object)) + " [" + f.Fingerprint + "]", File: display.Line(f.File), Line: f.Line}
	text := strings.Join(append([]string{display.Line(placed(f.Location, f.Message))}, advice(f)...), "\n")
	if f.Severity == model.Note {
		c.Output = text
	} else {
		c.Failure = &junitOutcome{Type: f.Severity.String(), Message: display.Line(f.Message), Text: text}
	}
	return c
}

func junitRemarks(r *lint.Report) string {
	var lines []string
	for _, w := range r.Weakened {
		lines = append(lines, "weakened: "+display.Line(placed(headLine(w.File, w.Line), w.Message)))
	}
	for _, notice := range r.Notices {
		lines = append(lines, "notice: "+display.Line(notice))
	}
	return strings.Join(append(lines, Tally(r)), "\n")
}
