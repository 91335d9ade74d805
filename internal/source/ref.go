// Package source names the remote sources that a repository refers to, and
// keeps their content in a cache on disk. It never uses the network.
package source

import (
	"cmp"
	"errors"
	"strings"
)

// A Kind is a way of obtaining a source, and fixes the shape of its tree.
type Kind string

// The kinds of source.
const (
	// Chart is a chart in a Helm repository (http, https or oci). Its tree has
	// Chart.yaml at the top.
	Chart Kind = "chart"
	// OCI is an artifact in a registry. Its tree is the unpacked layer, so a
	// chart stored this way lies in a directory of its name.
	OCI Kind = "oci"
	// Git is a revision of a repository.
	Git Kind = "git"
	// File is a single document at an http or https URL. Its tree holds FileName.
	// If the URL turns out to be a directory of a Git repository, FileName is a
	// link to that directory.
	File Kind = "file"
)

// FileName is the path of the document in the tree of a File source.
const FileName = "file"

// A Ref names a remote source as the repository does. It is comparable.
type Ref struct {
	Kind Kind
	// URL locates the repository, the artifact or the file.
	URL string
	// Name is a Chart's name within the repository.
	Name string
	// Version is a Chart's version or range, an OCI tag or digest, or a Git
	// branch, tag, full reference or commit. Empty means the default.
	Version string
	// Range picks the highest OCI or Git tag within a semantic version range,
	// in place of Version.
	Range string
	// TagFilter is a regular expression that narrows the tags before Range
	// chooses among them. It is an OCIRepository's semverFilter.
	TagFilter string
	// PartialTags is true if a range also matches tags that are not complete
	// versions, such as 1.2 or 4815162. Argo CD takes those for versions, and
	// Flux and Helm do not.
	PartialTags bool
	// MediaType picks an OCI artifact's layer. Empty means the first.
	MediaType string
	// PlainHTTP is true if the repository says that a registry has no TLS.
	PlainHTTP bool
}

// String describes the source for a message, without any credentials.
func (r Ref) String() string {
	url := Redact(r.URL)
	version := cmp.Or(r.Range, r.Version)
	if r.Kind == Chart {
		return strings.TrimSpace("chart "+r.Name+" "+version) + " from " + url
	}
	if version != "" {
		url += " at " + version
	}
	switch r.Kind {
	case OCI:
		return "OCI artifact " + url
	case Git:
		return "Git repository " + url
	default:
		return "file " + url
	}
}

// Redact drops the two parts of a URL that can hold a credential: the user
// information and the query. It works on the text, because URLs that do not
// parse end up in messages too.
func Redact(url string) string {
	url, _, _ = strings.Cut(url, "?")
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	authority, _, _ := strings.Cut(rest, "/")
	_, port, _ := strings.Cut(authority, ":")
	if !strings.ContainsAny(authority, "@[") && strings.Trim(port, "0123456789") != "" {
		// What follows the colon is no port, but a password with a slash in it.
		authority = rest
	}
	return scheme + "://" + rest[strings.LastIndex(authority, "@")+1:]
}

// ErrNotPublished is wrapped by the error of a fetch if the registry says that
// it has no such chart, version or tag. A refusal to answer is not that error.
var ErrNotPublished = errors.New("is not published")
