package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
)

// changed lists the files in which the working tree may differ from a commit.
// Git would run the repository's filters to be sure, so it is not asked to be.
func (r *Repo) changed(ctx context.Context, commit string) (map[string]Blob, error) {
	out, err := r.run(ctx, "diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules", commit, "--")
	if err != nil {
		return nil, err
	}
	changed := map[string]Blob{}
	for fields := records(out); len(fields) >= 2; fields = fields[2:] {
		// ":oldmode newmode oldid newid status"
		if parts := strings.Fields(fields[0]); len(parts) == 5 {
			changed[fields[1]] = Blob{Name: fields[1], Mode: parts[0][1:], ID: parts[2]}
		}
	}
	return changed, nil
}

const absentMode = "000000"

// Commit returns the tree of a commit, and the paths in which the working tree
// differs from it. The two share the files that are the same, and so all that
// is worked out from them.
func (r *Repo) Commit(ctx context.Context, commit string, working *tree.Tree) (*tree.Tree, []string, error) {
	candidates, err := r.changed(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	untracked, err := r.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, nil, err
	}
	for _, name := range records(untracked) {
		if _, ok := candidates[name]; !ok {
			candidates[name] = Blob{Name: name, Mode: absentMode}
		}
	}
	contents, err := r.read(ctx, candidates)
	if err != nil {
		return nil, nil, err
	}

	files := make(map[string]*tree.File, len(working.Paths()))
	for _, name := range working.Paths() {
		files[name] = working.Entry(name)
	}
	var changed []string
	for name, b := range candidates {
		content, exists := contents[name]
		if f := files[name]; exists && f != nil && f.IsLink() == (b.Mode == LinkMode) {
			if now, err := f.Read(); err == nil && bytes.Equal(now, content.data) {
				continue
			}
		}
		changed = append(changed, name)
		read := func() ([]byte, error) { return content.data, content.err }
		switch {
		case !exists:
			delete(files, name)
		case b.Mode == LinkMode:
			files[name] = tree.NewLink(name, read)
		default:
			files[name] = tree.NewFile(name, read)
		}
	}
	slices.Sort(changed)
	return tree.New(files), changed, nil
}

type content struct {
	data []byte
	err  error
}

// read returns the content of blobs by their name.
func (r *Repo) read(ctx context.Context, blobs map[string]Blob) (map[string]content, error) {
	wanted := slices.DeleteFunc(slices.Collect(maps.Values(blobs)), func(b Blob) bool { return b.Mode == absentMode || b.Mode == SubmoduleMode })
	contents := make(map[string]content, len(wanted))
	command := func(args ...string) *exec.Cmd { return r.Command(ctx, args...) }
	err := ReadBlobs(command, wanted, func(b Blob, size int64, from io.Reader) error {
		if size > tree.MaxFileSize {
			contents[b.Name] = content{err: fmt.Errorf("%s %w", b.Name, tree.ErrTooLarge)}
			return nil
		}
		data := make([]byte, size)
		contents[b.Name] = content{data: data}
		_, err := io.ReadFull(from, data)
		return err
	})
	switch {
	case errors.Is(err, ErrNoBlob):
		return nil, fmt.Errorf("the clone %w in the base; fetch without --filter", err)
	case err != nil:
		return nil, fmt.Errorf("the base %w", err)
	}
	return contents, nil
}
