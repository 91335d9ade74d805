package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellerFindsWhatMisspellsDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "abcdemrs-.12"
	edit := func(name []byte) []byte {
		i := random.IntN(len(name) - 1)
		letter := alphabet[random.IntN(len(alphabet))]
		switch random.IntN(4) {
		case 0:
			return slices.Insert(name, i, letter)
		case 1:
			return slices.Delete(name, i, i+1)
		case 2:
			return slices.Replace(name, i, i+1, letter)
		}
		return slices.Replace(name, i, i+2, name[i+1], name[i])
	}
	var names []string
	for _, stem := range []string{"redis", "database-2", "cert-manager-secrets"} {
		for range 60 {
			names = append(names, string(edit([]byte(stem))), string(edit(edit([]byte(stem)))))
		}
	}

	speller := NewSpeller(names)
	found := 0
	for _, name := range names {
		var want []string
		for _, candidate := range names {
			if Misspells(name, candidate) {
				want = append(want, candidate)
			}
		}
		assert.Equal(t, want, speller.Near(name), name)
		found += len(want)
	}
	assert.Greater(t, found, len(names))
}
