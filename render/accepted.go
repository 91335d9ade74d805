package render

import "github.com/synclint/synclint/internal/model"

// acceptedName is the name under which the cache keeps a model.Accepted.
const acceptedName = "accepted documents"

// recallAccepted returns nil if there is no cache to keep the set in.
func (r *Renderer) recallAccepted() *model.Accepted {
	r.recallOnce.Do(func() {
		if data, kept := r.pool.Recall(acceptedName); kept {
			r.accepted = model.DecodeAccepted(data)
		}
	})
	return r.accepted
}

// keepAccepted writes the set to the cache. It does not if an object may hold a
// value out of a Secret, since a guess at that could be tested against the set.
func (r *Renderer) keepAccepted() {
	if data := r.accepted.Encode(); data != nil && r.secrets.IsEmpty() {
		r.pool.Keep(acceptedName, data)
	}
}
