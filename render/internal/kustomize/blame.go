package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
)

// A cause is one of Kustomize's errors in plain words. at is nil if its line
// was not found.
type cause struct {
	at            model.Place
	message, help string
	// key, if set, stands for message in the fingerprint.
	key string
	// isFrom5 is true of what Kustomize accepted before 5.0.
	isFrom5 bool
}

// An inquiry looks for the cause of one error.
type inquiry struct {
	*trace
	// suspects begins with the stage of the kustomization that the error names.
	suspects []*stage
	// message is Kustomize's error.
	message string
}

// newInquiry suspects the controller's edits, then each kustomization.
func newInquiry(p *plan) inquiry {
	t := newTrace(p)
	suspects := t.edits()
	for _, n := range p.nodes {
		suspects = append(suspects, t.stageOf(n))
	}
	return inquiry{trace: t, suspects: suspects}
}

// objectID matches the kind and the name in Kustomize's "Kind.v1.group/name.namespace".
const objectID = `(\w+|\[noKind\])\.[^/]*/(\S+)\.[^.\s]+`

// A knownError is an error of Kustomize's that can be traced to a line.
type knownError struct {
	pattern *regexp.Regexp
	explain func(q inquiry, match []string) cause
	// holdsWithout is the most that may be missing from a build in which the
	// error is still the repository's fault.
	holdsWithout shortage
}

// knownErrors compiles its patterns when a build first fails.
var knownErrors = sync.OnceValue(func() []knownError {
	known := func(pattern string, explain func(inquiry, []string) cause, holdsWithout shortage) knownError {
		return knownError{regexp.MustCompile(pattern), explain, holdsWithout}
	}
	const generator = `merging from generator .*Kind:"(\w+)".*Name:"([^"]*)".* `
	return []knownError{
		known(`no matches for Id ENC\[`, inquiry.encryptedPatch, everything),
		known(`(?:no matches for Id|no resource matches strategic merge patch "|unique target for patch) ?`+objectID, inquiry.patchWithoutObject, nothing),
		known(`already registered id: `+objectID, inquiry.duplicate, everything),
		known(`(\w+) operation does not apply: doc is missing (?:\w+ )?(?:path|key): "?([^":\s]+)`, inquiry.operationWithoutField, someObjects),
		known(`error in (remove) for path: '([^']+)'`, inquiry.operationWithoutField, someObjects),
		known(`namespace transformation produces ID conflict`, inquiry.mergedByNamespace, someFields),
		known(`while decoding JSON: json: unknown field "([^"]+)"`, inquiry.unknownSetting, everything),
		known(`must specify a target for JSON patch`, inquiry.patchWithoutTarget, everything),
		known(generator+`(does not exist);`, inquiry.generatorBehavior, nothing),
		known(generator+`(exists);`, inquiry.generatorBehavior, someFields),
		known(`nothing selected by `+objectID, inquiry.replacementWithoutSource, nothing),
		known("(?:unable to find field \"|fieldPath `)([^\"`]+)[\"`] (?:in|is missing for) replacement (target|source)", inquiry.replacementWithoutField, someObjects),
		known(`trouble configuring builtin Patch`, inquiry.brokenPatch, everything),
		known(`resource with name (\S+) does not match a config`, inquiry.replicasWithoutWorkload, nothing),
		known(`expected kind (!= )?'Component' for path '([^']+)'`, inquiry.misplacedComponent, everything),
		known(`(apiVersion for \w+|kind) should be (\S+(?: or \S+)?)`, inquiry.wrongType, everything),
		known(`kustomization.yaml is empty`, inquiry.emptyFile, nothing),
		known(`loading KV pairs`, inquiry.brokenGeneratorInput, everything),
	}
})

// recognize returns the known error that a message is, or the zero one, and what
// its pattern matches.
func recognize(message string) (knownError, []string) {
	for _, known := range knownErrors() {
		if match := known.pattern.FindStringSubmatch(message); match != nil {
			return known, match
		}
	}
	return knownError{}, nil
}

// innermost returns the one among some kustomizations that an error names last,
// or nil. Kustomize names each on the way from the top to the fault.
func innermost(nodes []*node, message string) *node {
	var found *node
	last := -1
	for _, n := range nodes {
		if i := strings.LastIndex(message, n.path()+"'"); i > last {
			found = n
			last = i
		}
	}
	return found
}

// explain returns the cause of an error, or else the error itself at the
// innermost kustomization that it names.
func (p *plan) explain(message string, known knownError, match []string) cause {
	named := cmp.Or(innermost(p.nodes, message), p.top)
	q := newInquiry(p)
	q.message = message
	q.suspects = slices.Insert(q.suspects, 0, q.stageOf(named))
	var c cause
	if known.explain != nil {
		c = known.explain(q, match)
	}
	if c.at == nil {
		c.at = named.doc
	}
	if c.message == "" {
		c.key = tidy(message)
		c.message = p.safeToShow(tidy(withoutConfiguration(message)))
	}
	c.help = cmp.Or(c.help, "run kustomize build there to see the whole error")
	return c
}

func (q inquiry) patches(yield func(patch) bool) {
	for _, s := range q.suspects {
		for _, p := range s.patches {
			if !yield(p) {
				return
			}
		}
	}
}

// withoutConfiguration drops the YAML that Kustomize quotes between a built-in
// transformer's name and what is wrong with it.
func withoutConfiguration(message string) string {
	before, rest, found := strings.Cut(message, " with config: `")
	end := strings.LastIndex(rest, "\n`: ")
	if !found || end < 0 {
		return message
	}
	return before + rest[end+len("\n`"):]
}
