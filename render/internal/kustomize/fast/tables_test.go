package fast

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite mergekeys.json")

// TestFieldsAgreeWithKustomize reads the lists of fields in Kustomize's source,
// so that an upgrade which changes one fails here.
func TestFieldsAgreeWithKustomize(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kustomize/api").Output()
	require.NoError(t, err)
	// read decodes the YAML in the raw string literals of some files.
	read := func(into any, files ...string) {
		var text string
		for _, name := range files {
			source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "internal/konfig/builtinpluginconsts", name+".go"))
			require.NoError(t, err)
			literals := strings.Split(string(source), "`")
			text += literals[len(literals)-2]
		}
		require.NoError(t, k8syaml.UnmarshalStrict([]byte(text), into))
	}
	for _, tt := range []struct {
		ours  types.FsSlice
		files []string
	}{
		{commonLabelFields, []string{"commonlabels", "metadatalabels", "volumeclaimmetadatalabels"}},
		{templateLabelFields, []string{"templatelabels", "metadatalabels"}},
		{annotationFields, []string{"commonannotations"}},
		{namespaceFields, []string{"namespace"}},
		{types.FsSlice{nameField}, []string{"nameprefix"}},
		{types.FsSlice{nameField}, []string{"namesuffix"}},
		{replicaFields, []string{"replicas"}},
		{imageFields, []string{"images"}},
	} {
		var theirs map[string]types.FsSlice
		read(&theirs, tt.files...)
		require.Len(t, theirs, 1)
		for name, specs := range theirs {
			assert.ElementsMatch(t, specs, tt.ours, name)
		}
	}

	var config configuration
	read(&config, "namereference")
	var theirs []reference
	for _, entry := range config.NameReference {
		theirs = append(theirs, referencesTo(entry.Gvk, entry.FieldSpecs)...)
	}
	assert.Equal(t, describe(theirs), describe(builtinReferences()))
}

func describe(references []reference) []string {
	lines := map[string]bool{}
	for _, r := range references {
		lines[fmt.Sprint(r.target, r.field)] = true
	}
	return slices.Sorted(maps.Keys(lines))
}

// TestMergeKeys derives mergekeys.json from the schema in Kustomize.
func TestMergeKeys(t *testing.T) {
	kindsByLists := map[string][]string{}
	for _, gvk := range schemaKinds(t) {
		lists := map[string][]string{}
		collectLists(openapi.SchemaForResourceType(gvk.AsTypeMeta()), nil, lists)
		encoded, err := json.Marshal(lists)
		require.NoError(t, err)
		kindsByLists[string(encoded)] = append(kindsByLists[string(encoded)], gvk.ApiVersion()+" "+gvk.Kind)
	}
	var lines [][]byte
	for _, lists := range slices.Sorted(maps.Keys(kindsByLists)) {
		entry := mergeKeysEntry{Kinds: slices.Sorted(slices.Values(kindsByLists[lists]))}
		require.NoError(t, json.Unmarshal([]byte(lists), &entry.Lists))
		line, err := json.Marshal(entry)
		require.NoError(t, err)
		lines = append(lines, line)
	}
	want := fmt.Sprintf("[\n%s\n]\n", bytes.Join(lines, []byte(",\n")))
	if *update {
		require.NoError(t, os.WriteFile("mergekeys.json", []byte(want), 0o644))
		return
	}
	assert.JSONEq(t, want, string(mergeKeysJSON), "run the test with -update")
	containers := mergedListsOf("apps/v1", "Deployment").field("spec").field("template").field("spec").field("containers")
	assert.Equal(t, []string{kyaml.NameField}, containers.keys)
}

func schemaKinds(t *testing.T) []resid.Gvk {
	var all []resid.Gvk
	for _, definition := range openapi.Schema().Definitions {
		encoded, err := json.Marshal(definition.Extensions["x-kubernetes-group-version-kind"])
		require.NoError(t, err)
		var kinds []resid.Gvk
		require.NoError(t, json.Unmarshal(encoded, &kinds))
		all = append(all, kinds...)
	}
	return all
}

// collectLists finds the merged lists that a patch reaches: it descends through
// maps and merged lists alone.
func collectLists(schema *openapi.ResourceSchema, path []string, lists map[string][]string) {
	const maxDepth = 12 // A CRD's schema is recursive.
	if schema == nil || len(path) > maxDepth {
		return
	}
	strategy, keys := schema.PatchStrategyAndKeyList()
	if schema.Schema.Type.Contains("array") && slices.Contains(strings.Split(strategy, ","), "merge") {
		lists[strings.Join(path, ".")] = keys
		schema = schema.Elements()
	}
	for field := range schema.Schema.Properties {
		collectLists(schema.Field(field), append(slices.Clip(path), field), lists)
	}
}
