package report

import (
	"net/url"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// sarifResultLimit is the most that GitHub accepts in one run.
const sarifResultLimit = 25_000

// The part of SARIF 2.1.0 that is written.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifResult struct {
		RuleID        string            `json:"ruleId"`
		Level         string            `json:"level"`
		Message       sarifText         `json:"message"`
		Locations     []sarifLocation   `json:"locations,omitempty"`
		Related       []sarifLocation   `json:"relatedLocations,omitempty"`
		Fingerprints  map[string]string `json:"partialFingerprints"`
		BaselineState string            `json:"baselineState,omitempty"`
		Fixes         []sarifFix        `json:"fixes,omitempty"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndLine     int `json:"endLine,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
	sarifFix struct {
		Changes []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

// newSARIF includes the findings that the base has too: code scanning closes
// the alert of any result that an upload lacks.
func newSARIF(r *lint.Report, opts Options) sarifLog {
	run := sarifRun{
		Invocations: []sarifInvocation{{Successful: true, Notifications: sarifNotifications(r)}},
		ColumnKind:  "unicodeCodePoints",
		Results:     []sarifResult{},
	}
	run.Tool.Driver = sarifDriver{Name: "synclint", Version: opts.Version}
	for _, rule := range opts.Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newSARIFRule(rule))
	}
	state := ""
	if r.Compared {
		state = "new"
	}
	for _, f := range GravestFirst(r.Findings) {
		run.Results = append(run.Results, newSARIFResult(f, state))
	}
	for _, f := range GravestFirst(r.Old) {
		run.Results = append(run.Results, newSARIFResult(f, "unchanged"))
	}
	run.Results, _ = firstOf(run.Results, sarifResultLimit)
	return sarifLog{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0",
		Runs:    []sarifRun{run},
	}
}

// newSARIFRule takes the descriptions from the first two paragraphs of the
// rule's page.
func newSARIFRule(rule *analyzer.Rule) sarifRule {
	const descriptionLimit = 1024 // GitHub's
	paragraphs := slices.DeleteFunc(strings.Split(rule.Doc, "\n\n"), func(p string) bool { return strings.HasPrefix(p, "#") })
	describe := func(n int) sarifText {
		first, _ := firstOf(paragraphs, n)
		return sarifText{Text: display.Clip(strings.TrimSpace(display.Line(strings.Join(first, " "))), descriptionLimit)}
	}
	return sarifRule{ID: rule.Name, Short: describe(1), Full: describe(2), Help: sarifText{Text: rule.Doc, Markdown: rule.Doc}}
}

func newSARIFResult(f lint.Finding, state string) sarifResult {
	result := sarifResult{
		RuleID:    f.Rule,
		Level:     f.Severity.String(),
		Message:   sarifMessage(f.Message, f.Help),
		Locations: sarifLocations(f.Location),
		Fingerprints: map[string]string{
			// Code scanning follows an alert by this key alone. Without it, the upload
			// would put a hash of the line there, and every alert would open anew.
			"primaryLocationLineHash": f.Fingerprint,
			"synclint/v1":             f.Fingerprint,
		},
		BaselineState: state,
	}
	for _, related := range f.Related {
		for _, location := range sarifLocations(related.Location) {
			location.ID = len(result.Related) + 1
			location.Message = sarifMessage(related.Message+revisionMark(related.Location), "")
			result.Related = append(result.Related, location)
		}
	}
	if fix := f.Fix; fix != nil {
		result.Fixes = []sarifFix{{Changes: []sarifChange{{
			Artifact: newSARIFArtifact(fix.File),
			Replacements: []sarifReplacement{{
				Deleted:  sarifRegion{StartLine: fix.StartLine, EndLine: fix.EndLine},
				Inserted: sarifText{Text: fix.Text},
			}},
		}}}}
	}
	return result
}

func sarifNotifications(r *lint.Report) []sarifNotification {
	var list []sarifNotification
	add := func(severity model.Severity, message sarifText, at lint.Location) {
		list = append(list, sarifNotification{Level: severity.String(), Message: message, Locations: sarifLocations(at)})
	}
	for _, w := range r.Weakened {
		add(model.Warning, sarifMessage("weakened: "+w.Message, ""), headLine(w.File, w.Line))
	}
	for _, notice := range r.Notices {
		add(model.Note, sarifMessage(notice, ""), lint.Location{})
	}
	for _, u := range r.Unverified {
		add(model.Note, sarifMessage("unverified: "+u.Reason, u.Remedy), headLine(u.File, u.Line))
	}
	return list
}

func sarifMessage(message, help string) sarifText {
	text := display.Line(message)
	if help != "" {
		text += "\nhelp: " + display.Line(help)
	}
	// Even a plain message may embed a link, as [text](target).
	return sarifText{Text: strings.ReplaceAll(text, "](", "] (")}
}

func sarifLocations(at lint.Location) []sarifLocation {
	if at.File == "" {
		return nil
	}
	var location sarifLocation
	location.Physical.Artifact = newSARIFArtifact(at.File)
	// GitHub needs a region, and would look for a line of the base in the head.
	location.Physical.Region = sarifRegion{StartLine: 1}
	if at.Line > 0 && at.Revision != lint.Base {
		location.Physical.Region = sarifRegion{StartLine: at.Line, StartColumn: at.Column, EndColumn: at.EndColumn}
	}
	return []sarifLocation{location}
}

func newSARIFArtifact(file string) sarifArtifact {
	return sarifArtifact{URI: (&url.URL{Path: file}).String()}
}
