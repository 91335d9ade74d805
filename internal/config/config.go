// Package config reads synclint's configuration file. docs/configuration.md
// describes it, and docs/synclint.schema.json does so for editors.
package config

import (
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// Names are the places of the configuration in a repository, the preferred first.
var Names = []string{".synclint.yaml", ".github/synclint.yaml"}

// A Config is a parsed configuration. The zero value is that of a repository
// without one. Paths are clean, slash-separated and relative to the
// repository's top.
type Config struct {
	Policy model.Policy
	// Existing are manifests of objects that Git does not apply.
	Existing []string
	// RepoURLs are further URLs that mean this checkout.
	RepoURLs []string
	// Roots replace the discovered ones.
	Roots []string
	// Ignore are doublestar patterns of paths.
	Ignore   []string
	Sources  []Source
	Clusters []Cluster
	// Substitute holds Flux variables that are not in Git.
	Substitute map[string]string
	ArgoCD     ArgoCD
	Flux       Flux
	Versions   Versions
	// Rules overrides the severity of the rules' findings.
	Rules map[string]model.Severity
	// AllowedHosts are globs of the hosts that may be fetched from. Nil allows
	// all; an empty list, none.
	AllowedHosts []string
	// Notices name the entries that are valid but can have no effect.
	Notices []string

	file      string
	positions map[string]model.Position // by positionKey
}

// A Source is another repository that is at hand in a directory.
type Source struct {
	URL string
	// Path may be absolute, or lead out of the checkout. The caller decides
	// whether to trust that.
	Path string
}

// A Cluster is what sets one cluster apart from the others.
type Cluster struct {
	Name       string
	Labels     map[string]string
	Existing   []string
	Substitute map[string]string
}

// ArgoCD holds the settings of an Argo CD that is installed by other means.
// Zero values are not stated.
type ArgoCD struct {
	TrackingMethod string
	Impersonation  *bool
	BuildOptions   *string
}

// Flux holds the settings of a Flux that is installed by other means.
type Flux struct {
	DefaultServiceAccount string
}

// Versions are the releases that the clusters run. Zero values are not stated.
type Versions struct {
	Kubernetes, Flux, ArgoCD model.Version
}

// At returns the position of an entry, or of the nearest one around it. The
// path is spelt as in the file: At("clusters", "0", "existing", "1").
func (c *Config) At(path ...string) model.Position {
	for n := len(path); n > 0; n-- {
		if pos, ok := c.positions[positionKey(path[:n])]; ok {
			return pos
		}
	}
	return model.Position{File: c.file}
}

// Errorf returns a fault of the entry at path that the file alone does not
// show, such as a directory that does not exist.
func (c *Config) Errorf(path model.Path, format string, args ...any) error {
	return &Error{c.At(path...), fmt.Sprintf(format, args...)}
}

// dir returns the directory whose configuration this is, or "" for the top.
func (c *Config) dir() string {
	for _, name := range Names {
		if dir, ok := strings.CutSuffix(c.file, "/"+name); ok {
			return dir
		}
	}
	return ""
}

func positionKey(path []string) string { return fmt.Sprintf("%q", path) }

// An Error is one fault in a configuration file.
type Error struct {
	Position model.Position
	Message  string
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Message }
