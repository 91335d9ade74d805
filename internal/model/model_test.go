package model

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGlob(t *testing.T) {
	for pattern, texts := range map[string]map[string]bool{
		"*":        {"": true, "a/b": true},
		"team-*":   {"team-": true, "team-a": true, "steam-a": false},
		"*-web":    {"a-web-web": true, "a-webs": false},
		"a?c":      {"aéc": true, "ac": false},
		"a*b*c":    {"abxbc": true, "abcb": false},
		"[a]":      {"[a]": true, "a": false},
		"*a*a*a*b": {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa": false},
	} {
		for text, want := range texts {
			assert.Equal(t, want, Glob(pattern, text), "%q against %q", text, pattern)
		}
	}
}

func TestSelects(t *testing.T) {
	assert.True(t, Selects(nil, "any"))
	assert.True(t, Selects([]string{"!kube-*"}, "shop"))
	assert.False(t, Selects([]string{"team-*"}, "shop"))
	assert.False(t, Selects([]string{"!team-b", "team-*"}, "team-b"))
	assert.True(t, Selects([]string{"prod"}, ClusterNames("clusters/prod")...))
	assert.True(t, Selects([]string{"edge"}, ClusterNames("clusters/prod:edge")...))
}

func TestUnknownDecidesOnlyWhatItMust(t *testing.T) {
	assert.Equal(t, Fails, Unknown.And(Fails))
	assert.Equal(t, Unknown, Unknown.And(Holds))
	assert.Equal(t, Holds, Unknown.Or(Holds))
	assert.Equal(t, Unknown, Unknown.Or(Fails))
	assert.Equal(t, Unknown, Unknown.Not())
}

func TestVersions(t *testing.T) {
	for text, patched := range map[string]bool{"2.8": true, "v2.8.4": true, "2.8.x": true, "v2.8.3+build": false, "3.0.0": true, "2.7": false} {
		v, ok := ParseVersion(text)
		require.True(t, ok, text)
		assert.Equal(t, patched, v.AtLeastPatch(2, 8, 4), text)
	}
	for _, text := range []string{"", "2.x", "latest", "2"} {
		_, ok := ParseVersion(text)
		assert.False(t, ok, text)
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	const labels = `{"a":"x\"y","b":true,"c":1.5,"d":null,"e":[1]}`
	o, err := ParseObject([]byte(`{"kind":"A","metadata":{"labels":` + labels + `,"annotations":["x"]}}`))
	require.NoError(t, err)
	assert.Equal(t, Values{"a": {`x"y`, String}, "b": {"true", Boolean}, "c": {"1.5", Number}, "d": {"", Null}, "e": {"[1]", Collection}}, o.Labels)
	assert.Contains(t, o.Annotations, NotAMap)
	again, err := json.Marshal(o.Labels)
	require.NoError(t, err)
	assert.JSONEq(t, labels, string(again))
}

func TestPlaceholdersExplainThemselves(t *testing.T) {
	var p Placeholders
	token := p.New("${DOMAIN}", "it is encrypted", "give it")
	assert.Equal(t, token, new(Placeholders).New("${DOMAIN}", "it is encrypted", "give it"))
	assert.True(t, IsUnknown("www."+token))
	assert.Equal(t, "www.${DOMAIN}", p.Display("www."+token))
	assert.Equal(t, Gap{Reason: "it is encrypted", Remedy: "give it"}, p.Why("www."+token))
}

func TestSecretsAreMaskedWithoutGarblingWords(t *testing.T) {
	var s Secrets
	for _, value := range []string{"password", "true", "a-long-api-token", `quo"ted`} {
		s.Add(value)
	}
	assert.Equal(t, "onepassword <secret> true x<secret>y", s.Mask("onepassword password true xa-long-api-tokeny"))
	assert.True(t, s.In([]byte(`{"v":"quo\"ted"}`)))
	assert.False(t, s.In([]byte("true")))
}
