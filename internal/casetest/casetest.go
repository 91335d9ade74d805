// Package casetest compares a report with what a case expects.
// testdata/cases/README.md gives the lines that a case may hold.
package casetest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/testrepo"
)

// Judge returns each way in which a report departs from a case.
func Judge(c testrepo.Case, report *lint.Report) []string {
	return slices.Concat(judgeFindings(c, report.Findings), judgeUnverified(c, report.Unverified), judgeText(c, report))
}

func judgeFindings(c testrepo.Case, findings []lint.Finding) []string {
	var faults []string
	wants := c.Lines("want")
	for _, want := range wants {
		if !slices.ContainsFunc(findings, func(f lint.Finding) bool { return isWanted(f, want) }) {
			faults = append(faults, fmt.Sprintf("missing: %s\nfound:%s", strings.Join(want, " "), Summarize(findings)))
		}
	}
	allowed := slices.Concat(c.Lines("may")...)
	banned := slices.Concat(c.Lines("never")...)
	for _, f := range findings {
		wanted := slices.ContainsFunc(wants, func(want []string) bool { return isWanted(f, want) })
		unwelcome := f.Severity >= model.Warning || slices.Contains(banned, f.Rule)
		if unwelcome && !wanted && !slices.Contains(allowed, f.Rule) {
			faults = append(faults, "unexpected: "+describe(f))
		}
		if f.File == "" || f.Line == 0 {
			faults = append(faults, "points at no line: "+describe(f))
		}
	}
	return faults
}

// isWanted reports whether a finding fits the words of a want line.
func isWanted(f lint.Finding, want []string) bool {
	if len(want) < 3 {
		return false
	}
	severityFits := want[0] == "any" || want[0] == f.Severity.String()
	ruleFits := slices.Contains(strings.Split(want[1], "|"), f.Rule)
	places := strings.Split(want[2], "|")
	placeFits := slices.Contains(places, f.File) || slices.Contains(places, fmt.Sprintf("%s:%d", f.File, f.Line))
	return severityFits && ruleFits && placeFits && holdsWords(f.Message, want[3:])
}

func judgeUnverified(c testrepo.Case, entries []lint.Unverified) []string {
	var faults []string
	expected := c.Lines("unverified")
	for _, words := range expected {
		if !slices.ContainsFunc(entries, func(u lint.Unverified) bool { return holdsWords(encode(u), words) }) {
			faults = append(faults, fmt.Sprintf("not listed as unverified: %s\nlisted: %s", words, encode(entries)))
		}
	}
	// What lives outside Git is in most repositories, and does not mean that a check gave up.
	passesOverOutside := !slices.Contains(c.Header, "verified")
	for _, u := range entries {
		isExpected := slices.ContainsFunc(expected, func(words []string) bool { return holdsWords(encode(u), words) })
		isPassedOver := u.Outside && passesOverOutside
		if !isExpected && !isPassedOver {
			faults = append(faults, fmt.Sprintf("unexpectedly unverified: %s:%d %s", u.File, u.Line, u.Reason))
		}
	}
	return faults
}

func judgeText(c testrepo.Case, report *lint.Report) []string {
	var faults []string
	for _, word := range slices.Concat(c.Lines("absent")...) {
		if strings.Contains(encode(report), word) {
			faults = append(faults, "the report holds "+word)
		}
	}
	summary := encode(report.Summary)
	for _, pair := range slices.Concat(c.Lines("summary")...) {
		key, count, _ := strings.Cut(pair, "=")
		if !regexp.MustCompile(regexp.QuoteMeta(fmt.Sprintf("%q:%s", key, count)) + `\b`).MatchString(summary) {
			faults = append(faults, fmt.Sprintf("the summary lacks %s: %s", pair, summary))
		}
	}
	return faults
}

// encode returns a part of a report as JSON, with "<" and ">" left as they are.
func encode(part any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(part) // Reports always encode.
	return text.String()
}

func holdsWords(text string, words []string) bool {
	text = strings.ToLower(text)
	lacks := func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }
	return !slices.ContainsFunc(words, lacks)
}

func describe(f lint.Finding) string {
	return fmt.Sprintf("%s %s %s:%d %s", f.Severity, f.Rule, f.File, f.Line, f.Message)
}

// Summarize puts each finding on a new line, for a test's failure message.
func Summarize(findings []lint.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		text.WriteString("\n" + describe(f))
	}
	return text.String()
}
