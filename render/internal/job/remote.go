package job

import (
	"errors"
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/origin"
)

// FetchRemedy closes the gap of a source that is not in the cache.
const FetchRemedy = "run synclint fetch, or lint with --fetch"

// Cached returns a remote source that is at hand or in the cache, or nil.
func (j *Job) Cached(ref source.Ref) *tree.Tree {
	if t := j.atHand(ref); t != nil {
		return t
	}
	j.Remote = append(j.Remote, ref)
	if j.Cache != nil {
		if t, err := j.Cache.Open(ref); err == nil {
			return t
		}
	}
	j.Missing = append(j.Missing, ref)
	return nil
}

// Fetched is Cached, but records the gap that a missing source leaves.
func (j *Job) Fetched(at model.Place, ref source.Ref) *tree.Tree {
	if j.Unknown(at, "the source", strings.TrimSpace(ref.URL+" "+ref.Name+" "+ref.Version+ref.Range)) {
		return nil
	}
	t := j.Cached(ref)
	if t == nil {
		j.Gaps = append(j.Gaps, j.unavailable(at, ref))
	}
	return t
}

// unavailable returns the gap that a source leaves if it is not in the cache.
func (j *Job) unavailable(at model.Place, ref source.Ref) model.Gap {
	gap := model.Gap{Kind: model.NotFetched, Source: ref.String(), At: origin.First(at, j.At)}
	err := j.Unfetched[ref]
	if err == nil {
		gap.Reason = clip(gap.Source + " is not in the cache")
		gap.Remedy = FetchRemedy
		return gap
	}
	if errors.Is(err, source.ErrNotPublished) {
		gap.Kind = model.NotPublished
	}
	gap.Reason = clip(fmt.Sprintf("%s could not be fetched: %s", ref, err))
	gap.Remedy = "check the address and the credentials, then fetch again"
	return gap
}
