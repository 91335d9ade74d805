package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"
)

// An Error is a fault in a file, or a limit that the file exceeds.
type Error struct {
	Line  int
	Cause string
	Limit bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse returns the top node of each document that is not empty. Beside an
// error, which is an *Error, it returns the documents before the fault.
func Parse(data []byte) ([]*yaml.Node, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	docs, err := parse(text)
	if limit := checkLimits(docs); limit != nil {
		return nil, limit
	}
	if err != nil {
		return docs, locate(text, err)
	}
	return docs, nil
}

func parse(text []byte) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(docs) <= maxDocuments {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return docs, err
		}
		if len(doc.Content) == 1 && doc.Content[0].Tag != "!!null" {
			docs = append(docs, doc.Content[0])
		}
	}
	return docs, nil
}

var errorPrefix = regexp.MustCompile(`^(?:error converting YAML to JSON: )?(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?`)

func splitError(err error) (line int, cause string) {
	m := errorPrefix.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(m[1])
	return max(line, 1), err.Error()[len(m[0]):]
}

// locate finds the line of a syntax error. The parser names the line where the
// enclosing construct began, or none; the line to edit is the first whose
// addition brings the same complaint about.
func locate(text []byte, err error) *Error {
	from, cause := splitError(err)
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
		return again == cause
	})
	if line > 0 && bytes.HasPrefix(bytes.TrimLeft(lineAt(text, ends, line), " "), []byte("\t")) {
		cause = "a tab is used for indentation"
	}
	return &Error{Line: max(line, 1), Cause: cause, Limit: strings.Contains(cause, "max depth")}
}

func lineAt(text []byte, ends []int, line int) []byte {
	if line == 1 {
		return text[:ends[0]]
	}
	return text[ends[line-2]:ends[line-1]]
}

// ToJSON converts the first document as Kubernetes and Helm do: by YAML 1.1,
// with the last of repeated keys winning. An error is an *Error.
func ToJSON(data []byte) ([]byte, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	if err := Check(text); err != nil {
		return nil, err
	}
	out, err := k8syaml.YAMLToJSON(text)
	if err == nil {
		return out, nil
	}
	if _, syntax := Parse(text); syntax != nil {
		return nil, syntax
	}
	line, cause := splitError(err)
	if strings.Contains(cause, "map key") {
		// The library would print the key, which may be a Secret's content.
		line, cause = collectionKeyLine(text, line), "a map or list is used as a key, as happens with an unquoted {{ … }}"
	}
	return nil, &Error{Line: line, Cause: cause, Limit: cause == "document contains excessive aliasing"}
}

func collectionKeyLine(text []byte, otherwise int) int {
	docs, _ := parse(text)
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
