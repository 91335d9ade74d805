package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/internal/model"
)

func compare(t *testing.T, before, after string) *Diff {
	t.Helper()
	parse := func(text string) *model.Object {
		data, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		o, err := model.ParseObject(data)
		require.NoError(t, err)
		return o
	}
	secrets := &model.Secrets{}
	secrets.Add("hunter2-old")
	secrets.Add("hunter2-new")
	return Objects(parse(before), parse(after), secrets.Mask)
}

func TestText(t *testing.T) {
	oldSum := strings.Repeat("a", 64)
	newSum := strings.Repeat("b", 64)
	for name, c := range map[string]struct{ before, after, want string }{
		"nulls and the status are no change": {`{a: 1, b: null, status: {x: 1}}`, `{a: 1}`, ""},
		"a scalar":                           {`{spec: {replicas: 2}}`, `{spec: {replicas: 3}}`, "  spec.replicas\n-   2\n+   3\n"},
		"a type":                             {`{port: 80}`, `{port: "80"}`, "  port\n-   80\n+   \"80\"\n"},
		"an empty map means something":       {`{spec: {}}`, `{spec: {emptyDir: {}}}`, "  spec.emptyDir\n+   {}\n"},
		"items are paired by name": {
			`{env: [{name: A, value: a}, {name: C, value: c}]}`, `{env: [{name: B, value: b}, {name: C, value: d}]}`,
			"  env[A]\n-   name: A\n-   value: a\n  env[C].value\n-   c\n+   d\n  env[B]\n+   name: B\n+   value: b\n",
		},
		"a list of scalars": {`{args: [a, b]}`, `{args: [a, c, b]}`, "  args\n    - a\n+   - c\n    - b\n"},
		"a long text": {
			`{text: "1\n2\n3\n4\n5\n6\n7\n"}`, `{text: "1\n2\n3\nfour\n5\n6\n7\n"}`,
			"  text\n    2\n    3\n-   4\n+   four\n    5\n    6\n",
		},
		"digests are shortened": {
			`{image: "web@sha256:` + oldSum + `"}`, `{image: "web@sha256:` + newSum + `"}`,
			"  image\n-   web@sha256:aaaaaaaaaaaa…\n+   web@sha256:bbbbbbbbbbbb…\n",
		},
		"noise": {
			`{metadata: {labels: {helm.sh/chart: a-1}, annotations: {checksum/config: ` + oldSum + `}}}`,
			`{metadata: {labels: {helm.sh/chart: a-2}, annotations: {checksum/config: ` + newSum + `}}}`,
			"  not shown: checksums and version labels\n",
		},
		"a version in a selector is no noise": {
			`{selector: {matchLabels: {chart: a-1}}}`, `{selector: {matchLabels: {chart: a-2}}}`,
			"  selector.matchLabels.chart\n-   a-1\n+   a-2\n",
		},
		"the keys of a Secret": {
			`{kind: Secret, stringData: {gone: a, same: plain, edited: a}}`, `{kind: Secret, data: {same: cGxhaW4=, edited: Yg==, new: Yg==}}`,
			"  data.edited\n~   <secret> changes\n  data.gone\n-   <secret>\n  data.new\n+   <secret>\n",
		},
		"a value that came from a Secret": {`{url: "db://hunter2-old@x"}`, `{url: "db://hunter2-new@x"}`, "  url\n~   a <secret> in it changes\n"},
	} {
		assert.Equal(t, c.want, compare(t, c.before, c.after).String(), name)
	}
}

func TestTheOrderOfNamedItemsIsAChange(t *testing.T) {
	d := compare(t, `{init: [{name: a}, {name: b}]}`, `{init: [{name: b}, {name: a}]}`)
	assert.Contains(t, d.String(), "init[order]")
}

func TestSecretsAreMaskedWhereverTheyStand(t *testing.T) {
	for _, shape := range []string{
		`{kind: Secret, stringData: {key: %s}}`,
		`{kind: Secret, stringData: %s}`,
		`{kind: Secret, data: {key: [%s]}}`,
		`{spec: {values: {extra: [{kind: Secret, stringData: {key: %s}}]}}}`,
		`{spec: {values: "extra:\n- kind: Secret\n  stringData:\n    key: %s\n"}}`,
		`{spec: {patches: [{target: {kind: Secret}, patch: "- {op: add, path: /stringData/key, value: %s}"}]}}`,
		`{spec: {password: "ENC[AES256_GCM,data:%s]"}}`,
	} {
		for _, before := range []string{fmt.Sprintf(shape, "planted-1"), `{}`} {
			d := compare(t, before, fmt.Sprintf(shape, "planted-2"))
			assert.Contains(t, d.String(), model.Masked, shape)
			assert.NotContains(t, fmt.Sprint(d.String(), d.Highlights()), "planted", shape)
		}
	}
}

func TestASchemaIsSummarised(t *testing.T) {
	crd := func(properties string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {versions: [{name: v1, schema: {openAPIV3Schema:
 {properties: {spec: {properties: ` + properties + `}}}}}]}}`
	}
	before := crd(`{size: {type: integer, description: old}, zone: {type: string}}`)
	assert.Equal(t,
		"  spec.versions[v1].schema\n    1 field removed, 1 added, 1 altered\n-   spec.zone\n+   spec.disk\n~   spec.size\n",
		compare(t, before, crd(`{size: {type: string}, disk: {properties: {a: {}, b: {}}}}`)).String())
	assert.Equal(t,
		"  not shown: descriptions in its schema\n",
		compare(t, before, crd(`{size: {type: integer, description: new}, zone: {type: string}}`)).String())
}

func TestALongLineKeepsThePlaceThatDiffers(t *testing.T) {
	filler := strings.Repeat("x", 1000)
	lines := compare(t, `{json: `+filler+`OLD`+filler+`}`, `{json: `+filler+`NEW`+filler+`}`).Lines()
	require.Len(t, lines, 3)
	assert.Contains(t, lines[1].Text, "OLD")
	assert.Contains(t, lines[2].Text, "NEW")
	assert.LessOrEqual(t, len(lines[2].Text), longLine)
}

func TestHighlightsLeadWithTheImage(t *testing.T) {
	d := compare(t,
		`{spec: {containers: [{name: main, args: [a], image: "example.com/shop/web:1.4.2"}]}}`,
		`{spec: {containers: [{name: main, image: "example.com/shop/web:1.5.0"}]}}`)
	assert.Equal(t, []Highlight{
		{Field: "image", Before: "web:1.4.2", After: "web:1.5.0", Op: Altered},
		{Field: "containers[main].args", Op: Removed},
	}, d.Highlights())
}
