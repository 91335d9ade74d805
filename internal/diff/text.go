package diff

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// An Op says what a line of a diff is. But for Heading, it is the line's marker.
type Op byte

// The kinds of line.
const (
	Heading Op = 'h' // the path of a field
	Context Op = ' '
	Removed Op = '-'
	Added   Op = '+'
	Altered Op = '~'
)

// A Line is one line of a diff, safe to print.
type Line struct {
	Op   Op
	Text string
}

// String returns the line with its marker and its indentation.
func (l Line) String() string {
	if l.Op == Heading {
		return "  " + l.Text
	}
	return string(l.Op) + "   " + l.Text
}

const (
	contextLines = 2
	// A line longer than longLine is cut down to the part that differs.
	longLine = 240
	// Of a digest, this many digits are shown.
	digestDigits = 12
)

// Lines returns each field's path, followed by its old and its new value.
func (d *Diff) Lines() []Line {
	var lines []Line
	for _, f := range d.fields {
		lines = append(lines, Line{Heading, f.path.String()})
		lines = append(lines, d.values(f)...)
	}
	for i := range lines {
		lines[i].Text = display.Line(d.show(lines[i].Text))
	}
	return lines
}

// String returns the diff as text, with a last line that names the noise.
func (d *Diff) String() string {
	var b strings.Builder
	for _, line := range d.Lines() {
		b.WriteString(line.String() + "\n")
	}
	if len(d.Noise) > 0 {
		b.WriteString("  not shown: " + display.And(d.Noise) + "\n")
	}
	return b.String()
}

func (d *Diff) values(f field) []Line {
	if f.summary != nil {
		return f.summary
	}
	before := d.text(f.before)
	after := d.text(f.after)
	_, wasText := f.before.(string)
	_, isText := f.after.(string)
	if wasText != isText && before == after {
		// Only the type differs, as between "1" and 1.
		before = d.yaml(f.before)
		after = d.yaml(f.after)
	}
	if before == after {
		return []Line{{Altered, hiddenChange(after)}}
	}
	if shortenDigests(before) != shortenDigests(after) {
		before = shortenDigests(before)
		after = shortenDigests(after)
	}
	return shortenLongLines(compareLines(before, after))
}

// hiddenChange describes a value whose two versions print the same.
func hiddenChange(text string) string {
	switch {
	case text == model.Masked+"\n":
		return model.Masked + " changes"
	case strings.Contains(text, model.Masked):
		return "a " + model.Masked + " in it changes"
	}
	return "its line ending changes"
}

// text returns a value as lines that each end in a line break: a string as it
// is, and anything else as YAML.
func (d *Diff) text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		if value != "" {
			return strings.TrimSuffix(d.show(value), "\n") + "\n"
		}
	}
	return d.yaml(value)
}

func (d *Diff) yaml(value any) string {
	text, _ := yaml.Marshal(d.shown(value)) // It came from JSON.
	return string(text)
}

// shown returns a copy of a value that is fit to print. Strings are masked before
// YAML quotes or folds them, after which a secret would not be recognised.
func (d *Diff) shown(value any) any {
	switch value := value.(type) {
	case secret:
		return model.Masked
	case string:
		return d.show(value)
	case int64, float64:
		// YAML makes a number of a PIN that is substituted without quotes.
		if d.show(fmt.Sprint(value)) == model.Masked {
			return model.Masked
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = d.shown(item)
		}
		return items
	case cluster.Document:
		fields := make(cluster.Document, len(value))
		for key, child := range value {
			fields[d.show(key)] = d.shown(child)
		}
		return fields
	}
	return value
}

var digest = regexp.MustCompile(fmt.Sprintf(`(sha256:[0-9a-f]{%d})[0-9a-f]{%d}`, digestDigits, 64-digestDigits))

func shortenDigests(text string) string {
	return digest.ReplaceAllString(text, "${1}"+display.Ellipsis)
}

var lineOps = map[udiff.OpKind]Op{udiff.Delete: Removed, udiff.Insert: Added, udiff.Equal: Context}

func compareLines(before, after string) []Line {
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines) // The edits fit the text.
	var lines []Line
	for i, hunk := range unified.Hunks {
		if i > 0 {
			lines = append(lines, Line{Context, display.Ellipsis})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, Line{lineOps[line.Kind], strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines
}

// shortenLongLines cuts lines such as minified JSON. Where one line replaces
// another, both keep the place where they first differ.
func shortenLongLines(lines []Line) []Line {
	const lead = 30
	for i := range lines {
		replaced := i+1 < len(lines) && lines[i].Op == Removed && lines[i+1].Op == Added
		if replaced && max(len(lines[i].Text), len(lines[i+1].Text)) > longLine {
			old := []rune(lines[i].Text)
			now := []rune(lines[i+1].Text)
			if skip := commonPrefix(old, now) - lead; skip > 0 {
				lines[i].Text = display.Ellipsis + string(old[skip:])
				lines[i+1].Text = display.Ellipsis + string(now[skip:])
			}
		}
		lines[i].Text = display.Clip(lines[i].Text, longLine)
	}
	return lines
}

func commonPrefix(a, b []rune) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
