package helm

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/worker"
)

// split cuts a file of a chart into documents. For a template's output it
// follows SplitManifests in helm's pkg/releaseutil, on which charts rely: any
// line that begins with "---" separates, even with a key glued to it, and each
// document is trimmed, so that its first line may be indented. From Helm 4.2
// the end of a file is not trimmed, which shows in a block scalar that stands there.
func split(file worker.Doc, helm model.Version) []yamldoc.Chunk {
	if isCRDFile(file.Source) {
		return yamldoc.Split(file.Data)
	}
	var chunks []yamldoc.Chunk
	rest := file.Data
	line := 1
	advance := func(to []byte) {
		line += bytes.Count(rest[:len(rest)-len(to)], []byte("\n"))
		rest = to
	}
	for {
		advance(bytes.TrimLeftFunc(rest, unicode.IsSpace))
		if after, ok := bytes.CutPrefix(rest, []byte("---")); ok {
			advance(after)
			continue
		}
		if len(rest) == 0 {
			return chunks
		}
		document, _, hasNext := bytes.Cut(rest, []byte("\n---"))
		text := document
		if hasNext || !helm.AtLeast(4, 2) {
			text = bytes.TrimSpace(document)
		}
		chunks = append(chunks, yamldoc.Chunk{Line: line, Text: slices.Concat(text, []byte("\n"))})
		advance(rest[len(document):])
	}
}
