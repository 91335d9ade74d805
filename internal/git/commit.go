package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/tree"
)

// changed lists the files in which the working tree may differ from a commit.
// Git would run the repository's filters to be sure, so it is not asked to be.
func (r *Repo) changed(ctx context.Context, commit string) (map[string]blob, error) {
	out, err := r.run(ctx, "diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules", commit, "--")
	if err != nil {
		return nil, err
	}
	changed := map[string]blob{}
	for fields := records(out); len(fields) >= 2; fields = fields[2:] {
		// ":oldmode newmode oldid newid status"
		if parts := strings.Fields(fields[0]); len(parts) == 5 {
			changed[fields[1]] = blob{mode: parts[0][1:], id: parts[2]}
		}
	}
	return changed, nil
}

type blob struct{ mode, id string }

const (
	absentMode    = "000000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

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
			candidates[name] = blob{mode: absentMode}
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
		content, exists := contents[b.id]
		if f := files[name]; exists && f != nil && f.IsLink() == (b.mode == linkMode) {
			if now, err := f.Read(); err == nil && bytes.Equal(now, content.data) {
				continue
			}
		}
		changed = append(changed, name)
		read := func() ([]byte, error) { return content.data, content.err }
		switch {
		case !exists:
			delete(files, name)
		case b.mode == linkMode:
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

// read returns the content of blobs by their ID.
func (r *Repo) read(ctx context.Context, blobs map[string]blob) (map[string]content, error) {
	var ids strings.Builder
	names := map[string]string{}
	for name, b := range blobs {
		if b.mode != absentMode && b.mode != submoduleMode && names[b.id] == "" {
			ids.WriteString(b.id + "\n")
			names[b.id] = name
		}
	}
	contents := map[string]content{}
	if len(names) == 0 {
		return contents, nil
	}
	cmd := r.Command(ctx, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	out := bufio.NewReader(pipe)
	for i := 0; err == nil && i < len(names); i++ {
		err = readBlob(out, names, contents)
	}
	_, _ = io.Copy(io.Discard, out) // Let git finish.
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return contents, nil
}

func readBlob(out *bufio.Reader, names map[string]string, into map[string]content) error {
	header, err := out.ReadString('\n')
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return fmt.Errorf("the clone lacks a file of the base (%s); fetch without --filter", strings.TrimSpace(header))
	}
	size, _ := strconv.Atoi(fields[2]) // Git prints a number.
	if size > tree.MaxFileSize {
		into[fields[0]] = content{err: fmt.Errorf("%s %w", names[fields[0]], tree.ErrTooLarge)}
		_, err = out.Discard(size + len("\n"))
		return err
	}
	data := make([]byte, size+len("\n"))
	_, err = io.ReadFull(out, data)
	into[fields[0]] = content{data: data[:size]}
	return err
}
