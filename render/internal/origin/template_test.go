package origin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/model"
)

const deployment = `# A comment.
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  "labels":
{{ include "labels" . | indent 4 }}
    app: web
spec:
  {{- if .Values.plain }}
  template: {}
  {{- else }}
  template:
    spec:
      containers:
      - name: web
        args:
          - --verbose
      - name: proxy
        {{ .Values.key }}: value
  {{- end }}
---
kind: Service
`

func TestOutlinesSplitsDocuments(t *testing.T) {
	docs := Outlines(strings.Split(deployment, "\n"))
	require.Len(t, docs, 2)
	assert.Equal(t, []int{2, 22}, []int{docs[0].Line, docs[1].Line})
	assert.Empty(t, Outlines([]string{"---", "# Nothing.", ""}))
}

func TestFind(t *testing.T) {
	doc := Outlines(strings.Split(deployment, "\n"))[0]
	for _, tt := range []struct {
		name, field string
		line, depth int
		value       string
		actions     []int
	}{
		{"templated value", "metadata.name", 4, 2, "{{ .Release.Name }}", nil},
		{"beneath a quoted key", "metadata.labels.app", 7, 3, "web", nil},
		{"action placed by its indent", "metadata.labels.team", 5, 2, "", []int{6}},
		{"the branch that leads furthest", "spec.template.spec", 13, 3, "", nil},
		{"item level with its key", "spec.template.spec.containers.1.name", 18, 6, "proxy", nil},
		{"scalar item", "spec.template.spec.containers.0.args.0", 17, 7, "--verbose", nil},
		{"item that a range adds", "spec.template.spec.containers.5.name", 15, 6, "web", nil},
		{"templated key", "spec.template.spec.containers.1.image", 18, 5, "name: proxy", []int{19}},
		{"absent", "status", 2, 0, "", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			found, depth := doc.Find(strings.Split(tt.field, "."))
			assert.Equal(t, tt.line, found.Line)
			assert.Equal(t, tt.depth, depth)
			assert.Equal(t, tt.value, found.Value)
			assert.Equal(t, tt.actions, found.Actions)
		})
	}
}

func FuzzOutlines(f *testing.F) {
	f.Add(deployment, "spec.template.spec.containers.0.name")
	f.Add("- - a: b\n\"\": c\n{{ x | indent 99999999999999999999 }}", "0.0.a")
	f.Fuzz(func(t *testing.T, text, field string) {
		lines, path := strings.Split(text, "\n"), model.Path(strings.Split(field, "."))
		for _, doc := range Outlines(lines) {
			found, depth := doc.Find(path)
			require.LessOrEqual(t, depth, len(path))
			require.True(t, doc.Line <= found.Line && found.Line <= len(lines))
			require.Contains(t, lines[found.Line-1], found.Value)
			for _, action := range found.Actions {
				require.True(t, found.Line <= action && action <= len(lines))
			}
			_, again := doc.Find(path[:depth])
			require.Equal(t, depth, again, "a field that is reached is not found")
		}
	})
}
