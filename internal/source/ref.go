// Package source names the remote sources that a repository refers to, and
// keeps their content in a cache on disk. It never uses the network.
package source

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
	File Kind = "file"
)

// FileName is the only path in the tree of a File source.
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
	// MediaType picks an OCI artifact's layer. Empty means the first.
	MediaType string
	// PlainHTTP is true if the repository says that a registry has no TLS.
	PlainHTTP bool
}
