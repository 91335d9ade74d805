package model

// A Rendering is all that one revision of a repository delivers.
type Rendering struct {
	Clusters []*Cluster
	// Placeholders explains the unknown strings in the clusters' objects.
	Placeholders *Placeholders
	// Secrets holds the values that output must not show.
	Secrets *Secrets
	// Variables are the Ansible variable files that configure AWX, each as a
	// document of its own. Nothing delivers them.
	Variables []*Object
	// Standings holds the standing of each Root.
	Standings map[*Delivery]Standing
	// Unreached lists the complete Applications, ApplicationSets, Kustomizations
	// and HelmReleases in plain files that no root reaches.
	Unreached []*Object
	// Unread lists the YAML files whose content the checkout lacks, so that
	// they may hold roots which were not found.
	Unread []string
	// Beside describes the files that nothing delivers.
	Beside *Beside
	// Accepted spares checking an object again. It may be nil.
	Accepted *Accepted
}

// Show prepares text from the repository for output.
func (r *Rendering) Show(text string) string { return r.Secrets.Mask(r.Placeholders.Display(text)) }

// A Cluster is the deliveries that apply to one API server.
type Cluster struct {
	// Name is how reports and the configuration refer to the cluster.
	Name string
	// Key identifies the cluster across revisions in which Name differs.
	Key string
	// Bare is true if no controller is in sight, so that the order and the
	// surroundings of an apply are not known.
	Bare bool
	// Remote is true if the cluster is only known as a destination, so that
	// much of it is set up by other means.
	Remote bool
	// Symbolic is true for a cluster generator's stand-in for the clusters that
	// the repository does not list.
	Symbolic bool

	// Deliveries are those whose objects land here, parents first.
	Deliveries []*Delivery
	// Existing are objects that Git does not apply.
	Existing []*Object

	Kubernetes Version
	Flux       FluxSettings
	// ArgoCD lists the instances that the repository or the configuration
	// describes, by namespace.
	ArgoCD []*ArgoInstance
}

// A Setting is a controller's option and where it was set. At is nil for one
// that comes from synclint's own configuration.
type Setting struct {
	Value string
	At    Place
}

// SharedDirectories are the names of directories that stand among those of clusters, and are for all of them.
var SharedDirectories = []string{"all", "base", "bases", "common", "global", "overlays", "shared"}
