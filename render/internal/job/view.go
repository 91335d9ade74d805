package job

import "github.com/synclint/synclint/internal/model"

// A View is what other deliveries are so far known to put in a cluster. It
// remembers what it is asked, so that a delivery is rendered again when an
// answer changes.
type View interface {
	// Object returns an object, or nil.
	Object(id model.ID) *model.Object
	// OfKind lists the objects of a kind.
	OfKind(kind model.GroupKind) []*model.Object
	// OnlyOwn reports whether nothing but the delivery itself supplies an object.
	OnlyOwn(id model.ID) bool
	// Serves reports whether a CRD defines "group/version" or "group/version/Kind".
	Serves(api string) bool
	// APIs lists, in order, each "group/version" and "group/version/Kind" that
	// a CRD defines. The caller must not change the list.
	APIs() []string
	// ClusterSecrets lists the Secrets that register clusters with the Argo CD
	// that runs the delivery.
	ClusterSecrets() []*model.Object
	// Flux returns the settings of the cluster's Flux.
	Flux() model.FluxSettings
	// ArgoSetting returns a key of argocd-cm or of argocd-cmd-params-cm for the
	// Argo CD that runs the delivery, and whether it is known.
	ArgoSetting(key string) (model.Setting, bool)
	// ArgoVersion returns the version of the Argo CD that runs the delivery.
	ArgoVersion() model.Version
	// IsRootSource reports whether a Flux root is read from this source.
	IsRootSource(id model.ID) bool
	// Likeness says whether the source that a Claim's URL names is this checkout.
	Likeness(url string) Likeness
}

// A Target is the cluster that a delivery is rendered for.
type Target struct {
	// Home is the view of the cluster that holds the delivery's spec, and
	// Cluster that of the one which receives its objects.
	Home, Cluster View
	Kubernetes    model.Version
	// RootPath is the path that the Flux root syncs. If the root belongs to
	// another repository that is kept in this one, RootTop is its directory.
	RootPath, RootTop string
	// Variables are Flux variables that are not in Git.
	Variables map[string]string
	// Destinations are clusters that Argo CD knows although Git does not.
	Destinations []Destination
}

// A Destination is a cluster that Argo CD can deploy to.
type Destination struct {
	Name   string
	Labels map[string]string
}
