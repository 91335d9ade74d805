package model

// A GapKind says what sort of thing a Gap leaves unknown, where code has to
// tell the sorts apart.
type GapKind uint8

// The kinds of gap.
const (
	OtherGap GapKind = iota
	// NotFetched is the gap of a remote source that is not in the cache.
	NotFetched
	// NotPublished is the gap of a chart, version or tag that its registry
	// says it does not have.
	NotPublished
	// Outside is the gap of something that ordinarily lives outside Git or
	// beyond synclint's checks, such as a Secret made by hand. It fails no
	// strict run.
	Outside
	// UnreadObject is the gap of one object whose kind is not known. The
	// objects beside it are known in full.
	UnreadObject
)

// A Gap is something that the repository does not reveal.
type Gap struct {
	Kind GapKind
	// Source describes the remote source of a NotFetched or NotPublished gap.
	Source string

	At     Place
	Reason string // a clause: "chart podinfo 6.1.0 is not in the cache"
	// Remedy says how to close the gap. Reports group by it, so it names no
	// particular object.
	Remedy string
}
