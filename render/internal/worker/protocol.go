// Package worker runs renderers in pooled copies of this program, and runs each
// distinct task once. A template can loop for ever and a YAML alias can
// overflow the stack; neither can be stopped within a process.
//
// A worker reads no file itself. It asks its parent, and the questions and
// answers are the inputs under which its result is cached.
package worker

import (
	"crypto/sha256"
	"sync"

	"github.com/synclint/synclint/internal/model"
)

// A Task is work for a handler.
type Task struct {
	Kind string
	Body []byte // JSON
	// Variant tells tasks apart in the cache, and is not sent.
	Variant []byte
	// Sensitive keeps the result off the disk. It is for a task that is given
	// values out of a Secret, which may come from outside the repository.
	Sensitive bool
	// Private says that the result may hold a Secret in a form that the cache
	// would not recognise.
	Private bool
}

// An Op is a kind of question.
type Op uint8

// The questions that a worker can ask.
const (
	Path      Op = iota // what is at this path?
	API                 // does the cluster serve this API?
	APIs                // which APIs do the cluster's CRDs define?
	URL                 // what is the cached content of this URL?
	Chart               // what are the templates and values of the chart with this digest?
	ChartFile           // what is in this other file of a chart?
	ChartGlob           // which other files of a chart match this pattern?
)

// A Query is a question to the parent.
type Query struct {
	Op   Op
	Name string
}

// An Answer is the parent's reply.
type Answer struct {
	Found bool
	// Path is where a Path query leads once links are followed.
	Path  string
	IsDir bool
	Names []string // in a directory, or that were asked for
	Data  []byte
	Files []File // of a chart
	// Digest identifies Data. The host may leave it zero if Data is nil.
	Digest [sha256.Size]byte
}

// A File is a file of a chart.
type File struct {
	Name string
	Data []byte
}

// A Host answers a worker's questions. It is also asked when a cached result is
// checked, so what it records about them holds either way.
type Host func(Query) Answer

// A Result is what a task produced. Results are shared, so it must not be changed.
type Result struct {
	Docs []Doc
	// CRDFiles hold further documents, which the parent reads itself.
	CRDFiles []NamedFile
	Problem  *Problem
	Caveats  []Caveat
	// Derived lists what templates made of the values that came from Secrets.
	Derived []string

	// interrupted is true if the parent, not the task, made the result, as on a
	// timeout. Another run may fare better, so it is not kept on disk.
	interrupted bool

	once    sync.Once
	objects []parsed
}

// A Caveat is a check that was left out.
type Caveat struct{ Reason, Remedy string }

// A Doc is one rendered document, and the template that printed it, if any.
type Doc struct {
	Source string
	Data   []byte
}

// A NamedFile is a file of one of the charts in a task.
type NamedFile struct {
	// Source is as in a Doc, Chart is the task's ID of the chart, and Name is the
	// file's path in that.
	Source, Chart, Name string
}

// A Problem is why a task produced nothing.
type Problem struct {
	Kind    model.FailureKind
	Message string
	// Key, if set, stands for Message in a fingerprint. It may quote a Secret, so
	// it must not be shown.
	Key string
	// Source and Line name the template or file at fault, if that is known.
	Source string
	Line   int
	// Value is the path of the chart's value at fault, and PostRenderer the
	// number, from 1, of the post-renderer.
	Value        []string
	PostRenderer int
	// Remedy is set if the problem is ours and not the repository's.
	Remedy string
	// Placeholder is the unknown value that may be its cause. How to make that
	// known is then the better remedy, which only the main process can tell.
	Placeholder string
	// Certain is true if nothing unknown can be its cause.
	Certain bool
}

// Failed returns the result of a task that the real program would fail too.
func Failed(err error) *Result { return &Result{Problem: &Problem{Message: err.Error()}} }

type parsed struct {
	object *model.Object
	err    error
}

// Object returns a fresh object for the i-th document, which must be JSON.
func (r *Result) Object(i int) (*model.Object, error) {
	r.once.Do(func() {
		r.objects = make([]parsed, len(r.Docs))
		for i, doc := range r.Docs {
			r.objects[i].object, r.objects[i].err = model.ParseObject(doc.Data)
		}
	})
	o := *r.objects[i].object
	return &o, r.objects[i].err
}

// A reply is a message from a worker: a question, or the end of its task.
type reply struct {
	Query  *Query
	Result *Result
}
