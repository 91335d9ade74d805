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
	if ref.Kind == source.File || ref.Range != "" {
		return false
	}
	return isComplete(strings.TrimPrefix(ref.Version, "refs/tags/")) || commitID.MatchString(ref.Version) || digestEnd.MatchString(ref.Version)
}

// isComplete reports whether a version has all three numbers, as v1.2.3 has.
// Flux takes no other tag for a version (fluxcd/pkg, version/version.go).
func isComplete(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// isRange reports whether a revision is a range, such as 1.x, and not a version
// or another name. Argo CD decides so in util/versions/tags.go.
func isRange(revision string) bool {
	_, versionErr := semver.NewVersion(revision)
	_, rangeErr := semver.NewConstraint(revision)
	return versionErr != nil && rangeErr == nil
}

// A noVersionError says that none of the versions on offer is the one wanted.
type noVersionError struct {
	wanted string
	// highest is the highest version on offer, or "" if there is none.
	highest string
}

func (e *noVersionError) Error() string {
	if _, err := semver.NewConstraint(e.wanted); err != nil {
		return fmt.Sprintf("%q is neither a version that is offered nor a range", e.wanted)
	}
	if e.highest == "" {
		return "no version matches " + e.wanted
	}
	return fmt.Sprintf("no version matches %s; the highest is %s", e.wanted, e.highest)
}

// pickVersion returns the index of the version that is wanted: the one spelt
// the same, or else the highest within the range, as in Helm's pkg/repo/index.go.
func pickVersion(versions []string, wanted string) (int, error) {
	if i := slices.Index(versions, wanted); i >= 0 && wanted != "" {
		return i, nil
	}
	wanted = cmp.Or(wanted, "*")
	constraint, rangeErr := semver.NewConstraint(wanted)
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
		matches := rangeErr == nil && constraint.Check(version)
		isBetter := best == nil || version.GreaterThan(best)
		if matches && isBetter {
			found = i
			best = version
		}
	}
	switch {
	case best != nil:
		return found, nil
	case highest != nil:
		return 0, &noVersionError{wanted: wanted, highest: highest.Original()}
	default:
		return 0, &noVersionError{wanted: wanted}
	}
}

// pickTag returns the tag that is wanted, among those that ref's controller
// takes for versions.
func pickTag(tags []string, ref source.Ref, wanted string) (string, error) {
	filter, err := regexp.Compile(ref.TagFilter)
	if err != nil {
		return "", fmt.Errorf("semverFilter is no regular expression: %w", err)
	}
	var candidates, versions []string
	for _, tag := range tags {
		version := tag
		if ref.Kind != source.Git {
			// A registry's tag cannot hold a plus sign, so Helm writes an underscore.
			version = strings.ReplaceAll(tag, "_", "+")
		}
		isVersion := ref.PartialTags || isComplete(version) || version == ref.Version
		if isVersion && filter.MatchString(tag) {
			candidates = append(candidates, tag)
			versions = append(versions, version)
		}
	}
	i, err := pickVersion(versions, wanted)
	if err != nil {
		return "", err
	}
	return candidates[i], nil
}
