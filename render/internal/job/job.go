// Package job is what the renderers share while they render one delivery: the
// services that they use, what they may ask about the cluster, and the output
// that they fill in.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
	"github.com/synclint/synclint/render/internal/worker"
)

// An Env serves the rendering of one revision.
type Env struct {
	Checkout
	Pool  *worker.Pool
	Cache *source.Cache // may be nil
	// Unfetched holds why sources could not be fetched.
	Unfetched    map[source.Ref]error
	Files        *origin.Files
	Placeholders *model.Placeholders
	Secrets      *model.Secrets
	// Shared keeps what is worked out from files, for all revisions.
	Shared *sync.Map
}

// Memo returns what compute returned for the first call with an equal key. Each
// caller has a key type of its own.
func Memo[K comparable, V any](env *Env, key K, compute func() V) V {
	load, ok := env.Shared.Load(key)
	if !ok {
		load, _ = env.Shared.LoadOrStore(key, sync.OnceValue(compute))
	}
	return load.(func() V)()
}

// A Job is the rendering of one delivery. It is used by one goroutine.
type Job struct {
	*Env
	Context context.Context
	// At is the place to blame when nothing closer is known.
	At model.Place
	Output
}

// Output is what a delivery comes to.
type Output struct {
	Objects  []*model.Object
	Charts   []model.Chart
	Gaps     []model.Gap
	Caveats  []model.Gap
	Failures []model.Failure
	// Doubts are the guesses that all of the output rests on.
	Doubts []model.Doubt
	// LeftOut lists the Namespaces in files that could not be built.
	LeftOut []model.ID
	// AsWritten is true if a build failed, so that Objects are those of its files, without its patches.
	AsWritten bool
	Inputs    []string
	// Remote lists the remote sources that were asked for, and Missing those of
	// them that are not in the cache.
	Remote, Missing []source.Ref
	// Claims are the paths asked of this repository and of those that may mirror it.
	Claims []Claim
}

// A Mark is a point in a job's progress.
type Mark struct{ gaps, failures int }

// Mark notes the job's progress.
func (j *Job) Mark() Mark { return Mark{len(j.Gaps), len(j.Failures)} }

// CompleteSince reports whether nothing failed or was left out after m.
func (j *Job) CompleteSince(m Mark) bool { return j.Mark() == m }

// Complete reports whether nothing was left out so far.
func (j *Job) Complete() bool { return len(j.Gaps) == 0 }

// FailedSince reports whether something failed after m.
func (j *Job) FailedSince(m Mark) bool { return len(j.Failures) > m.failures }

// Fail records that the controller will fail.
func (j *Job) Fail(at model.Place, help, format string, args ...any) {
	j.Failures = append(j.Failures, model.NewFailure(origin.First(at, j.At), clip(fmt.Sprintf(format, args...)), help))
	for i, arg := range args {
		if fault, ok := arg.(*yamldoc.Error); ok {
			unmasked := slices.Clone(args)
			unmasked[i] = fault.Unmasked()
			j.KeyBy(fmt.Sprintf(format, unmasked...))
		}
	}
}

// KeyBy makes the fingerprint of the latest failure from another text than its
// cause. The text is never shown, so it may quote a Secret.
func (j *Job) KeyBy(text string) {
	j.Failures[len(j.Failures)-1].Key = model.FailureKey(clip(text))
}

// Doubt records that the failures after m rest on a guess. unless says in which
// case they do not happen, as model.Doubt's field does.
func (j *Job) Doubt(m Mark, unless string) {
	for i := m.failures; i < len(j.Failures); i++ {
		j.Failures[i].Doubts = append(j.Failures[i].Doubts, model.Doubt{Unless: unless})
	}
}

// Excuse turns the failures after m into gaps, since something unknown may be
// their cause.
func (j *Job) Excuse(m Mark, because, remedy string) {
	for _, f := range j.Failures[m.failures:] {
		j.Gap(f.At, remedy, "%s, rendering fails: %s", because, f.Cause)
	}
	j.Failures = j.Failures[:m.failures]
}

// Forget drops the failures after m, which a gap explains.
func (j *Job) Forget(m Mark) { j.Failures = j.Failures[:m.failures] }

// Gap records that the output may be incomplete.
func (j *Job) Gap(at model.Place, remedy, format string, args ...any) {
	j.Gaps = append(j.Gaps, model.Gap{At: origin.First(at, j.At), Reason: clip(fmt.Sprintf(format, args...)), Remedy: remedy})
}

