package lint

import (
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/diff"
	"github.com/synclint/synclint/internal/model"
)

// A comparer compares each distinct pair of versions once, however many clusters have it.
type comparer struct {
	show  func(string) string
	known map[[sha256.Size]byte]comparedPair
}

type comparedPair struct {
	diff *diff.Diff
	key  string
}

func (c comparer) compare(before, after *model.Object) (*diff.Diff, string) {
	hash := sha256.New()
	for _, o := range []*model.Object{before, after} {
		fmt.Fprintf(hash, "%s %v %q\n", o.JSON, o.Meta, o.Namespace)
	}
	sum := [sha256.Size]byte(hash.Sum(nil))
	if _, seen := c.known[sum]; !seen {
		d := diff.Objects(before, after, c.show)
		c.known[sum] = comparedPair{d, d.Key()}
	}
	return c.known[sum].diff, c.known[sum].key
}

// generatedName matches the name that a Kustomize generator gives an object.
var generatedName = regexp.MustCompile(`^(.+)-[bcdfghkmt2456789]{10}$`)

// rehashedObjects pairs each generated object that goes with the one that takes
// its place under a new hash. The map leads from either to the other.
func rehashedObjects(steps []change.Step) map[*model.Object]*model.Object {
	stemOf := func(o *model.Object) (model.ID, bool) {
		m := generatedName.FindStringSubmatch(o.Name)
		if m == nil || (o.GroupKind != model.ConfigMapKind && o.GroupKind != model.SecretKind) {
			return model.ID{}, false
		}
		return o.GroupKind.ID(o.Namespace, m[1]), true
	}
	gone := map[model.ID]*model.Object{}
	for _, step := range steps {
		if stem, ok := stemOf(step.Object()); ok && step.After == nil && step.Action != change.Undecided {
			gone[stem] = step.Before
		}
	}
	pairs := map[*model.Object]*model.Object{}
	for _, step := range steps {
		if stem, ok := stemOf(step.Object()); ok && step.Action == change.Create && gone[stem] != nil {
			pairs[step.After] = gone[stem]
			pairs[gone[stem]] = step.After
		}
	}
	return pairs
}
