package lint

import "github.com/synclint/synclint/internal/model"

// A deliveryFault is a finding about a delivery itself, whatever the delivery is called.
type deliveryFault struct{ rule, key, file, cluster string }

// removedFaults holds the severity of each fault of the deliveries that a change removes.
type removedFaults map[deliveryFault]model.Severity

func faultsOfRemoved(base judgement, before predecessors) removedFaults {
	faults := removedFaults{}
	for head, former := range before {
		for _, f := range base.instances {
			if f.Cluster == former.Name && f.isAboutDelivery() && head.Delivery(f.Subject) == nil {
				faults[deliveryFault{f.Rule, f.Key, f.site.File, f.Cluster}] = f.Severity
			}
		}
	}
	return faults
}

// carriedOverTo reports whether a new delivery has the fault of one that is removed, in the
// same file. The change then only renames it. cluster is the cluster's name in the base.
func (faults removedFaults) carriedOverTo(f instance, cluster string) bool {
	if !f.isAboutDelivery() || f.formerly != nil || f.Key == "" {
		return false
	}
	return faults[deliveryFault{f.Rule, f.Key, f.site.File, cluster}] >= f.Severity
}

func (f instance) isAboutDelivery() bool { return f.Via != nil && f.Via.ID() == f.Subject }
