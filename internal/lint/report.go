package lint

import "github.com/synclint/synclint/internal/model"

// ReportVersion is the version of the JSON report's format.
const ReportVersion = 1

// A Report is the outcome of a run. Its JSON form is a promise to users; the
// fields left out of it serve the other formats. Lists are never nil.
type Report struct {
	Version    int          `json:"version"`
	Findings   []Finding    `json:"findings"`
	Unverified []Unverified `json:"unverified"`
	// Unreached lists the deliveries in plain files that no root reaches.
	Unreached []Unreached `json:"unreached"`
	// Changes is what the change does to the clusters. It is empty without a base.
	Changes []Change `json:"changes"`
	Summary Summary  `json:"summary"`
	// Notices tell how the repository was understood: that nothing was found
	// to lint, or that a URL was taken for a mirror.
	Notices []string `json:"notices"`
	// Weakened lists how the change loosens the configuration or adds suppressions.
	Weakened []Weakening `json:"weakened"`

	// Compared is true if there was a base revision. The rest is then set.
	Compared bool `json:"-"`
	// Old are the findings that the base has too, and Fixed those that only it has.
	Old, Fixed []Finding `json:"-"`
	// Silenced holds the fingerprints of the findings that a comment or the
	// configuration's ignore hides. They are not fixed.
	Silenced   []string          `json:"-"`
	Namespaces []NamespaceChange `json:"-"`
	// UnknownChanges are the deliveries that the change touches and that cannot be compared.
	UnknownChanges []UnknownChange `json:"-"`
}

// A Location is a span of a file, with the text of its line.
type Location struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column,omitempty"`
	EndColumn int    `json:"-"`
	Revision  string `json:"revision"` // Head or Base
	// Excerpt is empty if the line may hold a secret.
	Excerpt string `json:"-"`
}

// The revisions that a Location can lie in.
const (
	Head = "head"
	Base = "base"
)

// An Object names what a finding is about.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// A Finding is one cause, with all the objects and clusters that share it.
type Finding struct {
	Rule     string         `json:"rule"`
	Severity model.Severity `json:"severity"`
	Message  string         `json:"message"`
	Location
	Object   Object   `json:"object"`
	Clusters []string `json:"clusters"`
	// Fingerprint stays the same when lines move or files are renamed.
	Fingerprint string    `json:"fingerprint"`
	Why         string    `json:"why,omitempty"`
	Via         string    `json:"via,omitempty"`
	Help        string    `json:"help"`
	Snippet     string    `json:"snippet,omitempty"` // YAML to paste
	Related     []Related `json:"related"`
	Fix         *Fix      `json:"fix,omitempty"`

	// Label is a few words about what stands at the Location.
	Label string `json:"-"`
	// Fingerprints has one entry for each object that shares the cause.
	Fingerprints []string `json:"-"`
	// Inputs are the files that the subject is rendered from, nearest first.
	// When the line to edit is unchanged, the change that caused the finding
	// is in one of them.
	Inputs []string `json:"-"`
	// Terms are the names that the finding is about: those of its objects, their
	// namespaces and their deliveries, and its key. The changed line that
	// caused the finding is likely to hold some.
	Terms []string `json:"-"`
	// NotFixed says why --fix leaves the finding.
	NotFixed string `json:"-"`

	plan fixPlan
}

// Related is another line that bears on a finding.
type Related struct {
	Location
	Message string `json:"message"`
}

// A Fix replaces whole lines, StartLine to EndLine inclusive. Text has "\n"
// between its lines and none at the end.
type Fix struct {
	File      string `json:"file"`
	StartLine int    `json:"startLine"`
	EndLine   int    `json:"endLine"`
	Text      string `json:"text"`
	// Old is what the lines hold now, in the form of Text.
	Old string `json:"-"`
}

// Unverified is a check that could not be decided.
type Unverified struct {
	Object   Object   `json:"object"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Reason   string   `json:"reason"`
	Remedy   string   `json:"remedy"`
	Clusters []string `json:"clusters"`
	// New is true if there is a base revision, and it has no such entry.
	New bool `json:"new"`
	// Outside is true of what ordinarily lives outside Git or beyond the checks.
	Outside bool `json:"outside"`

	// cause is the part of Reason that other entries may share.
	cause string
}

// Unreached is an Application, ApplicationSet, Kustomization or HelmRelease
// that no root reaches, and that was therefore not checked.
type Unreached struct {
	Object Object `json:"object"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// A Summary counts what was found and what was looked at.
type Summary struct {
	Errors        int        `json:"errors"`
	Warnings      int        `json:"warnings"`
	Notes         int        `json:"notes"`
	Unverified    int        `json:"unverified"`
	NewUnverified int        `json:"newUnverified"`
	Unreached     int        `json:"unreached"`
	Old           int        `json:"old"`
	Fixed         int        `json:"fixed"`
	Clusters      int        `json:"clusters"`
	Objects       int        `json:"objects"`
	Deliveries    Deliveries `json:"deliveries"`
}

// Deliveries counts each delivery once for each cluster, rendered or not.
type Deliveries struct {
	Application    int `json:"Application"`
	ApplicationSet int `json:"ApplicationSet"`
	Kustomization  int `json:"Kustomization"`
	HelmRelease    int `json:"HelmRelease"`
	Bundle         int `json:"Bundle"`
}

// A Weakening is a part of a change that makes the check ask for less.
type Weakening struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}
