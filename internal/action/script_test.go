package action

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/github/githubtest"
)

const (
	releasedCommit = "1111111111111111111111111111111111111111"
	tagObject      = "2222222222222222222222222222222222222222"
)

// serveReleases serves acme/synclint, whose release v1.2.3 is sound and whose
// release v1.2.2 has a wrong checksum. For v1.2.1 and v1.2.0 it asks to sign in.
func serveReleases(t *testing.T) string {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	packer := tar.NewWriter(zipper)
	require.NoError(t, packer.AddFS(fstest.MapFS{"synclint": {Data: []byte("binary"), Mode: 0o755}}))
	require.NoError(t, packer.Close())
	require.NoError(t, zipper.Close())

	// Git's dumb protocol is enough to list tags.
	site := fstest.MapFS{
		"acme/synclint/HEAD": {Data: []byte("ref: refs/heads/main\n")},
		"acme/synclint/info/refs": {Data: fmt.Appendf(nil,
			"%[1]s\trefs/tags/v1\n%[2]s\trefs/tags/v1.2.3\n%[1]s\trefs/tags/v1.2.3^{}\n", releasedCommit, tagObject)},
	}
	for version, summed := range map[string][]byte{"1.2.3": archive.Bytes(), "1.2.2": nil} {
		dir := "acme/synclint/releases/download/v" + version + "/"
		name := "synclint_" + version + "_darwin_amd64.tar.gz"
		site[dir+name] = &fstest.MapFile{Data: archive.Bytes()}
		site[dir+"checksums.txt"] = &fstest.MapFile{Data: fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(summed), name)}
	}
	page := &fstest.MapFile{Data: []byte("<html>Sign in</html>")}
	site["acme/synclint/releases/download/v1.2.1/checksums.txt"] = page
	site["acme/synclint/releases/download/v1.2.1/synclint_1.2.1_darwin_amd64.tar.gz"] = page
	site["acme/synclint/releases/download/v1.2.0/checksums.txt"] = &fstest.MapFile{
		Data: fmt.Appendf(nil, "%x  synclint_1.2.0_darwin_amd64.tar.gz\n", sha256.Sum256(archive.Bytes())),
	}
	site["acme/synclint/releases/download/v1.2.0/synclint_1.2.0_darwin_amd64.tar.gz"] = page
	server := httptest.NewServer(http.FileServerFS(site))
	t.Cleanup(server.Close)
	return server.URL
}

func TestScriptFindsTheBinary(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("scripts/action.sh needs %s", program)
		}
	}
	server := serveReleases(t)
	find := func(ref string, source fstest.MapFS) (key string, downloaded bool, err error) {
		temp := t.TempDir()
		actionPath := filepath.Join(temp, "_actions/acme/synclint", ref)
		output := filepath.Join(temp, "output")
		require.NoError(t, os.CopyFS(actionPath, source))
		cmd := exec.Command("bash", "../../scripts/action.sh", "find-binary")
		cmd.Env = append(githubtest.GitEnv(), "GITHUB_ACTION_PATH="+actionPath, "GITHUB_OUTPUT="+output,
			"GITHUB_SERVER_URL="+server, "RUNNER_TEMP="+temp, "RUNNER_OS=macOS", "RUNNER_ARCH=X64")
		if log, runErr := cmd.CombinedOutput(); runErr != nil {
			err = fmt.Errorf("%w: %s", runErr, log)
		}
		outputs, _ := os.ReadFile(output)
		_, key, _ = strings.Cut(string(outputs), "key=")
		_, statErr := os.Stat(filepath.Join(temp, "synclint-bin", "synclint"))
		return key, statErr == nil, err
	}

	source := fstest.MapFS{"main.go": {Data: []byte("one")}}
	for ref, released := range map[string]bool{"v1.2.3": true, "v1": true, releasedCommit: true, "main": false, "v9.9.9": false, "v1.2.1": false, "v1.2.0": false} {
		key, downloaded, err := find(ref, source)
		require.NoError(t, err, ref)
		assert.Equal(t, released, downloaded, ref)
		assert.Equal(t, released, key == "", ref)
	}

	_, downloaded, err := find("v1.2.2", source)
	assert.ErrorContains(t, err, "does not match the checksum")
	assert.False(t, downloaded)

	key, _, _ := find("main", source)
	withDocs, _, _ := find("other", fstest.MapFS{"main.go": source["main.go"], "docs/page.md": {}})
	edited, _, _ := find("main", fstest.MapFS{"main.go": {Data: []byte("two")}})
	assert.Equal(t, key, withDocs)
	assert.NotEqual(t, key, edited)
}
