package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/git"
	"github.com/synclint/synclint/internal/source"
)

// gitRevision fetches one commit, without history, into a scratch repository
// and reads its files from there. Nothing is checked out.
func (f *Fetcher) gitRevision(ctx context.Context, ref source.Ref, have string) (result, error) {
	dir, err := os.MkdirTemp("", "synclint-git-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	repo := &scratch{dir: dir, stall: f.opts.Stall}
	if err := repo.aim(ctx, f.guard, ref.URL); err != nil {
		return result{}, err
	}
	if _, err := repo.output(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return result{}, err
	}
	r, err := repo.fetch(ctx, ref, have)
	if errors.Is(err, errMoved) {
		if err := f.followMove(ctx, repo); err != nil {
			return result{}, err
		}
		return repo.fetch(ctx, ref, have)
	}
	return r, err
}

// followMove finds where a repository has moved to. Git is not allowed to
// follow redirects itself, because they would not pass the guard.
func (f *Fetcher) followMove(ctx context.Context, repo *scratch) error {
	const suffix = "/info/refs"
	u, err := parseURL(repo.url)
	if err != nil {
		return err
	}
	probe := u.JoinPath(suffix)
	probe.RawQuery = "service=git-upload-pack"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, probe.String(), nil)
	if err != nil {
		return err
	}
	resp, err := f.network.client(login{}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	final := resp.Request.URL
	path, ok := strings.CutSuffix(final.Path, suffix)
	if !ok {
		return fmt.Errorf("%s redirects to a page that is no Git repository, perhaps to sign in", u.Host)
	}
	moved := &url.URL{Scheme: final.Scheme, Host: final.Host, Path: path}
	if sameOrigin(moved, u) {
		moved.User = u.User
	}
	return repo.aim(ctx, f.guard, moved.String())
}

// scpLike is Git's short form of an SSH URL. A host of one letter is a drive.
var scpLike = regexp.MustCompile(`^((?:\w[\w.-]*@)?\w[\w.-]+):([^:].*)$`)

// parseGitURL returns the URL in a form that shows its scheme and host.
func parseGitURL(text string) (*url.URL, error) {
	if m := scpLike.FindStringSubmatch(text); m != nil && !strings.Contains(text, "://") {
		text = "ssh://" + m[1] + "/" + m[2]
	}
	// Git decodes a URL before it looks for the host, so it could find another.
	u, err := parseURL(text)
	if err == nil && u.Scheme == "ssh" && strings.ContainsAny(u.User.String(), "%[") {
		return nil, refusef("the user of an SSH URL must be a plain name")
	}
	return u, err
}

func (s *scratch) fetch(ctx context.Context, ref source.Ref, have string) (result, error) {
	name, id, err := s.resolve(ctx, ref)
	if err != nil {
		return result{}, err
	}
	r := result{revision: id}
	if ref.Range != "" {
		r.version = strings.TrimPrefix(name, "refs/tags/")
	}
	if id == have {
		return r, nil
	}
	commit, err := s.download(ctx, name, id)
	if err != nil {
		return result{}, err
	}
	entries, err := s.runner().ListTree(ctx, commit)
	if err != nil {
		return result{}, fmt.Errorf("the repository has no commit %s", id)
	}
	r.content, err = s.content(ctx, entries)
	return r, err
}

// download fetches a reference, or a commit if name is its ID, and returns the
// name that it has in the scratch repository.
func (s *scratch) download(ctx context.Context, name, id string) (string, error) {
	isCommit := name == id
	isAbbreviated := isCommit && !commitID.MatchString(id)
	if !isAbbreviated {
		_, err := s.output(ctx, "fetch", "--quiet", "--no-tags", "--depth=1", "--", s.url, name)
		if !isCommit || !errors.Is(err, errNoSuchObject) {
			return "FETCH_HEAD", err
		}
	}
	// Every server gives an abbreviated commit only as part of the whole
	// history, and some servers any commit.
	_, err := s.output(ctx, "fetch", "--quiet", "--tags", "--", s.url, "+refs/heads/*:refs/heads/*")
	return id, err
}

// resolve returns the reference that ref names and the object that it points
// at. For a commit, both are its ID.
func (s *scratch) resolve(ctx context.Context, ref source.Ref) (name, id string, err error) {
	version := cmp.Or(ref.Version, "HEAD")
	if ref.Range == "" && commitID.MatchString(version) {
		return version, version, nil
	}
	args := []string{"ls-remote", "--heads", "--tags", "--refs", "--", s.url}
	isFullName := version == "HEAD" || strings.HasPrefix(version, "refs/")
	if ref.Range == "" && isFullName {
		args = []string{"ls-remote", "--", s.url, version}
	}
	listing, err := s.output(ctx, args...)
	if err != nil {
		return "", "", err
	}
	ids := map[string]string{}
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		ids[name] = id
	}
	if ref.Range == "" {
		for _, name := range []string{version, "refs/tags/" + version, "refs/heads/" + version} {
			if id, ok := ids[name]; ok {
				return name, id, nil
			}
		}
		if abbreviated.MatchString(version) {
			return version, version, nil
		}
	}
	// Argo CD takes a range wherever it takes a branch.
	tag, err := pickTag(tagsOf(ids), ref, cmp.Or(ref.Range, version))
	if err != nil && ref.Range == "" {
		err = fmt.Errorf("the repository has no branch or tag %s", version)
	}
	return "refs/tags/" + tag, ids["refs/tags/"+tag], err
}

// tagsOf lists the tags among a repository's references, in order.
func tagsOf(ids map[string]string) []string {
	var tags []string
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

// content reads the files of a commit.
func (s *scratch) content(ctx context.Context, entries []git.Entry) (*source.Content, error) {
	blobs, err := s.runner().Blobs(ctx)
	if err != nil {
		return nil, err
	}
	defer blobs.Close()
	content := source.NewContent(source.Git)
	for _, e := range entries {
		if err := addEntry(content, blobs, e); err != nil {
			return nil, fmt.Errorf("the commit %w", err)
		}
	}
	return content, nil
}

func addEntry(content *source.Content, blobs *git.BlobReader, e git.Entry) error {
	const maxLinkTarget = 4096
	if e.Mode == git.SubmoduleMode {
		return content.AddSubmodule(e.Name)
	}
	return blobs.Read(e.ID, func(size int64, blob io.Reader) error {
		if e.Mode != git.LinkMode || size > maxLinkTarget {
			return content.AddFile(e.Name, size, blob)
		}
		target, err := io.ReadAll(blob)
		if err != nil {
			return err
		}
		return content.AddLink(e.Name, string(target))
	})
}
