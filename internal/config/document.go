package config

import (
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
)

// bareGlob finds a value that begins with a character of globs which YAML
// keeps for aliases and tags.
var bareGlob = regexp.MustCompile(`(?:[-:] +|[\[,] *)[*!]`)

// document returns the file's only document, or nil if it is empty.
func document(name string, data []byte) (*yaml.Node, error) {
	docs, err := yamldoc.Parse(data)
	if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
		message := fault.Cause
		if lines := yamldoc.Lines(data); !fault.Limit && fault.Line <= len(lines) && bareGlob.MatchString(lines[fault.Line-1]) {
			message += "; put quotes around a value that begins with * or !"
		}
		return nil, &Error{model.Position{File: name, Line: fault.Line}, message}
	}
	switch {
	case err != nil || len(docs) == 0:
		return nil, err
	case len(docs) > 1:
		return nil, &Error{model.Position{File: name, Line: docs[1].Line}, "a second document begins here; merge it into the first"}
	}
	return docs[0], nil
}
