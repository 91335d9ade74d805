package argocd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// The keys by which an Application claims an object (util/argo/resource_tracking.go).
var (
	// TrackingID is the annotation by which Argo CD recognises its objects.
	TrackingID   = cluster.Annotation("argocd.argoproj.io/tracking-id")
	defaultLabel = cluster.Label("app.kubernetes.io/instance")
	chartLabel   = cluster.Label("argocd.argoproj.io/instance")
)

const installationKey = "argocd.argoproj.io/installation-id"

// tracking is how an instance tells which Application owns an object.
type tracking struct {
	// key is the one that the instance goes by: TrackingID or label.
	key cluster.Key
	// label is the instance's label, and setsLabel says whether it writes it.
	label     cluster.Key
	setsLabel bool
	// methodKnown and keyKnown are false where key is only the default.
	methodKnown, keyKnown bool
	installation          string
}

func trackingOf(c *cluster.Cluster, app *model.Delivery) tracking {
	instance, _ := runner(c, app)
	method, methodKnown := instance.Setting("application.resourceTrackingMethod")
	label, labelKnown := instance.Setting("application.instanceLabelKey")
	installation, _ := instance.Setting("installationID")

	t := tracking{key: TrackingID, label: defaultLabel, methodKnown: methodKnown, keyKnown: methodKnown}
	if instance.Chart != nil {
		t.label = chartLabel
	}
	t.label.Name = cmp.Or(label.Value, t.label.Name)

	labelIsDefault := !Version(app).AtLeast(3, 0)
	byLabel := method.Value == "label" || (method.Value == "" && labelIsDefault)
	t.setsLabel = byLabel || method.Value == "annotation+label"
	if byLabel {
		t.key = t.label
		t.keyKnown = methodKnown && labelKnown
	}
	if Version(app).AtLeast(2, 13) {
		t.installation = installation.Value
	}
	return t
}

// Track gives an object the keys by which Argo CD recognises it as an Application's.
func Track(c *cluster.Cluster, app *model.Delivery, s cluster.Subject) {
	t := trackingOf(c, app)
	if !t.methodKnown {
		gap := model.Gap{Reason: "Argo CD may set it, depending on its tracking method", Remedy: "set argocd.trackingMethod in the configuration"}
		for _, key := range []cluster.Key{t.label, TrackingID} {
			if !s.Has(key) {
				s.Leave(key, gap)
			}
		}
		return
	}
	name := instanceName(c, app)
	if t.setsLabel {
		s.Set(t.label, cluster.AddedBy(app.String(), name))
	}
	if t.key == TrackingID {
		id := fmt.Sprintf("%s:%s/%s:%s/%s", name, s.Kind.Group, s.Kind.Kind, cmp.Or(s.Namespace, app.Target), s.Name)
		s.Set(TrackingID, cluster.AddedBy(app.String(), id))
	}
}

// decides says whether a key is the one that the instance goes by.
func (t tracking) decides(key cluster.Key) model.Verdict {
	switch {
	case key == t.key && t.methodKnown:
		return model.Holds
	case key == t.key, !t.methodKnown && key == TrackingID:
		return model.Unknown
	case !t.keyKnown && (key == defaultLabel || key == chartLabel):
		return model.Unknown
	}
	return model.Fails
}

// instanceName returns the name by which tracking metadata refers to an Application.
func instanceName(c *cluster.Cluster, app *model.Delivery) string {
	if instance, _ := runner(c, app); app.Namespace != "" && app.Namespace != instance.Namespace {
		return app.Namespace + "_" + app.Name
	}
	return app.Name
}

// claimant returns the instance name that a key gives a namespace to. A
// tracking-id counts only on the object that it names.
func claimant(key cluster.Key, value, namespace string) string {
	if key != TrackingID {
		return value
	}
	parts := strings.SplitN(value, ":", 3)
	if len(parts) != 3 || parts[1] != "/Namespace" || !strings.HasSuffix(parts[2], "/"+namespace) {
		return ""
	}
	return parts[0]
}
