package yamldoc

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Error is a fault in a file, or a limit that the file exceeds.
type Error struct {
	Line int
	// Cause quotes nothing from the file, which may hold a Secret's value.
	Cause string
	// Key, if set, stands for Cause in a fingerprint. It quotes the file, so it
	// must not be shown.
	Key   string
	Limit bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Unmasked returns the fault with the library's own words as its Cause. The result
// is for a fingerprint, and must not be shown.
func (e *Error) Unmasked() *Error {
	return &Error{Line: e.Line, Cause: cmp.Or(e.Key, e.Cause), Limit: e.Limit}
}

// quotingErrors are the errors of the YAML libraries that quote their input,
// each with a wording that does not.
var quotingErrors = []struct{ prefix, cause string }{
	{"unknown anchor", "a value that begins with * refers to an unknown anchor; quote it if it is meant as text"},
	{"anchor ", "an anchor contains itself"},
	{"cannot decode", "a value does not fit its tag; quote it if the ! is meant as text"},
	{"cannot unmarshal", "a value does not fit its tag; quote it if the ! is meant as text"},
	{"invalid ", "a key or a value cannot be decoded"},
	{"unsupported map key", "a key is neither text nor a number"},
}

// newError returns the fault that a library or this package words as message.
func newError(line int, message string) *Error {
	fault := &Error{Line: max(line, 1), Cause: message}
	for _, quoting := range quotingErrors {
		// "invalid leading UTF-8 octet" and its like quote nothing.
		if strings.HasPrefix(message, quoting.prefix) && strings.ContainsAny(message, "'`:") {
			fault.Cause = quoting.cause
			fault.Key = message
			break
		}
	}
	return fault
}

var errorPrefix = regexp.MustCompile(`^(?:error converting YAML to JSON: )?(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?`)

// splitError returns the line that a library's error names, or 1, and the rest of it.
func splitError(err error) (line int, message string) {
	m := errorPrefix.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(m[1])
	return max(line, 1), err.Error()[len(m[0]):]
}

// nonBreakingSpace matches a line that has one in its indentation or after its key,
// as text that is copied from a web page may.
var nonBreakingSpace = regexp.MustCompile(`^[ -]*(?:[\w./-]+:)?\x{A0}`)

// locate finds the line of a syntax error. The parser names the line where the
// enclosing construct began, or none; the line to edit is the first whose
// addition brings the same complaint about.
func locate(text []byte, err error) *Error {
	from, message := splitError(err)
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	from = min(from, len(ends))
	line := from + sort.Search(len(ends)-from, func(i int) bool {
		_, err := parse(text[:ends[from+i-1]])
		if err == nil {
			return false
		}
		_, again := splitError(err)
		return again == message
	})
	if line > 0 && bytes.HasPrefix(bytes.TrimLeft(lineAt(text, ends, line), " "), []byte("\t")) {
		message = "a tab is used for indentation"
	}
	fault := newError(line, message)
	fault.Limit = strings.Contains(message, "max depth")
	// The parser takes such a line for text, and complains there or on the next line.
	for suspect := max(line-1, 1); suspect <= line; suspect++ {
		if nonBreakingSpace.Match(lineAt(text, ends, suspect)) {
			return &Error{Line: suspect, Cause: "a non-breaking space stands where YAML needs a plain one", Key: message}
		}
	}
	return fault
}

func lineAt(text []byte, ends []int, line int) []byte {
	if line == 1 {
		return text[:ends[0]]
	}
	return text[ends[line-2]:ends[line-1]]
}

// conversionError explains why text cannot be converted to JSON.
func conversionError(text []byte, err error) error {
	docs, syntax := Parse(text)
	if syntax != nil {
		return syntax
	}
	line, message := splitError(err)
	if strings.Contains(message, "map key") {
		line = collectionKeyLine(docs, line)
		message = "a map or list is used as a key, as happens with an unquoted {{ … }}"
	}
	fault := newError(line, message)
	fault.Limit = message == "document contains excessive aliasing"
	return fault
}

func collectionKeyLine(docs []*yaml.Node, otherwise int) int {
	for _, doc := range docs {
		for n := range Walk(doc) {
			for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
				if key := n.Content[i]; key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode {
					return key.Line
				}
			}
		}
	}
	return otherwise
}
