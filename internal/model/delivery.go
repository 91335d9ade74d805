package model

import (
	"slices"
	"strings"
)

// A DeliveryKind says what applies a delivery's objects.
type DeliveryKind string

// The kinds of delivery.
const (
	// Root is where a walk starts: what someone applies by hand.
	Root           DeliveryKind = "Root"
	Application    DeliveryKind = "Application"
	ApplicationSet DeliveryKind = "ApplicationSet" // its objects are the Applications it generates
	Kustomization  DeliveryKind = "Kustomization"
	HelmRelease    DeliveryKind = "HelmRelease"
	ResourceSet    DeliveryKind = "ResourceSet"
	Bundle         DeliveryKind = "Bundle" // its objects are the files in the bundle's manifests
)

var deliveryKinds = map[GroupKind]DeliveryKind{
	ApplicationKind:    Application,
	ApplicationSetKind: ApplicationSet,
	KustomizationKind:  Kustomization,
	HelmReleaseKind:    HelmRelease,
	ResourceSetKind:    ResourceSet,
}

// DeliveryKindOf returns the kind of delivery that an object declares, or "".
func DeliveryKindOf(o *Object) DeliveryKind { return deliveryKinds[o.GroupKind] }

// A Delivery is a set of objects that are applied, tracked and pruned together.
type Delivery struct {
	Kind DeliveryKind
	// Namespace and Name are those of Spec. A Root or Bundle is named by its path.
	Namespace, Name string
	// Spec declares the delivery. It is nil for a Root, and a Bundle's CSV.
	Spec *Object
	// Reason says why a Root or Bundle was taken for one.
	Reason string
	// Path is where a Root lies. Its Name may add a variant, such as a values file.
	Path string
	// Parent applies Spec. It is nil for a Root or Bundle.
	Parent *Delivery
	// Home is the cluster that holds Spec and runs the controller; Cluster is
	// the one that receives Objects.
	Home, Cluster *Cluster
	// Target is the namespace that objects go to unless they name another.
	Target string

	Objects []*Object
	// Charts are those that the delivery uses, dependencies included, whether
	// or not they could be rendered.
	Charts []Chart
	// AskedAPIs lists what the charts look up in .Capabilities.APIVersions, such
	// as "monitoring.coreos.com/v1". What they print may depend on it.
	AskedAPIs []string
	// Gaps are the reasons why Objects may be incomplete.
	Gaps []Gap
	// LeftOut lists the Namespaces that its files declare, and that a gap or a failure may keep out of Objects.
	LeftOut []ID
	// Caveats are what could not be checked although Objects is complete.
	Caveats []Gap
	// Failures are what the controller will stumble over.
	Failures []Failure
	// Inputs lists the files and directories of the repository that Objects
	// were rendered from.
	Inputs []string
	// Doubts are the guesses that the delivery itself rests on: that its root
	// is applied, or that its source is this checkout. Its objects and the
	// deliveries among them inherit these.
	Doubts []Doubt
	// ValueDoubts say why the cluster may get other values than a Root's objects have.
	ValueDoubts []Doubt
	// JoinedByGuess is true of a Root if nothing proves that it is applied to
	// the same cluster as the other roots there.
	JoinedByGuess bool

	// The field that matches Kind is set.
	App     *ApplicationSpec
	Flux    *KustomizationSpec
	Release *Release
	Bundle  *BundleSpec
}

// String returns the form that messages use: "HelmRelease shop/cart".
func (d *Delivery) String() string {
	switch {
	case d.Kind == Root:
		return "root " + d.Name
	case d.Kind == Bundle:
		return "bundle " + d.Name
	case d.Kind == Application || d.Kind == ApplicationSet || d.Namespace == "":
		return string(d.Kind) + " " + d.Name
	}
	return string(d.Kind) + " " + d.Namespace + "/" + d.Name
}

// ID identifies the delivery within its home cluster, across revisions.
func (d *Delivery) ID() ID {
	if d.Spec != nil {
		return d.Spec.ID
	}
	return ID{GroupKind{Kind: string(d.Kind)}, "", d.Name}
}

// Complete reports whether Objects is all that the delivery applies.
func (d *Delivery) Complete() bool { return len(d.Gaps) == 0 && len(d.Failures) == 0 }

// FailureBeyond returns a failure that d has and its version in another revision
// lacks. Either delivery may be nil, and then there is none.
func (d *Delivery) FailureBeyond(other *Delivery) (Failure, bool) {
	if d == nil || other == nil {
		return Failure{}, false
	}
	for _, failure := range d.Failures {
		isShared := slices.ContainsFunc(other.Failures, func(f Failure) bool { return f.Key == failure.Key })
		if !isShared {
			return failure, true
		}
	}
	return Failure{}, false
}

// FailsBeyond reports whether FailureBeyond finds a failure.
func (d *Delivery) FailsBeyond(other *Delivery) bool {
	_, found := d.FailureBeyond(other)
	return found
}

// AppliedByHand reports whether a root, and no controller, applies Spec.
func (d *Delivery) AppliedByHand() bool { return d.Parent != nil && d.Parent.Kind == Root }

// Reconciled returns what a Kustomization or HelmRelease has in common with the
// other, or nil for any other delivery.
func (d *Delivery) Reconciled() *Reconciled {
	switch {
	case d.Flux != nil:
		return &d.Flux.Reconciled
	case d.Release != nil:
		return &d.Release.Spec.Reconciled
	}
	return nil
}

// Via lists the deliveries that lead to d, outermost first.
func (d *Delivery) Via() string {
	var chain []string
	for ; d != nil; d = d.Parent {
		if d.Kind != Root || len(chain) == 0 {
			chain = append(chain, d.String())
		}
	}
	slices.Reverse(chain)
	return strings.Join(chain, " > ")
}
