package helm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/worker"
)

func TestSplitTrimsAsHelmDoes(t *testing.T) {
	output := "\n  a: 1\nb: |\n  ---\n  x\n\n---\n---c: 2\r\n--- # d\ne: 3"
	assert.Equal(t, []yamldoc.Chunk{
		{Line: 2, Text: []byte("a: 1\nb: |\n  ---\n  x\n")},
		{Line: 8, Text: []byte("c: 2\n")},
		{Line: 9, Text: []byte("# d\ne: 3\n")},
	}, split(worker.Doc{Source: "app/templates/all.yaml", Data: []byte(output)}, helm3))
}

func TestSplitKeepsTheEndOfAFileUnderHelm4(t *testing.T) {
	file := worker.Doc{Source: "app/templates/all.yaml", Data: []byte("a: |+\n  x\n\n---\nb: |+\n  y\n")}
	assert.Equal(t, []yamldoc.Chunk{
		{Line: 1, Text: []byte("a: |+\n  x\n")},
		{Line: 5, Text: []byte("b: |+\n  y\n\n")},
	}, split(file, helm4))
}
