package listing

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// Roots is how a repository was understood. Its JSON form is a promise to users.
type Roots struct {
	Version  int         `json:"version"`
	Clusters []Cluster   `json:"clusters"`
	Roots    []*Delivery `json:"roots"`
	// Unreached lists the deliveries in plain files that no root reaches.
	Unreached []Unreached `json:"unreached"`
}

// Unreached is a delivery in a plain file that no root reaches.
type Unreached struct {
	Object Object `json:"object"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// An Object is what an Unreached entry is about.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// The standings of a root.
const (
	standingApplied = "applied"
	standingGuessed = "guessed"
)

// A Cluster is one that --cluster can name.
type Cluster struct {
	Name       string `json:"name"`
	Deliveries int    `json:"deliveries"`
	Objects    int    `json:"objects"`
	// Partial is true if the roots are checked alone, as no cluster in sight is known to apply them.
	Partial bool `json:"partial,omitempty"`
	// Presumed is true if it stands for whichever clusters a generator selects.
	Presumed bool `json:"presumed,omitempty"`
}

// A Delivery is a root, or something that follows from one.
type Delivery struct {
	Kind      model.DeliveryKind `json:"kind"`
	Namespace string             `json:"namespace,omitempty"`
	Name      string             `json:"name"`
	Cluster   string             `json:"cluster"`
	// Reason says why a root is one.
	Reason string `json:"reason,omitempty"`
	// Standing is "applied" or "guessed" for a root, and Evidence says why.
	Standing string   `json:"standing,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	Objects  int      `json:"objects"`
	// Unverified and Failures say what is not rendered.
	Unverified []string    `json:"unverified"`
	Failures   []string    `json:"failures"`
	Children   []*Delivery `json:"children"`

	title string
	// isAlone is true if its cluster is a partial one.
	isAlone bool
}

// RootsOf returns the deliveries into the given clusters, and those that lead to them.
func RootsOf(r *model.Rendering, clusters []*cluster.Cluster) Roots {
	roots := Roots{Version: 1, Clusters: []Cluster{}, Roots: []*Delivery{}, Unreached: unreached(r)}
	listed := map[*model.Delivery]*Delivery{}
	var add func(d *model.Delivery) *Delivery
	add = func(d *model.Delivery) *Delivery {
		if listed[d] == nil {
			listed[d] = describe(r, d)
			siblings := &roots.Roots
			if d.Parent != nil {
				siblings = &add(d.Parent).Children
			}
			*siblings = append(*siblings, listed[d])
		}
		return listed[d]
	}
	for _, c := range clusters {
		summary := Cluster{Name: c.Name, Partial: c.Bare, Presumed: c.Symbolic}
		for _, d := range c.Deliveries {
			summary.Objects += add(d).Objects
			if d.Kind != model.Root {
				summary.Deliveries++
			}
		}
		roots.Clusters = append(roots.Clusters, summary)
	}
	return roots
}

func unreached(r *model.Rendering) []Unreached {
	list := []Unreached{}
	for _, o := range r.Unreached {
		at := o.At().Locate()
		object := Object{Kind: o.Kind, Namespace: r.Show(o.Namespace), Name: r.Show(o.Name)}
		list = append(list, Unreached{Object: object, File: at.File, Line: at.Line})
	}
	return list
}

func describe(r *model.Rendering, d *model.Delivery) *Delivery {
	out := &Delivery{
		Kind: d.Kind, Namespace: r.Show(d.Namespace), Name: r.Show(d.Name), Cluster: d.Cluster.Name, Reason: d.Reason,
		Unverified: []string{}, Failures: []string{}, Children: []*Delivery{}, title: r.Show(d.String()), isAlone: d.Cluster.Bare,
		Objects: len(slices.DeleteFunc(slices.Clone(d.Objects), func(o *model.Object) bool { return o.Implied })),
	}
	gaps := d.Gaps
	if standing, isRoot := r.Standings[d]; isRoot {
		out.Standing = standingApplied
		if standing.Guessed {
			out.Standing = standingGuessed
		}
		for _, evidence := range standing.Evidence {
			out.Evidence = append(out.Evidence, r.Show(evidence))
		}
		gaps = slices.Concat(gaps, d.Caveats) // They tell of a root that cannot be rendered.
	}
	for _, gap := range gaps {
		// Several lines of one kustomization may name the same remote source.
		if reason := r.Show(gap.Reason); !slices.Contains(out.Unverified, reason) {
			out.Unverified = append(out.Unverified, reason)
		}
	}
	for _, failure := range d.Failures {
		out.Failures = append(out.Failures, r.Show(failure.Cause))
	}
	return out
}

// WriteText writes the roots for people.
func (r Roots) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, root := range r.Roots {
		fmt.Fprintln(out, display.Line(fmt.Sprintf("%s (%s): %s", root.title, place(root.Cluster, root.isAlone), root.Reason)))
		root.writeBeneath(out, "")
		fmt.Fprintln(out)
	}
	for _, u := range r.Unreached {
		id := model.GroupKind{Kind: u.Object.Kind}.ID(u.Object.Namespace, u.Object.Name)
		fmt.Fprintln(out, display.Line(fmt.Sprintf("unreached: %s (%s:%d)", id, u.File, u.Line)))
	}
	if len(r.Unreached) > 0 {
		fmt.Fprintln(out)
	}
	for _, c := range r.Clusters {
		fmt.Fprintln(out, display.Line(c.summary()))
	}
	return out.Flush()
}

func (c Cluster) summary() string {
	text := fmt.Sprintf("%s: %s, %s", place(c.Name, c.Partial), count(c.Deliveries, "delivery", "deliveries"), count(c.Objects, "object", "objects"))
	if c.Presumed {
		text += " (it stands for whichever clusters a generator selects; list them under clusters in the configuration)"
	}
	return text
}

func (d *Delivery) writeBeneath(out io.Writer, indent string) {
	bar := "  "
	if len(d.Children) > 0 {
		bar = "│ "
	}
	if len(d.Evidence) > 0 {
		fmt.Fprintf(out, "%s%s%s: %s\n", indent, bar, d.Standing, display.Line(strings.Join(d.Evidence, "; ")))
	}
	for _, cause := range d.Failures {
		fmt.Fprintf(out, "%s%sfails: %s\n", indent, bar, display.Line(cause))
	}
	for _, reason := range d.Unverified {
		fmt.Fprintf(out, "%s%sunverified: %s\n", indent, bar, display.Line(reason))
	}
	for i, child := range d.Children {
		branch := "├─ "
		beneath := "│  "
		if i == len(d.Children)-1 {
			branch = "└─ "
			beneath = "   "
		}
		notes := []string{count(child.Objects, "object", "objects")}
		if child.Cluster != d.Cluster {
			notes = append(notes, "cluster "+child.Cluster)
		}
		fmt.Fprintln(out, indent+branch+display.Line(child.title+" ("+strings.Join(notes, ", ")+")"))
		child.writeBeneath(out, indent+beneath)
	}
}

// place names a cluster, or a set of roots that is only checked as if it were one.
func place(name string, isAlone bool) string {
	if isAlone {
		return "checked apart as " + name
	}
	return "cluster " + name
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
