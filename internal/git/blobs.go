package git

import (
	"bufio"
	"context"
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

// An Entry is a file, a link or a submodule in a commit or in the index.
type Entry struct{ Name, Mode, ID string }

// ListTree lists the entries of a commit.
func (r Runner) ListTree(ctx context.Context, commit string) ([]Entry, error) {
	out, err := r.Output(ctx, "ls-tree", "-r", "-z", commit+"^{commit}")
	var entries []Entry
	for _, record := range records(out) {
		// "MODE TYPE ID\tNAME"
		head, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 3 {
			entries = append(entries, Entry{Name: name, Mode: fields[0], ID: fields[2]})
		}
	}
	return entries, err
}

var errNoBlob = errors.New("lacks the content of a file")

// A BlobReader reads any number of blobs through one git process. It serves one
// goroutine at a time, and is of no use after an error.
type BlobReader struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

// Blobs starts a BlobReader, which the caller must close.
func (r Runner) Blobs(ctx context.Context) (*BlobReader, error) {
	cmd := r.command(ctx, "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("run git cat-file: %w", err)
	}
	return &BlobReader{cmd: cmd, in: in, out: bufio.NewReader(out)}, nil
}

// Read streams a blob to visit, which need not read all of it.
func (b *BlobReader) Read(id string, visit func(size int64, content io.Reader) error) error {
	if _, err := fmt.Fprintln(b.in, id); err != nil {
		return errNoBlob
	}
	header, _ := b.out.ReadString('\n') // One that is cut short does not parse.
	var size int64
	if _, err := fmt.Sscanf(header, id+" blob %d\n", &size); err != nil {
		return errNoBlob
	}
	content := &io.LimitedReader{R: b.out, N: size}
	if err := visit(size, content); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, b.out, content.N+int64(len("\n"))); err != nil {
		return errNoBlob
	}
	return nil
}

// Close ends the process. All that was wanted has been read, or has failed already.
func (b *BlobReader) Close() {
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
}
