package argocd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/synclint/synclint/internal/model"
)

// checkDestination records what keeps the objects from their destination.
func (a *application) checkDestination() {
	to := a.spec.Destination
	at := a.object.At("spec", "destination")
	if to.Name != "" && to.Server != "" && !model.IsUnknown(to.Name+to.Server) { // util/argo/argo.go
		a.Fail(at.At("name"), "keep one of them", "its destination has both a name and a server")
	}
	i := slices.IndexFunc(a.Objects, func(o *model.Object) bool { return o.Scope == model.Namespaced && o.Namespace == to.Namespace })
	mark := a.Mark()
	switch {
	case model.IsUnknown(to.Namespace) || a.object.Presumed:
	case to.Namespace == "" && i >= 0: // controller/state.go
		a.Fail(at.At("namespace"), "set spec.destination.namespace", "%s has no namespace, and the destination names none", a.Objects[i].ID)
		a.Doubt(mark, "the object gets its namespace by other means")
	case to.Namespace != "" && (i >= 0 || a.spec.SyncPolicy.CreatesNamespace()) && len(validation.IsDNS1123Label(to.Namespace)) > 0:
		a.Fail(at.At("namespace"), "use lower-case letters, digits and hyphens, and define every parameter", "%q is no valid name for a namespace", to.Namespace)
		if !strings.Contains(to.Namespace, "<no value>") {
			a.Doubt(mark, "the name is a placeholder that something outside fills in")
		}
	}
}

// isNameValid reports whether the API server accepts a generated Application,
// and records why not.
func (s *set) isNameValid(app *model.Object) bool {
	if app.Presumed || model.IsUnknown(app.Name) || len(validation.IsDNS1123Subdomain(app.Name)) == 0 {
		return true
	}
	s.Fail(s.doc.At("template", "metadata", "name"), "use a normalized parameter, and define every parameter", "%q is no valid name for an Application", app.Name)
	return false
}
