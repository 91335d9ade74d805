package render

import (
	"cmp"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/argocd"
)

// route works out which cluster each delivery applies to, and reports whether
// that changed for any.
func (w *walk) route() (moved bool) {
	w.learnLocalNames()
	for _, n := range w.order[len(w.roots):] {
		destination := ""
		switch d := &n.delivery; {
		case d.App != nil:
			d.App.Resolved, destination = argocd.Resolve(d.App.Destination, w.cluster(n.home).destinations(), w.env.Placeholders)
		case d.Flux != nil:
			destination = kubeConfigName(d.Namespace, d.Flux.Reconciled)
		case d.Release != nil:
			destination = kubeConfigName(d.Namespace, d.Release.Spec.Reconciled)
		}
		destination = cmp.Or(destination, n.home)
		if w.localNames[destination] {
			destination = ""
		}
		if destination != n.destination && n.moves < maxRenders {
			n.destination = destination
			n.moves++
			moved = true
		}
	}
	return moved
}

// learnLocalNames notes the destinations that are other names for the roots' own
// cluster. An Application that is applied by hand, and that delivers itself to
// its destination, shows that the destination is where it already lives. So does one
// that delivers the other Applications of its root there.
// A cluster that a generator only presumes is the local one if it is sent that one's Secret.
func (w *walk) learnLocalNames() {
	for _, n := range w.order[len(w.roots):] {
		if secret := n.localSecret(); secret != nil && !w.localNames[n.destination] {
			w.localNames[n.destination] = true
			w.localSecrets = append(w.localSecrets, secret)
		}
		if n.home == "" || !n.isArgo() {
			continue
		}
		original := w.nodes[nodeKey{"", n.declared.ID}]
		if original != nil && (n.isOwnCopyOf(original) || n.isSiblingsCopyOf(original)) {
			w.localNames[n.home] = true
		}
	}
}

// localSecret returns a Secret that describes the local cluster, if an Application for a
// presumed cluster applies one that its own generator would select. It may return nil.
func (n *node) localSecret() *model.Object {
	if n.home != "" || !n.declared.Presumed || n.isByHand() {
		return nil
	}
	for _, c := range argocd.Clusters(n.output.Objects) {
		if c.Server == model.InClusterServer && c.IsSelectedBy(n.parent.declared) {
			return c.Secret
		}
	}
	return nil
}

// isOwnCopyOf reports whether an Application has delivered itself as n.
func (n *node) isOwnCopyOf(original *node) bool {
	isDelivered := n.delivery.App != nil && original.destination == n.home && n.descendsFrom(original)
	return isDelivered && sameRoute(original.delivery.App, n.delivery.App)
}

// isSiblingsCopyOf reports whether another Application of the same root has delivered
// the file of original as n.
func (n *node) isSiblingsCopyOf(original *node) bool {
	areSiblings := original.isByHand() && n.parent != original && n.parent.parent == original.parent
	return areSiblings && n.parent.delivery.App != nil && n.declared.At().Locate().File == original.declared.At().Locate().File
}

// sameRoute reports whether two Applications take the same paths to the same destination.
func sameRoute(a, b *model.ApplicationSpec) bool {
	sourcesA, _ := a.ActiveSources()
	sourcesB, _ := b.ActiveSources()
	samePath := func(x, y model.AppSource) bool { return x.Path == y.Path && x.Chart == y.Chart }
	return a.Destination == b.Destination && slices.EqualFunc(sourcesA, sourcesB, samePath)
}

// kubeConfigName names a remote cluster by where its credentials are kept: hubs
// commonly call the Secret alike in each cluster's namespace.
func kubeConfigName(namespace string, spec model.Reconciled) string {
	if spec.KubeConfig == nil {
		return ""
	}
	secret := spec.KubeConfig.SecretRef
	name := namespace + "/" + cmp.Or(secret.Name, spec.KubeConfig.ConfigMapRef.Name)
	isDefaultKey := secret.Key == "" || secret.Key == "value" || secret.Key == "value.yaml"
	if !isDefaultKey {
		name += "#" + secret.Key
	}
	return name
}
