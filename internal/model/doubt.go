package model

import "fmt"

// A Doubt is something that a finding relies on and that the repository does
// not prove. A finding with any doubt is at most a warning.
type Doubt struct {
	// Unless says in which case the finding is wrong. It is a clause that can
	// follow the word "unless", such as "the directory retired is unused".
	Unless string
	// Ground says why that case is likely, or is "". It is too long for a message.
	Ground string
	// Likely is true if that case is more probable than the fault. A finding with
	// such a doubt is a note, unless a change is judged.
	Likely bool
}

// Unless returns a doubt whose clause is formatted as by fmt.Sprintf.
func Unless(format string, args ...any) Doubt { return Doubt{Unless: fmt.Sprintf(format, args...)} }

// UnlessLikely is Unless for a case that is more probable than the fault.
func UnlessLikely(format string, args ...any) Doubt {
	return Doubt{Unless: fmt.Sprintf(format, args...), Likely: true}
}

// InheritedDoubts returns the doubts of d and of the deliveries that lead to
// it, outermost first. They hold for everything that d applies.
func (d *Delivery) InheritedDoubts() []Doubt {
	if d == nil {
		return nil
	}
	doubts := append(d.Parent.InheritedDoubts(), d.Doubts...)
	if d.Spec != nil && d.Spec.Presumed {
		doubts = append(doubts, Unless("Argo CD knows no cluster that the generator selects"))
	}
	return doubts
}

// Top returns the root or bundle that d descends from, which may be d itself.
func (d *Delivery) Top() *Delivery {
	for d.Parent != nil {
		d = d.Parent
	}
	return d
}

// OlderThanChange returns the doubt that a fault is new, for a delivery that the base could not render.
func OlderThanChange(d *Delivery, why string) Doubt {
	return Unless("it is older than the change: in the base, %s was not rendered (%s)", d, why)
}
