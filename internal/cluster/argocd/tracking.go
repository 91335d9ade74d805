package argocd

import (
	"cmp"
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
	key cluster.Key
	// methodKnown and keyKnown are false where key is only the default.
	methodKnown, keyKnown bool
	installation          string
}

func trackingOf(c *cluster.Cluster, app *model.Delivery) tracking {
	instance, _ := runner(c, app)
	method, methodKnown := instance.Setting("application.resourceTrackingMethod")
	label, labelKnown := instance.Setting("application.instanceLabelKey")
	installation, _ := instance.Setting("installationID")

	t := tracking{key: TrackingID, methodKnown: methodKnown, keyKnown: methodKnown}
	if method.Value == "label" || method.Value == "" && !Version(app).AtLeast(3, 0) {
		t.key, t.keyKnown = defaultLabel, methodKnown && labelKnown
		if instance.Chart != nil {
			t.key = chartLabel
		}
		t.key.Name = cmp.Or(label.Value, t.key.Name)
	}
	if Version(app).AtLeast(2, 13) {
		t.installation = installation.Value
	}
	return t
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
