package model

import "regexp"

// A FailureKind says what sort of fault a Failure is, where code has to tell
// the sorts apart.
type FailureKind uint8

// The kinds of failure.
const (
	OtherFailure FailureKind = iota
	// NoPath is the failure of a delivery whose own path does not exist.
	NoPath
	// NoFile is the failure of a delivery that names a file which does not exist.
	NoFile
	// BadTemplate is the failure of a chart with a template that does not
	// parse, which no values could mend.
	BadTemplate
	// NoVariable is the failure of an object in which Flux finds an undefined variable.
	NoVariable
	// NoSetting is the failure of a delivery that needs an option which its controller lacks.
	NoSetting
	// OwnInput is the failure of a delivery that cannot run without an object which only it applies.
	OwnInput
)

// A Failure is a reason why a controller cannot render or apply a delivery.
type Failure struct {
	Kind FailureKind
	At   Place
	// Cause is a clause that does not name the delivery, so that deliveries
	// which share a broken file share the text.
	Cause string
	// Key enters the fingerprint of the failure's finding. Whoever rewords a
	// Cause passes the released wording to FailureKey, as fingerprints must not change.
	Key  string
	Help string
	// File is the file that a failure of kind NoFile is about, from the top of its source.
	File string
	// Input is the object that a failure of kind OwnInput is about.
	Input *Object
	// Doubts are the guesses that the failure rests on, such as that a URL is
	// a mirror of this repository.
	Doubts []Doubt
}

// NewFailure returns a failure whose Key follows from its cause.
func NewFailure(at Place, cause, help string) Failure {
	return Failure{At: at, Cause: cause, Key: FailureKey(cause), Help: help}
}

// IsCertain reports whether the failure rests on no guess.
func (f Failure) IsCertain() bool { return len(f.Doubts) == 0 }

var lineNumbers = regexp.MustCompile(`(?:line |:)\d+`)

// FailureKey drops the line numbers that libraries put in their errors, so that
// a fingerprint stays the same when lines move.
func FailureKey(cause string) string { return lineNumbers.ReplaceAllString(cause, "") }
