package change

import (
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/cluster/flux"
	"github.com/synclint/synclint/internal/model"
)

// An Escalation is a delivery that impersonated an account in the base, and that
// its controller applies with its own rights in the head.
type Escalation struct {
	// Delivery is the head's.
	Delivery *model.Delivery
	// Account is the one that the delivery itself named. It is empty if a setting
	// of the controller made it impersonate.
	Account string
}

// Escalations lists the deliveries that the change stops from impersonating.
func (x *Diff) Escalations() []Escalation {
	var escalations []Escalation
	for _, d := range x.head.Deliveries {
		prior := x.base.Delivery(d.ID())
		if prior == nil {
			continue
		}
		if d.App != nil {
			// Without an instance, the setting has become unknown and not false.
			if d.App.Instance != nil && argocd.Impersonates(x.base, prior) && !argocd.Impersonates(x.head, d) {
				escalations = append(escalations, Escalation{Delivery: d})
			}
			continue
		}
		account, did := flux.Account(prior)
		_, does := flux.Account(d)
		if !did || does {
			continue
		}
		escalation := Escalation{Delivery: d}
		if prior.Reconciled().ServiceAccountName != "" {
			escalation.Account = account.String()
		}
		escalations = append(escalations, escalation)
	}
	return escalations
}
