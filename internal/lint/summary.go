package lint

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

func summarize(r *Report, clusters []*cluster.Cluster) Summary {
	sum := Summary{Unverified: len(r.Unverified), Unreached: len(r.Unreached), Old: len(r.Old), Fixed: len(r.Fixed), Clusters: len(clusters)}
	bySeverity := map[model.Severity]*int{model.Error: &sum.Errors, model.Warning: &sum.Warnings, model.Note: &sum.Notes}
	for _, f := range r.Findings {
		*bySeverity[f.Severity]++
	}
	for _, u := range r.Unverified {
		if u.New {
			sum.NewUnverified++
		}
	}
	byKind := map[model.DeliveryKind]*int{
		model.Application: &sum.Deliveries.Application, model.ApplicationSet: &sum.Deliveries.ApplicationSet,
		model.Kustomization: &sum.Deliveries.Kustomization, model.HelmRelease: &sum.Deliveries.HelmRelease, model.Bundle: &sum.Deliveries.Bundle,
	}
	for _, c := range clusters {
		for _, o := range c.Objects {
			if !o.Implied {
				sum.Objects++
			}
		}
		for _, d := range c.Deliveries {
			// The Kustomization that bootstrapping is presumed to make is not the repository's.
			isPresumed := d.Kind == model.Kustomization && d.Spec.Implied
			if count := byKind[d.Kind]; count != nil && !isPresumed {
				*count++
			}
		}
	}
	return sum
}
