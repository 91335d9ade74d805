package model

import (
	"slices"
	"strings"
)

// A Requirement is metadata that the configuration demands of some objects.
// Names, Namespaces, Clusters and Paths are globs, of which those that begin with "!"
// exclude; an empty list matches everything.
type Requirement struct {
	Kind string // Pod means every pod, whatever makes it
	// APIGroup narrows Kind to one group, "" being the core group. If it is nil,
	// the name of a built-in kind means that kind, and any other name all groups.
	APIGroup *string
	// Paths are where the objects are delivered from. Only ** crosses directories.
	Paths []string
	// ConfigDir is the directory that Paths start in, if that is not the top.
	ConfigDir   string
	Names       []string
	Namespaces  []string
	Clusters    []string
	MatchLabels map[string]string
	Keys        []RequiredKey
	Severity    Severity
	Reason      string
}

// A RequiredKey is one label or annotation of a Requirement.
type RequiredKey struct {
	Section Section
	Key     string
	Values  []string // globs, of which one must match
	At      Position
}

// PodSecurityDefaults is the API server's Pod Security configuration.
type PodSecurityDefaults struct {
	Enforce          string // "" if not known
	ExemptNamespaces []string
	At               Position
}

// Policy is what the configuration tells the analyzer.
type Policy struct {
	Require     []Requirement
	PodSecurity PodSecurityDefaults
	// Severities replaces the severity of the findings of the rules that it names.
	Severities map[string]Severity
	// JudgesChange is true of both revisions of a run that compares two.
	JudgesChange bool
}

// NamesNamespaces reports whether a requirement on namespaces chooses some by
// name. One that does not exempts those that exist anyway, such as default.
func (r Requirement) NamesNamespaces() bool {
	chooses := func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }
	return slices.ContainsFunc(r.Names, chooses) || slices.ContainsFunc(r.Namespaces, chooses)
}
