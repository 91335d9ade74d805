package model

// CSVKind is OLM's ClusterServiceVersion.
var CSVKind = GroupKind{"operators.coreos.com", "ClusterServiceVersion"}

// A BundleSpec describes an OLM bundle.
type BundleSpec struct {
	// Package is the name that a Subscription uses.
	Package string
	// Current is true for the highest version among sibling directories.
	Current bool
	// Sources maps the name of each deployment in the CSV to the Deployments
	// of the repository that it was generated from.
	Sources map[string][]*Object
}
