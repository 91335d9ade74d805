package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/partition"
)

// DiffFormats lists the formats of a diff, the default first.
var DiffFormats = []Format{Text, Markdown, JSON}

// diffVersion is the version of the JSON diff's format.
const diffVersion = 1

// objectsPerBlock bounds a list of objects that are not deleted.
const objectsPerBlock = 20

// WriteDiff writes what a report says that the change does to the clusters.
func WriteDiff(w io.Writer, format Format, r *lint.Report, opts Options) error {
	var out bytes.Buffer
	var err error
	switch format {
	case Text:
		t := &textWriter{out: &out, color: opts.Color}
		planWriter{t, r, noLimit}.all(blocksOf(r))
		t.hanging("", bold, changeTally(r)+" ("+extent(r.Summary)+")")
	case Markdown:
		out.WriteString(disarmLines(Summary{Report: r}.diffPage(CommentLimit)))
	case JSON:
		err = writeJSON(&out, newJSONDiff(r))
	default:
		return fmt.Errorf("unknown format %q: use one of %v", format, DiffFormats)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	if err != nil {
		return fmt.Errorf("write %s diff: %w", format, err)
	}
	return nil
}

type jsonDiff struct {
	Version int                  `json:"version"`
	Changes []jsonChange         `json:"changes"`
	Unknown []lint.UnknownChange `json:"unknown"`
}

type jsonChange struct {
	lint.Change
	Diff *string `json:"diff,omitempty"`
}

func newJSONDiff(r *lint.Report) jsonDiff {
	doc := jsonDiff{Version: diffVersion, Changes: []jsonChange{}, Unknown: append([]lint.UnknownChange{}, r.UnknownChanges...)}
	for _, c := range r.Changes {
		entry := jsonChange{Change: c}
		if c.Diff != nil {
			entry.Diff = new(c.Diff.String())
		}
		doc.Changes = append(doc.Changes, entry)
	}
	return doc
}

// noLimit is the number of lines per block that shows all of them.
const noLimit = -1

// A planWriter writes blocks as text. Markers stand in the first column, where
// GitHub colours them too.
type planWriter struct {
	*textWriter
	report *lint.Report
	// linesPerBlock bounds each block's diff.
	linesPerBlock int
}

// A look is how the objects of one action are marked.
type look struct {
	marker string
	style  style
}

var looks = map[string]look{
	lint.Delete: {"- ", red},
	lint.Orphan: {"! ", yellow},
	lint.Update: {"~ ", cyan},
	lint.Create: {"+ ", green},
}

var lineStyles = map[diff.Op]style{diff.Heading: bold, diff.Removed: plainRed, diff.Added: plainGreen}

func (p planWriter) all(blocks []block) {
	for i, b := range blocks {
		if i == 0 || blocks[i-1].Action != b.Action {
			p.title(participles[b.Action])
		}
		p.block(b)
	}
	p.unknowns()
}

func (p planWriter) title(text string) {
	p.line(p.paint(bold, "# "+strings.ToUpper(text[:1])+text[1:]))
	p.line("")
}

func (p planWriter) block(b block) {
	shown := b.changes
	if b.Action != lint.Delete {
		shown, _ = firstOf(shown, objectsPerBlock)
	}
	look := looks[b.Action]
	for _, c := range shown {
		p.hanging(look.marker, look.style, objectName(c.Object)+remark(c))
	}
	if rest := len(b.changes) - len(shown); rest > 0 {
		p.hanging(look.marker, look.style, fmt.Sprintf("and %d more, which --format json lists", rest))
	}

	p.detail("replaces", b.Counterpart)
	p.detail("from", b.From)
	if b.Reason == "" || b.From != "" {
		p.detail("via", display.And(b.vias()))
	}
	if b.Action == lint.Update {
		p.detail("may be deleted first", b.explanation())
	} else {
		p.detail("why", b.explanation())
	}
	p.detail("in", clustersOf(p.report, b.Clusters))
	if b.isNoise() {
		p.detail("only", b.noise())
	} else {
		p.detail("not shown", b.noise())
	}
	p.fields(b.lines)
	p.line("")
}

// remark returns the words that follow a deleted object's name.
func remark(c lint.Change) string {
	var remarks []string
	switch {
	case c.Data && c.Object.Kind == "Namespace":
		remarks = append(remarks, "with all it holds")
	case c.Data:
		remarks = append(remarks, "with its data")
	}
	if c.Recreated {
		remarks = append(remarks, "then created again")
	}
	if len(remarks) == 0 {
		return ""
	}
	return " (" + strings.Join(remarks, ", ") + ")"
}

func (p planWriter) detail(name, text string) {
	if text == "" {
		return
	}
	// A long name would leave the text too little room beside it.
	const longestName = 10
	if len(name) > longestName {
		p.hanging("  = ", blue, name+": "+text)
		return
	}
	p.hanging("  = "+name+": ", blue, text)
}

func (p planWriter) fields(lines []diff.Line) {
	rest := 0
	if p.linesPerBlock != noLimit {
		lines, rest = firstOf(lines, p.linesPerBlock)
	}
	for _, line := range lines {
		for _, part := range breakLine(line) {
			p.line(p.paint(lineStyles[line.Op], part.String()))
		}
	}
	if rest > 0 {
		p.line(fmt.Sprintf("  %s and %s", display.Ellipsis, display.Count(rest, "more line")))
	}
}

// breakLine breaks a line of a diff that is wider than the text. The later parts
// keep the marker, and are indented.
func breakLine(line diff.Line) []diff.Line {
	const continuation = "    "
	room := textWidth - len(diff.Line{Op: line.Op}.String())
	var parts []diff.Line
	text := []rune(line.Text)
	for display.Width(string(text)) > room {
		end := breakPoint(text, room)
		parts = append(parts, diff.Line{Op: line.Op, Text: string(text[:end])})
		text = slices.Concat([]rune(continuation), text[end:])
	}
	return append(parts, diff.Line{Op: line.Op, Text: string(text)})
}

// breakPoint returns how many characters to put on a line of room cells: up to a
// space or a mark near its end if there is one, and otherwise all that fit.
func breakPoint(text []rune, room int) int {
	end := min(len(text), room)
	for display.Width(string(text[:end])) > room {
		end--
	}
	for i := end; i > end*2/3; i-- {
		if strings.ContainsRune(" ./,@", text[i-1]) {
			return i
		}
	}
	return end
}

func (p planWriter) unknowns() {
	if len(p.report.UnknownChanges) == 0 {
		return
	}
	p.title("unknown")
	for _, group := range partition.By(p.report.UnknownChanges, func(u lint.UnknownChange) string { return u.Remedy }) {
		for _, u := range group {
			p.hanging("? ", yellow, "what "+objectName(u.Object)+" delivers")
			p.detail("why", u.Reason)
			p.detail("covers", namesOf(u.Objects))
			p.detail("in", clustersOf(p.report, u.Clusters))
		}
		p.detail("help", group[0].Remedy)
		p.line("")
	}
}
