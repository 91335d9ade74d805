package fetch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/synclint/synclint/internal/source"
)

var (
	commitID    = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	abbreviated = regexp.MustCompile(`^[0-9a-f]{7,63}$`)
	digestEnd   = regexp.MustCompile(`(?:^|@)(sha(?:256|512):[0-9a-f]+)$`)
)

// isPinned reports whether a source is not expected to change. A tag can be
// moved, but one that is a complete version is a promise not to.
func isPinned(ref source.Ref) bool {
	return ref.Kind != source.File && ref.Range == "" &&
		(isExact(strings.TrimPrefix(ref.Version, "refs/tags/")) || commitID.MatchString(ref.Version) || digestEnd.MatchString(ref.Version))
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// pick returns the index of the version that is wanted: the one spelt the same,
// or else the highest within the range, as in Helm's pkg/repo/index.go.
func pick(versions []string, wanted string) (int, error) {
	if i := slices.Index(versions, wanted); i >= 0 && wanted != "" {
		return i, nil
	}
	wanted = cmp.Or(wanted, "*")
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return 0, fmt.Errorf("%q is neither a version that is offered nor a range", wanted)
	}
	found := -1
	var best, highest *semver.Version
	for i, text := range versions {
		version, err := semver.NewVersion(text)
		if err != nil {
			continue
		}
		if highest == nil || version.GreaterThan(highest) {
			highest = version
		}
		if constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
			found, best = i, version
		}
	}
	switch {
	case best != nil:
		return found, nil
	case highest != nil:
		return 0, fmt.Errorf("no version matches %s; the highest is %s", wanted, highest.Original())
	}
	return 0, fmt.Errorf("no version matches %s", wanted)
}
