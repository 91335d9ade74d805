package helm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRealign(t *testing.T) {
	template := strings.Split(`{{- $name := .Release.Name -}}
metadata:
  name: {{ $name }}
  labels:
    {{- if .Values.labels }}
    {{- toYaml .Values.labels | nindent 4 }}
    {{- end }}
spec:
  name: {{ $name }}`, "\n")
	output := strings.Split(`metadata:
  name: shop
  labels:
    a: b
    c: d
spec:
  name: shop`, "\n")
	for printed, written := range map[int]int{1: 2, 2: 3, 4: 6, 5: 6, 7: 9} {
		assert.Equal(t, written, realign(template, output, printed), "line %d of the output", printed)
	}
}
