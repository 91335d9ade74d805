package model

// A Chart is one use of a Helm chart.
type Chart struct {
	Name, Version      string
	Release, Namespace string
	// Values holds what the repository passes to the chart, merged, as a
	// document of its own. It is never nil.
	Values *Object
	// Rendered is false if the chart was unavailable.
	Rendered bool
	// Patched is true if it was unavailable and a kustomization changes the
	// settings that it makes, so that Values do not tell them.
	Patched bool
}
