// Package readers knows which programs read which labels and annotations: where
// each key must stand, which values work, and what shows that it is needed.
package readers

import (
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Row describes one key and the program that reads it.
type Row struct {
	Reader string
	// Key is zero for a reader whose keys its own resources choose. With Prefix
	// set, it begins a family of keys.
	Key    cluster.Key
	Prefix bool
	On     Places
	// Values are those that work, the usual one first; with none, any does.
	// Off are those that opt out. Any other value does nothing.
	Values, Off []string
	// Neutral is a value that works and brings nothing, so that it cannot be lost.
	Neutral string
	// Gives names what the key brings. Rows that give the same can replace each other.
	Gives string

	// Rejects says what is wrong with a value that the reader refuses, and with
	// what result, or returns "".
	Rejects func(value string) string
	// Idle says why a well-placed key with a working value does nothing, and
	// what to do about it, or returns "".
	Idle func(c *cluster.Cluster, s cluster.Subject) (why, help string)
	// Exempt is true of objects that carry the key for another purpose.
	Exempt func(s cluster.Subject) bool
	// Evidence finds what in the cluster needs the key.
	Evidence func(c *cluster.Cluster) []cluster.Demand
}

// Places is a set of kinds of object.
type Places uint8

// The places where keys are read.
const (
	Namespaces Places = 1 << iota
	Pods
	ServiceAccounts
)

func placeOf(kind model.GroupKind) Places {
	switch kind {
	case model.NamespaceKind:
		return Namespaces
	case cluster.PodKind:
		return Pods
	case model.ServiceAccountKind:
		return ServiceAccounts
	}
	return 0
}

func (p Places) String() string {
	var names []string
	for i, name := range []string{"namespaces", "pods", "ServiceAccounts"} {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

var rows = sync.OnceValue(table)

// named returns the rows for a key's name, in either section.
func named(name string) []*Row {
	var found []*Row
	all := rows()
	for i := range all {
		r := &all[i]
		inFamily := r.Prefix && strings.HasPrefix(name, r.Key.Name)
		if name != "" && (r.Key.Name == name || inFamily) {
			found = append(found, r)
		}
	}
	return found
}

// Of returns the row that reads a key on objects of a kind, or nil.
func Of(kind model.GroupKind, key cluster.Key) *Row {
	for _, r := range named(key.Name) {
		if r.Key.Section == key.Section && r.On&placeOf(kind) != 0 {
			return r
		}
	}
	return nil
}

func isKnown(name string) bool {
	return len(named(name)) > 0 || strings.HasPrefix(name, PodSecurityPrefix)
}

func hasKnownKey(meta model.Meta) bool {
	for _, section := range model.Sections {
		for name := range meta.Section(section) {
			if isKnown(name) {
				return true
			}
		}
	}
	return false
}

// knownKeys is Metadata.Keys for the few that the table names.
func knownKeys(m *cluster.Metadata) []cluster.Key {
	var keys []cluster.Key
	for _, section := range model.Sections {
		start := len(keys)
		for name := range m.Section(section) {
			if isKnown(name) {
				keys = append(keys, cluster.Key{Section: section, Name: name})
			}
		}
		slices.SortFunc(keys[start:], func(a, b cluster.Key) int { return strings.Compare(a.Name, b.Name) })
	}
	return keys
}

// Works reports whether a value switches on what the row gives.
func (r *Row) Works(value string) bool {
	if model.IsUnknown(value) {
		return true
	}
	return !slices.Contains(r.Off, value) && (len(r.Values) == 0 || slices.Contains(r.Values, value)) &&
		(r.Rejects == nil || r.Rejects(value) == "")
}

// Demands returns what the readers need, on the evidence in the cluster.
func Demands(c *cluster.Cluster) []cluster.Demand {
	var demands []cluster.Demand
	for _, r := range rows() {
		if r.Evidence == nil {
			continue
		}
		for _, d := range r.Evidence(c) {
			d.By = r.Reader
			demands = append(demands, d)
		}
	}
	return demands
}

// delivered lists the objects of a kind that Git applies.
func delivered(c *cluster.Cluster, group, kind string) []*model.Object {
	all := c.OfKind(model.GroupKind{Group: group, Kind: kind})
	return slices.DeleteFunc(slices.Clone(all), func(o *model.Object) bool { return o.Delivery == nil })
}

// demandOfNamespace checks the namespace of an object. One without a namespace
// goes wherever the person who applies it decides.
func demandOfNamespace(c *cluster.Cluster, o *model.Object, alternatives [][]cluster.Want, source cluster.Source) []cluster.Demand {
	if o.Namespace == "" {
		return nil
	}
	return c.DemandAny(c.Namespace(o.Namespace).Subject(), alternatives, source)
}
