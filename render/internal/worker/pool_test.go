package worker

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if !Requested() {
		os.Exit(m.Run())
	}
	if Serve(map[string]Handler{"cat": Handle(cat)}) != nil {
		os.Exit(1)
	}
}

// cat prints a file, or does what the file says.
func cat(name string, ask Host) *Result {
	data := ask(Query{Op: Path, Name: name}).Data
	switch string(data) {
	case "die":
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	case "pid":
		data = []byte(strconv.Itoa(os.Getpid()))
	case "fail":
		return Failed(errors.New("told to fail"))
	}
	return &Result{Docs: []Doc{{Data: data}}}
}

func answer(text string) Answer {
	return Answer{Found: true, Data: []byte(text), Digest: sha256.Sum256([]byte(text))}
}

// wasRun renders a text in a new pool, and reports whether a worker was needed.
func wasRun(t *testing.T, dir, text string, trees ...string) bool {
	t.Helper()
	p := NewPool(1, DefaultTimeout, dir)
	defer p.Close()
	p.UseHistory(slices.Values(trees))
	result := p.Run(t.Context(), NewTask("cat", "file.yaml"), func(Query) Answer { return answer(text) })
	if result.Problem == nil {
		assert.Equal(t, text, string(result.Docs[0].Data))
	}
	ran, _ := p.Counts()
	return ran > 0
}

const plainSecret = "kind: Secret\nstringData: {password: hunter2}\n"

func TestAResultIsReusedWhileItsInputsAreTheSame(t *testing.T) {
	dir := t.TempDir()
	assert.True(t, wasRun(t, dir, "one"))
	assert.True(t, wasRun(t, dir, "two"))
	assert.False(t, wasRun(t, dir, "one"))
	assert.False(t, wasRun(t, dir, "two", "another history"))
}

func TestAResultWithASecretNeedsTheRepository(t *testing.T) {
	for _, text := range []string{plainSecret, "fail"} {
		dir := t.TempDir()
		assert.True(t, wasRun(t, dir, text, "first"))
		assert.False(t, wasRun(t, dir, text, "first"))
		assert.False(t, wasRun(t, dir, text, "second", "first"), "a later commit finds the key")
		assert.False(t, wasRun(t, dir, text, "second"), "and passes it on")
		assert.True(t, wasRun(t, dir, text, "unrelated"), "the right guess at every input is not confirmed")
		assert.True(t, wasRun(t, dir, text))
		assert.True(t, wasRun(t, dir, text), "nothing is kept outside Git")
	}
}

func TestTheDiskShowsNeitherOutputNorFileNames(t *testing.T) {
	dir := t.TempDir()
	wasRun(t, dir, "some output")
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.NotContains(t, string(data), "some output")
		assert.NotContains(t, string(data), "file.yaml")
	}
}

func TestTasksInTurnShareOneWorker(t *testing.T) {
	p := NewPool(4, DefaultTimeout, "")
	defer p.Close()
	p.Prepare()
	workerOf := func(name string) string {
		return string(p.Run(t.Context(), NewTask("cat", name), func(Query) Answer { return answer("pid") }).Docs[0].Data)
	}
	assert.Equal(t, workerOf("one"), workerOf("two"))
}

func TestNothingIsKeptBesideASensitiveResult(t *testing.T) {
	for _, isSensitive := range []bool{false, true} {
		p := NewPool(1, DefaultTimeout, t.TempDir())
		p.UseHistory(slices.Values([]string{"first"}))
		task := NewTask("cat", "file.yaml")
		task.Sensitive = isSensitive
		p.Run(t.Context(), task, func(Query) Answer { return answer("text") })
		p.Keep("name", []byte("derived"))
		data, _ := p.Recall("name")
		assert.Equal(t, isSensitive, data == nil)
		p.Close()
	}
}

func TestAResultSurvivesTheDiskWhole(t *testing.T) {
	for _, r := range []*Result{
		{},
		{Docs: []Doc{{Source: "a", Data: []byte("{}")}, {Data: []byte{}}}},
		{CRDFiles: []NamedFile{{"shop/crds/a.yaml", "0", "crds/a.yaml"}}, Derived: []string{"\xff"}},
		{Problem: &Problem{Message: "failed", Line: 3}, Caveats: []Caveat{{"reason", "remedy"}}},
	} {
		assert.Equal(t, r, decodeResult(r.encode()))
	}
	assert.Nil(t, decodeResult(nil))
	assert.Nil(t, decodeResult([]byte{9, 1}))
}

func TestAKilledWorkerIsTriedAgain(t *testing.T) {
	p := NewPool(1, DefaultTimeout, "")
	defer p.Close()
	answers := []string{"die", "lives"}
	result := p.Run(t.Context(), NewTask("cat", "a"), func(Query) Answer {
		text := answers[0]
		answers = answers[1:]
		return answer(text)
	})
	require.Nil(t, result.Problem)
	assert.Equal(t, "lives", string(result.Docs[0].Data))
}

func TestACrashIsReportedAndNotKept(t *testing.T) {
	dir := t.TempDir()
	assert.True(t, wasRun(t, dir, "die", "head"))
	assert.True(t, wasRun(t, dir, "die", "head"))
}

func TestHoldsSecret(t *testing.T) {
	for text, want := range map[string]bool{
		`{"kind":"ConfigMap","data":{"a":"Secret"}}`:                                false,
		`{"kind":"HelmRelease","data":{"from":[{"kind":"Secret","name":"a"}]}}`:     false,
		`{"kind":"Secret","data":{"a":""},"stringData":null}`:                       false,
		`{"kind":"Secret","data":{"a":"ENC[AES256_GCM,data:AAAA,type:str]"}}`:       false,
		`{"kind":"Secret","data":{"a":"ENC[AES256_GCM,data:AAAA]","b":"Yg=="}}`:     true,
		`{"kind":"HelmRelease","extra":[{"kind":"Secret","stringData":{"a":1}}]}`:   true,
		`{"kind":"ConfigMap","data":{"a":"kind: Secret\nstringData: {a: b}"}}`:      true,
		`{"kind":"ConfigMap","x":"{\"kind\": \"Secret\", \"data\":{\"a\":\"b\"}}"}`: true,
		"kind: Secret\nstringData:\n  a: *hunter2\n":                                true,
		"secretGenerator: [{name: a, envs: [a.env]}]":                               true,
		plainSecret: true,
	} {
		assert.Equal(t, want, holdsSecret([]byte(text)), text)
	}
}

func TestBuildIDFollowsTheContent(t *testing.T) {
	id := func(program string) string {
		found, err := buildID(strings.NewReader(program))
		require.NoError(t, err)
		return string(found)
	}
	padding := string(bytes.Repeat([]byte{0}, 1<<16))
	assert.Equal(t, id(padding+"a"), id(padding+"a"))
	assert.NotEqual(t, id(padding+"a"), id(padding+"b"))

	own, err := ownBuildID()
	require.NoError(t, err)
	assert.Len(t, own, 20, "the go command's ID is found without hashing the program")
}
