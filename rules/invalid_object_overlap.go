package rules

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/validation"
	"github.com/synclint/synclint/internal/model"
)

// reportedByAnotherRule reports whether a more specific rule covers a problem.
func reportedByAnotherRule(c *cluster.Cluster, o *model.Object, problem apiserver.Problem) bool {
	return isMetadataFault(c, o, problem) || isMisplacedCreateNamespace(o, problem) ||
		isLostMetadata(o, problem) || isRenderFailure(c, o, problem)
}

// isMetadataFault reports whether invalid-metadata covers a problem: in the
// object's own labels or annotations, or in a key that it faults elsewhere in
// the same delivery, as when a selector repeats a pod's label.
func isMetadataFault(c *cluster.Cluster, o *model.Object, problem apiserver.Problem) bool {
	path := problem.Path
	isBlock := func(name string) bool {
		return name == "labels" || name == "annotations" || name == "matchLabels" || name == "selector"
	}
	if problem.Kind == fault.UnknownField || problem.Kind == fault.Missing || !slices.ContainsFunc(path, isBlock) {
		return false
	}
	if path.HasPrefix("metadata") {
		return true
	}
	last := path[len(path)-1]
	return slices.ContainsFunc(validation.Faults(c), func(f validation.Fault) bool {
		if f.Defect == validation.NotAMap {
			return f.Subject.Object == o && string(f.Key.Section) == last
		}
		return f.Subject.Delivery() == o.Delivery && f.Key.Name == last && f.Defect != validation.NullValue
	})
}

func isMisplacedCreateNamespace(o *model.Object, problem apiserver.Problem) bool {
	path := problem.Path
	return o.GroupKind == model.HelmReleaseKind &&
		(path.HasPrefix("spec", "createNamespace") || path.HasPrefix("spec", "upgrade", "createNamespace"))
}

// isLostMetadata reports whether namespace-metadata-ignored or olm-label-dropped
// covers a dropped field, which was meant to set labels.
func isLostMetadata(o *model.Object, problem apiserver.Problem) bool {
	if problem.Outcome != fault.Dropped {
		return false
	}
	if o.Group == model.CSVKind.Group {
		return problem.Path.HasPrefix("spec", "config", "labels")
	}
	strays := []string{"spec.managedNamespaceMetadata", "spec.syncPolicy.createNamespaceMetadata", "spec.syncPolicy.automated.managedNamespaceMetadata"}
	return o.Group == model.ApplicationKind.Group && slices.Contains(strays, strings.TrimPrefix(problem.Path.String(), "spec.template."))
}

// isRenderFailure reports whether render-error covers a problem, because the
// object's delivery, or the delivery that the object declares, fails at it.
func isRenderFailure(c *cluster.Cluster, o *model.Object, problem apiserver.Problem) bool {
	failures := o.Delivery.Failures
	ofEncryption := problem.Kind == fault.Ciphertext || problem.Path.HasPrefix("sops")
	if ofEncryption && o.Delivery.Flux != nil && len(failures) > 0 {
		return true
	}
	for _, d := range failedDeliveries(c)[o] {
		// A controller reads its spec whole, so what it lacks has no one line.
		if problem.Kind == fault.BrokenRule {
			return true
		}
		failures = slices.Concat(failures, d.Failures)
	}
	return slices.ContainsFunc(failures, func(failure model.Failure) bool {
		if failure.At == nil {
			return false
		}
		if ref, ok := failure.At.(model.Ref); ok && ref.Object == o {
			// A misspelt key within the field that fails is the better line to edit.
			within := len(ref.Path) > 0 && problem.Path.HasPrefix(ref.Path...) && problem.Kind != fault.UnknownField
			return within || slices.Equal(ref.Path, problem.Path)
		}
		here := o.At(problem.Path...).Locate()
		there := failure.At.Locate()
		return here.Line > 0 && here.Position == there.Position
	})
}

// failedDeliveries lists the deliveries that fail, in whichever cluster, by the
// object that declares them.
var failedDeliveries = cluster.Derive(func(c *cluster.Cluster) map[*model.Object][]*model.Delivery {
	failed := map[*model.Object][]*model.Delivery{}
	for _, other := range c.Rendering.Clusters {
		for _, d := range other.Deliveries {
			if d.Spec != nil && len(d.Failures) > 0 {
				failed[d.Spec] = append(failed[d.Spec], d)
			}
		}
	}
	return failed
})
