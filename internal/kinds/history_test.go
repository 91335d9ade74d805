package kinds_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A kind that the tables lacked would be reported as one that no server has.
func TestEveryKindOfClientGoHasALifetime(t *testing.T) {
	// These are subresources, or were never served in their version.
	notApplied := []string{"Eviction", "Scale", "TokenRequest", "RangeAllocation"}
	checked := 0
	for gvk := range scheme.Scheme.AllKnownTypes() {
		object, err := scheme.Scheme.New(gvk)
		_, hasMetadata := object.(metav1.Object)
		isReview := gvk.Group == "authentication.k8s.io" || gvk.Group == "authorization.k8s.io"
		if err != nil || !hasMetadata || isReview || !kinds.IsBuiltinGroup(gvk.Group) || slices.Contains(notApplied, gvk.Kind) {
			continue
		}
		lifetimes := kinds.Lifetimes(model.GroupKind{Group: gvk.Group, Kind: gvk.Kind})
		listed := func(l kinds.Lifetime) bool { return l.APIVersion == gvk.GroupVersion().String() }
		assert.True(t, slices.ContainsFunc(lifetimes, listed), gvk)
		checked++
	}
	assert.Greater(t, checked, 100)
}
