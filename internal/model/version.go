package model

import (
	"fmt"
	"regexp"
	"strconv"
)

// A Version is a release of Kubernetes or of a controller.
type Version struct {
	Major, Minor int
	Patch        int // AnyPatch if it was not given
	// Stated is true if the configuration or the repository names the version,
	// and false if it is assumed.
	Stated bool
}

// AnyPatch stands for the latest patch release of a minor version.
const AnyPatch = 1 << 20

// The versions assumed when nothing names one.
var (
	DefaultKubernetes = Version{Major: 1, Minor: 34, Patch: AnyPatch}
	DefaultFlux       = Version{Major: 2, Minor: 9, Patch: AnyPatch}
	DefaultArgoCD     = Version{Major: 3, Minor: 5, Patch: AnyPatch}
)

var versionPattern = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}|x|\*))?(?:[-+@].*)?$`)

// ParseVersion reads forms such as "2.9", "v2.7.5" and "2.9.x".
func ParseVersion(s string) (Version, bool) {
	m := versionPattern.FindStringSubmatch(s)
	if m == nil {
		return Version{}, false
	}
	v := Version{Patch: AnyPatch, Stated: true}
	v.Major, _ = strconv.Atoi(m[1])
	v.Minor, _ = strconv.Atoi(m[2])
	if patch, err := strconv.Atoi(m[3]); err == nil {
		v.Patch = patch
	}
	return v, true
}

// AtLeast reports whether v is the given minor version or a later one.
func (v Version) AtLeast(major, minor int) bool {
	if v.Major != major {
		return v.Major > major
	}
	return v.Minor >= minor
}

// AtLeastPatch reports whether v is the given patch release or a later one.
func (v Version) AtLeastPatch(major, minor, patch int) bool {
	if v.Major == major && v.Minor == minor {
		return v.Patch >= patch
	}
	return v.AtLeast(major, minor)
}

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }
