package job

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
)

// A Checkout is the repository under review, and the names that mean it.
type Checkout struct {
	Tree *tree.Tree
	// URLs are normalised.
	URLs     []string
	Branches []string
	// AtHand holds other repositories by normalised URL.
	AtHand map[string]*tree.Tree
}

var (
	urlParts = regexp.MustCompile(`^(?:[a-z][a-z0-9+]*://)?(?:[^@/]*@)?([^:/]*)(?::\d+(?:/|$)|[:/]|$)(.*)$`)
	// In user@host:path, digits after the colon are an owner and not a port.
	scpLike = regexp.MustCompile(`^[^@/:]*@([^:/]*):`)
)

// NormalizeURL reduces the spellings of a Git URL to one: "host/owner/name".
func NormalizeURL(url string) string {
	known, ok := normalized.Load(url)
	if !ok {
		known, _ = normalized.LoadOrStore(url, normalize(url))
	}
	return known.(string)
}

// normalized keeps NormalizeURL's results, as thousands of deliveries name the same few URLs.
var normalized sync.Map

// sshHosts leads from the hosts that serve SSH on port 443 to their forges.
var sshHosts = map[string]string{
	"ssh.github.com":       "github.com",
	"altssh.gitlab.com":    "gitlab.com",
	"altssh.bitbucket.org": "bitbucket.org",
}

func normalize(url string) string {
	url = scpLike.ReplaceAllString(strings.ToLower(strings.TrimSpace(url)), "$1/")
	if m := urlParts.FindStringSubmatch(url); m != nil {
		url = cmp.Or(sshHosts[m[1]], m[1]) + "/" + strings.TrimLeft(m[2], "/")
	}
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// IsOwnURL reports whether a URL is one of this repository's.
func (c *Checkout) IsOwnURL(url string) bool { return slices.Contains(c.URLs, NormalizeURL(url)) }

// IsOwnBranch reports whether a revision is the one that the change will land on.
func (c *Checkout) IsOwnBranch(revision string) bool {
	return revision == "" || revision == "HEAD" || slices.Contains(c.Branches, strings.TrimPrefix(revision, "refs/heads/"))
}

// Local returns the tree that a Git source means without fetching, or nil.
func (c *Checkout) Local(ref source.Ref) *tree.Tree {
	url := NormalizeURL(ref.URL)
	if slices.Contains(c.URLs, url) && ref.Range == "" && c.IsOwnBranch(ref.Version) {
		return c.Tree
	}
	return c.AtHand[url]
}

// OtherRepository is the doubt about a source that is only taken for this checkout.
const OtherRepository = "its source is another repository than this one"

// A Repo is a resolved source.
type Repo struct {
	*tree.Tree
	// Guessed is true if the checkout stands in for a URL taken to be its mirror.
	Guessed bool
}

// Git resolves a Git source of which dir is wanted, or records why it cannot.
func (j *Job) Git(view View, at model.Place, ref source.Ref, dir string) (Repo, bool) {
	return j.GitClaiming(view, at, ref, j.ClaimOf(dir))
}

// GitClaiming is Git for a caller that knows itself what is wanted of the source.
func (j *Job) GitClaiming(view View, at model.Place, ref source.Ref, claim Claim) (Repo, bool) {
	if t := j.Local(ref); t != nil {
		if t == j.Tree {
			j.Claims = append(j.Claims, claim)
		}
		return Repo{Tree: t}, true
	}
	if j.IsOwnURL(ref.URL) {
		claim.Revision = cmp.Or(ref.Range, ref.Version)
		if !model.IsUnknown(claim.Revision) {
			j.Claims = append(j.Claims, claim)
		}
	} else if ref.URL != "" && ref.Range == "" && j.IsOwnBranch(ref.Version) {
		claim.URL = NormalizeURL(ref.URL)
		if repo, ok := j.AsCheckout(view, claim); ok {
			return repo, true
		}
	}
	t := j.Fetched(at, ref)
	return Repo{Tree: t}, t != nil
}

// Dir checks that a source holds the directory that a delivery names.
func (j *Job) Dir(repo Repo, at model.Place, dir string) bool {
	if j.Unknown(at, "the path", dir) {
		return false
	}
	mark := j.Mark()
	if _, err := repo.Resolve(dir); err != nil {
		j.FileError(at, "path", dir, nil, err)
		if j.FailedSince(mark) {
			j.Failures[len(j.Failures)-1].Kind = model.NoPath
		}
	} else if !repo.IsDir(dir) {
		j.Fail(at, "name the directory that holds it", "path %s is not a directory", dir)
	}
	if repo.Guessed {
		j.Doubt(mark, OtherRepository)
	}
	return j.CompleteSince(mark)
}

// CleanPath turns a path from the top of a source into a tree's form.
func CleanPath(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }
