package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
)

// Errors that a read can end in, besides fs.ErrNotExist and an UnavailableError.
var (
	ErrTooLarge = fmt.Errorf("exceeds the limit of %d MiB for a file", MaxFileSize>>20)
	ErrOutside  = errors.New("leads outside the repository")
)

// A notExistError is fs.ErrNotExist for a path. It is worded only when asked,
// since most callers just want to know whether the path exists.
type notExistError struct{ name string }

func (e *notExistError) Error() string { return e.name + ": " + fs.ErrNotExist.Error() }

func (e *notExistError) Unwrap() error { return fs.ErrNotExist }

// An UnavailableError says that a file exists, but that this checkout does not
// hold its content. It is no fault of the repository: whatever needs the file
// is unverified.
type UnavailableError struct {
	cause string
	// Remedy says how to make such files readable. It names no particular file.
	Remedy string
}

func (e *UnavailableError) Error() string { return e.cause }

// The reasons why a file's content is unavailable. Each follows the file's name.
var (
	ErrSparse error = &UnavailableError{
		cause:  "is not checked out",
		Remedy: "check the whole repository out, or lint with --fetch",
	}
	ErrSubmodule error = &UnavailableError{
		cause:  "lies in a submodule that is not checked out",
		Remedy: "check the submodules out",
	}
	ErrNotCloned error = &UnavailableError{
		cause:  "is left out of this partial clone",
		Remedy: "lint with --fetch, or clone without --filter",
	}
	ErrLFS error = &UnavailableError{
		cause:  "is only a pointer to a file in Git LFS",
		Remedy: "run git lfs pull, or set lfs: true for actions/checkout",
	}
	ErrLocked error = &UnavailableError{
		cause:  "is encrypted with git-crypt",
		Remedy: "run git-crypt unlock first",
	}
)

// lfsPointer matches a whole pointer file, as docs/spec.md of Git LFS defines it.
var lfsPointer = regexp.MustCompile(`\Aversion https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n` +
	`(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*\z`)

// Plain returns the content of the named file, or an error if the content only
// stands in for the real one: a Git LFS pointer, or git-crypt's ciphertext.
func Plain(name string, data []byte) ([]byte, error) {
	const maxPointerSize = 1024
	if bytes.HasPrefix(data, []byte("\x00GITCRYPT\x00")) {
		return nil, fmt.Errorf("%s %w", name, ErrLocked)
	}
	if len(data) < maxPointerSize && lfsPointer.Match(data) {
		return nil, fmt.Errorf("%s %w", name, ErrLFS)
	}
	return data, nil
}
