package yamldoc

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// Parse returns the top node of each document that is not empty. Beside an
// error, which is an *Error, it returns the documents before the fault. Of the
// comments, only those that may be JSON are sure to be kept.
func Parse(data []byte) ([]*yaml.Node, error) {
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	docs, isBlockStyle := parseBlocks(text)
	if !isBlockStyle {
		docs, err = parse(text)
	}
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
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return docs, err
		}
		if len(doc.Content) == 1 && doc.Content[0].Tag != "!!null" {
			docs = append(docs, doc.Content[0])
		}
	}
	return docs, nil
}

// Separable reports whether cutting text at its "---" lines, and parsing each
// part alone, gives docs: the documents that Parse found in it. Kubernetes'
// tools and Kustomize read files that way.
func Separable(text []byte, docs []*yaml.Node) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if bytes.IndexByte(line, '\r') >= 0 || bytes.HasPrefix(line, []byte("...")) || bytes.HasPrefix(line, []byte("%")) {
			return false
		}
		rest, isSeparator := bytes.CutPrefix(line, []byte("---"))
		if isSeparator && len(bytes.TrimSpace(rest)) > 0 && !bytes.HasPrefix(rest, []byte(" #")) {
			return false
		}
	}
	if bytes.IndexByte(text, '*') < 0 {
		return true
	}
	for _, doc := range docs {
		for n := range Walk(doc) {
			if n.Kind == yaml.AliasNode && n.Alias.Line < doc.Line {
				return false // Its anchor is in an earlier document.
			}
		}
	}
	return true
}
