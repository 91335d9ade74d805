package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/synclint/synclint/internal/tree"
)

// idleTime is how long the git process of a store outlives its last read.
const idleTime = time.Second

// A store makes files whose content is read from Git's objects when it is first
// wanted. So a blob that a partial clone lacks matters only to what reads it.
type store struct {
	// ctx is kept because a tree.File is read without one.
	ctx  context.Context
	repo *Repo
	// submodule is the repository's path within the one under review, or "".
	submodule string

	mu    sync.Mutex
	files map[Entry]*tree.File
	// unsearched are the commits whose missing objects are not yet in missing.
	unsearched []string
	missing    map[string]bool
	fetchErr   error
	reader     *BlobReader // nil while idle
	idle       *time.Timer
}

func newStore(ctx context.Context, repo *Repo, submodule string) *store {
	return &store{
		ctx:        ctx,
		repo:       repo,
		submodule:  submodule,
		files:      map[Entry]*tree.File{},
		unsearched: []string{"HEAD"},
		missing:    map[string]bool{},
	}
}

// addCommit announces that files of a commit will be asked for.
func (s *store) addCommit(commit string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsearched = append(s.unsearched, commit)
}

// file returns the same File for the same entry. ifAbsent is the error of a
// read if the clone lacks the content.
func (s *store) file(e Entry, ifAbsent error) *tree.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.files[e]; f != nil {
		return f
	}
	name := path.Join(s.submodule, e.Name)
	read := func() ([]byte, error) {
		data, err := s.read(e)
		if errors.Is(err, errNoBlob) {
			err = s.explainAbsence(ifAbsent)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		return tree.Plain(name, data)
	}
	source := e.Name
	if s.submodule != "" {
		source = "" // Its lines belong to another repository, so no finding may point there.
	}
	switch e.Mode {
	case SubmoduleMode:
		s.files[e] = tree.Submodule(source)
	case LinkMode:
		s.files[e] = tree.NewLink(source, read)
	default:
		s.files[e] = tree.NewFile(source, read)
	}
	return s.files[e]
}

func (s *store) explainAbsence(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetchErr != nil {
		return fmt.Errorf("%w, and could not be fetched", cause)
	}
	return cause
}

func (s *store) read(e Entry) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findMissing()
	if s.missing[e.ID] && s.fetchErr == nil && s.repo.Access != nil {
		s.fetchWith(e)
	}
	if s.missing[e.ID] {
		return nil, errNoBlob
	}
	if err := s.wake(); err != nil {
		return nil, err
	}
	var data []byte
	err := s.reader.Read(e.ID, func(size int64, content io.Reader) error {
		if size > tree.MaxFileSize {
			return tree.ErrTooLarge
		}
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	if err != nil {
		s.closeReader()
	}
	return data, err
}

// wake makes sure that the git process runs. It ends itself when idle, so that
// a tree need not be closed.
func (s *store) wake() error {
	if s.reader != nil {
		s.idle.Reset(idleTime)
		return nil
	}
	reader, err := s.repo.offline(s.ctx).Blobs(s.ctx)
	if err != nil {
		return err
	}
	s.reader = reader
	s.idle = time.AfterFunc(idleTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.closeReader()
	})
	return nil
}

func (s *store) closeReader() {
	if s.reader != nil {
		s.idle.Stop()
		s.reader.Close()
		s.reader = nil
	}
}

// findMissing lists what a partial clone lacks. To ask cat-file instead would
// cost a process for each such blob, since it exits at the first.
func (s *store) findMissing() {
	if len(s.unsearched) == 0 || s.repo.configuration(s.ctx).promisor == "" {
		return
	}
	args := append([]string{"rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=print"}, s.unsearched...)
	out, _ := s.repo.run(s.ctx, append(args, "--")...) // Without the list, each read finds out for itself.
	for _, line := range strings.Fields(out) {
		if id, ok := strings.CutPrefix(line, "?"); ok {
			s.missing[id] = true
		}
	}
	s.unsearched = nil
}

// fetchWith fetches a missing blob along with those that are likely to be read
// next: all manifests, and for any other file its directory.
func (s *store) fetchWith(wanted Entry) {
	var ids []string
	for e := range s.files {
		isNeighbour := !isManifest(wanted.Name) && path.Dir(e.Name) == path.Dir(wanted.Name)
		if s.missing[e.ID] && (isManifest(e.Name) || isNeighbour) {
			ids = append(ids, e.ID)
		}
	}
	slices.Sort(ids)
	s.fetchErr = s.repo.fetchBlobs(s.ctx, slices.Compact(ids))
	if s.fetchErr != nil {
		return
	}
	for _, id := range ids {
		delete(s.missing, id)
	}
	s.closeReader() // A new process is sure to see the new pack.
}

// isManifest reports whether a file's name is that of YAML or JSON.
func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}
