package casetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
)

func TestWhatACaseDoesNotExpectFailsIt(t *testing.T) {
	at := lint.Location{File: "a.yaml", Line: 3}
	warned := lint.Report{Findings: []lint.Finding{{Rule: "r", Severity: model.Warning, Message: "Label team", Location: at}}}
	noted := lint.Report{Findings: []lint.Finding{{Rule: "r", Severity: model.Note, Location: at}}}
	gaveUp := lint.Report{Unverified: []lint.Unverified{{Reason: "chart web is not in the cache"}}}
	outside := lint.Report{Unverified: []lint.Unverified{{Reason: "Secret db", Outside: true}}}
	for _, test := range []struct {
		header string
		report lint.Report
		faults int
	}{
		{"", warned, 1},
		{"want: warning r a.yaml:3 label", warned, 0},
		{"want: error r a.yaml:3", warned, 2},
		{"want: warning r a.yaml:4", warned, 2},
		{"may: r", warned, 0},
		{"may: r\nabsent: team", warned, 1},
		{"", noted, 0},
		{"never: r", noted, 1},
		{"clean", gaveUp, 1},
		{"unverified: web cache", gaveUp, 0},
		{"unverified: shop", gaveUp, 2},
		{"", outside, 0},
		{"verified", outside, 1},
		{"summary: fixed=1", lint.Report{Summary: lint.Summary{Fixed: 1}}, 0},
		{"summary: fixed=1", lint.Report{Summary: lint.Summary{Fixed: 12}}, 1},
	} {
		c := testrepo.Case{Header: strings.Split(test.header, "\n")}
		assert.Len(t, Judge(c, &test.report), test.faults, test.header)
	}
}
