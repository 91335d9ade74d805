package model

// A Chart is one use of a Helm chart.
type Chart struct {
	Name, Version string
	// VersionAt is the line that chooses the version: a field of the release or of
	// its source, an entry among a chart's dependencies, or a local Chart.yaml.
	VersionAt          Place
	Release, Namespace string
	// Values holds what the repository passes to the chart, merged, as a
	// document of its own. It is never nil.
	Values *Object
	// Rendered is false if the chart was unavailable.
	Rendered bool
	// Patched is true if it was unavailable and a kustomization changes the
	// settings that it makes, so that Values do not tell them.
	Patched bool
	// Keys is nil if the chart was unavailable.
	Keys ChartKeys
}

// FieldDoubts returns a doubt if a chart may print a field of one of the delivery's
// objects differently in the cluster.
func (d *Delivery) FieldDoubts(o *Object, field Path) []Doubt {
	if d == nil {
		return nil
	}
	for _, chart := range d.Charts {
		if chart.Keys == nil {
			continue
		}
		if doubts := chart.Keys.FieldDoubts(o, field); len(doubts) > 0 {
			return doubts
		}
	}
	return nil
}

// ChartKeys says what a chart makes of the keys in Chart.Values. It does its
// work when it is asked.
type ChartKeys interface {
	// Digest identifies the chart's templates, defaults and schema, and its dependencies'.
	Digest() string
	// Use says how the chart reads a key, going by its text.
	Use(key Path) KeyUse
	// Matters renders the release without a key, and reports whether that changes
	// its objects. It is Unknown if the release cannot be rendered in full.
	Matters(key Path) Verdict
	// Declared lists the keys that the chart's values.yaml has in the map at a path.
	Declared(parent Path) []string
	// Written returns the position of a key, if a file of the repository sets it.
	Written(key Path) (Site, bool)
	// HoldsAnchor reports whether the value of the key at a position defines a YAML anchor.
	HoldsAnchor(key Position) bool
	// FieldDoubts returns a doubt if a field of o holds what lookup finds, or is as
	// it is only under the version of Helm that has been assumed.
	FieldDoubts(o *Object, field Path) []Doubt
}

// A KeyUse says how a chart reads a key of its values.
type KeyUse uint8

// The uses.
const (
	// KeyUnknown is a key that the chart's values.yaml and schema lack, and that no template names.
	KeyUnknown KeyUse = iota
	// KeySelected is a key that the chart knows. If it holds a map, templates name
	// each key that they read there.
	KeySelected
	// KeyTakenWhole is a key whose value is printed, ranged over or handed on, so
	// that any key beneath it may have an effect.
	KeyTakenWhole
)
