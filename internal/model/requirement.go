package model

// A Requirement is metadata that the configuration demands of some objects.
// Names, Namespaces and Clusters are globs, of which those that begin with "!"
// exclude; an empty list matches everything.
type Requirement struct {
	Kind        string // Pod means every pod, whatever makes it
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
	Value   string // a glob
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
}
