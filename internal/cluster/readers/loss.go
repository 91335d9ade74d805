package readers

import (
	"slices"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/pods"
)

// Loses says what a subject loses when a key that had the value before is
// changed or removed. It returns "" if the key did nothing, if it still works,
// or if another stands in for it.
func (r *Row) Loses(c *cluster.Cluster, s cluster.Subject, key cluster.Key, before string) string {
	now, present := s.Lookup(key)
	switch {
	case present && (r.Works(now.Text) || slices.Contains(r.Off, before)):
		return ""
	case slices.Contains(r.Off, before):
		if r.inherited(c, s) {
			return "the opt-out from " + r.Gives
		}
		return ""
	case before == r.Neutral && before != "":
		return ""
	case !r.Works(before) || r.switchedOn(s) || r.inherited(c, s):
		return ""
	case s.AsNamespace != nil && r.movedToPods(c, s.Name):
		return ""
	case r.Reader == istio && !present && meshOf(c).byDefault:
		return ""
	}
	return r.Gives
}

// equivalents calls test with each key of a subject that gives what r gives,
// and reports whether it was ever true.
func (r *Row) equivalents(s cluster.Subject, test func(row *Row, value string) bool) bool {
	return slices.ContainsFunc(knownKeys(s.Metadata), func(key cluster.Key) bool {
		row := Of(s.Kind, key)
		return row != nil && row.Gives == r.Gives && test(row, s.Entry(key).Text)
	})
}

func (r *Row) switchedOn(s cluster.Subject) bool {
	return r.equivalents(s, func(row *Row, value string) bool { return row.Key != istioInjectAnnotation && row.Works(value) })
}

func (r *Row) optsOut(s cluster.Subject) bool {
	return r.equivalents(s, func(row *Row, value string) bool { return slices.Contains(row.Off, value) })
}

// inherited reports whether pods get what r gives from their namespace.
func (r *Row) inherited(c *cluster.Cluster, s cluster.Subject) bool {
	return s.AsPod != nil && !r.optsOut(s) && r.switchedOn(c.Namespace(s.Namespace).Subject())
}

// movedToPods reports whether every pod of a namespace now decides for itself.
func (r *Row) movedToPods(c *cluster.Cluster, namespace string) bool {
	all := pods.In(c, namespace)
	return len(all) > 0 && !slices.ContainsFunc(all, func(p *cluster.Pod) bool {
		return !r.switchedOn(p.Subject()) && !r.optsOut(p.Subject())
	})
}
