package git

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// The modes of a tree's entries that are no plain files.
const (
	LinkMode      = "120000"
	SubmoduleMode = "160000"
)

// A Blob is an entry of a tree.
type Blob struct{ Name, Mode, ID string }

// ErrNoBlob says that a repository lacks an object, as a partial clone does.
var ErrNoBlob = errors.New("lacks the content")

// ReadBlobs streams each blob to visit, which need not read all of it. command
// prepares a run of git in the repository that holds them.
func ReadBlobs(command func(args ...string) *exec.Cmd, blobs []Blob, visit func(b Blob, size int64, content io.Reader) error) error {
	if len(blobs) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.ID + "\n")
	}
	cmd := command("cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot be read: run git: %w", err)
	}
	defer func() {
		// All that was wanted has been read, or has failed already.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()

	out := bufio.NewReader(pipe)
	for _, b := range blobs {
		var id string
		var size int64
		if _, err := fmt.Fscanf(out, "%s blob %d\n", &id, &size); err != nil {
			return fmt.Errorf("%w of %q", ErrNoBlob, b.Name)
		}
		content := &io.LimitedReader{R: out, N: size}
		if err := visit(b, size, content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, out, content.N+int64(len("\n"))); err != nil {
			return fmt.Errorf("%w of %q", ErrNoBlob, b.Name)
		}
	}
	return nil
}