// Caveat records that a check was left out, though the output is complete.
func (j *Job) Caveat(at model.Place, remedy, format string, args ...any) {
	j.Caveats = append(j.Caveats, model.Gap{At: origin.First(at, j.At), Reason: clip(fmt.Sprintf(format, args...)), Remedy: remedy})
}

// Unknown records that a string which rendering depends on is unknown, if it is.
func (j *Job) Unknown(at model.Place, what, text string) bool {
	if !model.IsUnknown(text) {
		return false
	}
	why := j.Placeholders.Why(text)
	j.Gap(at, why.Remedy, "%s %s is not known: %s", what, text, why.Reason)
	return true
}

// Problem records what a worker reported.
func (j *Job) Problem(at model.Place, help string, p *worker.Problem) {
	switch {
	case p.Placeholder != "":
		j.Gap(at, j.Placeholders.Why(p.Placeholder).Remedy, "%s", p.Message)
	case p.Remedy != "":
		j.Gap(at, p.Remedy, "%s", p.Message)
	default:
		j.Fail(at, help, "%s", p.Message)
		j.KeyBy(cmp.Or(p.Key, p.Message))
		j.Failures[len(j.Failures)-1].Kind = p.Kind
	}
}

// FileError records why a file could not be found, read or parsed. at is where
// it is named, and what is what it was to be, such as "values file".
func (j *Job) FileError(at model.Place, what, name string, f *tree.File, err error) {
	fault, isFault := errors.AsType[*yamldoc.Error](err)
	unavailable, isUnavailable := errors.AsType[*tree.UnavailableError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		j.Fail(at, "correct the path, or commit what it names", "%s %s does not exist", what, name)
		j.Failures[len(j.Failures)-1].Kind = model.NoFile
		j.Failures[len(j.Failures)-1].File = name
	case isUnavailable:
		j.Gap(at, unavailable.Remedy, "%s", err)
	case errors.Is(err, tree.ErrOutside):
		j.Gap(at, "keep what is rendered within the repository", "%s", err)
	case errors.Is(err, tree.ErrTooLarge):
		j.Gap(at, worker.BeyondLimits, "%s", err)
	case isFault && fault.Limit:
		j.Gap(origin.First(j.Files.Line(f, fault.Line), at), worker.BeyondLimits, "%s: %s", name, fault.Cause)
	case isFault:
		const wording = "%s is not valid: %s"
		j.Fail(origin.First(j.Files.Line(f, fault.Line), at), "correct the YAML", wording, name, fault.Cause)
		j.KeyBy(fmt.Sprintf(wording, name, fault.Unmasked().Cause))
	case errors.Is(err, fs.ErrPermission):
		j.Gap(at, "make the file readable", "%s cannot be read", name)
	default:
		j.Fail(at, "correct the path", "%s", err)
	}
}

// Open returns a file and its content, or records why it cannot.
func (j *Job) Open(t *tree.Tree, at model.Place, what, name string) (*tree.File, []byte, bool) {
	f, err := t.Open(name)
	var data []byte
	if err == nil {
		j.Read(f)
		data, err = f.Read()
	}
	if err != nil {
		j.FileError(at, what, name, f, err)
	}
	return f, data, err == nil
}

// Read notes a file as an input.
func (j *Job) Read(f *tree.File) {
	if f.Source != "" {
		j.Inputs = append(j.Inputs, f.Source)
	}
}

// Run runs a task in a worker.
func (j *Job) Run(task worker.Task, host worker.Host) *worker.Result {
	task.Sensitive = task.Sensitive || j.Secrets.In(task.Body) || j.Secrets.In(task.Variant)
	result := j.Pool.Run(j.Context, task, host)
	for _, text := range result.Derived {
		j.Conceal(text)
	}
	return result
}

// clip makes a library's message one line of bounded length, keeping both
// ends: the first says what was being done, the last what went wrong.
func clip(message string) string {
	const keep = 200
	message = strings.ToValidUTF8(strings.Join(strings.Fields(message), " "), "\uFFFD")
	if utf8.RuneCountInString(message) <= 2*keep {
		return message
	}
	runes := []rune(message)
	return string(runes[:keep]) + " … " + string(runes[len(runes)-keep:])
}
