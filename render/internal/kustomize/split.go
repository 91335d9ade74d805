package kustomize

import (
	"bytes"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// pieceSize is how many files are built together. Kustomize compares each
// object with all before it, so that 2,000 take seconds.
const pieceSize = 32

// namespaceReference matches the objects that Kustomize updates, or refers to,
// when it changes another's namespace.
var namespaceReference = regexp.MustCompile(`ServiceAccount|Service\b|Webhook`)

// pieces returns the kustomizations for workers to build, whose outputs together
// are that of top. nil stands for the file as it is.
func (p *plan) pieces(top *node) [][]byte {
	free := p.independentFiles(top)
	if len(free) <= 2*pieceSize {
		if top.changed {
			return [][]byte{encode(top.spec)}
		}
		return [][]byte{nil}
	}

	isFree := map[string]bool{}
	for _, entry := range free {
		isFree[entry] = true
	}
	var pieces [][]byte
	rest := top.spec
	rest.Resources = slices.DeleteFunc(slices.Clone(rest.Resources), func(entry string) bool { return isFree[entry] })
	if len(rest.Resources)+len(top.file.generators()) > 0 {
		pieces = append(pieces, encode(rest))
	}
	for entries := range slices.Chunk(free, pieceSize) {
		piece := top.spec
		piece.Resources = entries
		piece.ConfigMapGenerator = nil
		piece.SecretGenerator = nil
		pieces = append(pieces, encode(piece))
	}
	return pieces
}

// independentFiles lists the top's resource files whose objects come out the
// same whatever else is in the build.
func (p *plan) independentFiles(top *node) []string {
	k := top.spec
	wholeBuild := len(k.Components)+len(k.Generators)+len(k.Transformers)+len(k.Validators)+len(k.Replacements)+
		len(k.Replicas)+len(k.PatchesStrategicMerge)+len(k.PatchesJson6902) > 0 ||
		slices.ContainsFunc(k.Patches, func(patch types.Patch) bool { return patch.Target == nil || patch.Options != nil })
	if len(top.files) <= 2*pieceSize || wholeBuild {
		return nil
	}
	var generated [][]byte
	namespaced := false
	for _, n := range p.nodes {
		if n.spec.NamePrefix+n.spec.NameSuffix != "" || len(n.spec.Vars)+len(n.spec.Generators)+len(n.spec.Transformers)+len(n.spec.OpenAPI) > 0 {
			return nil
		}
		namespaced = namespaced || n.spec.Namespace != ""
		for _, g := range n.file.generators() {
			generated = append(generated, []byte(g.Name))
		}
	}
	var free []string
	for _, f := range top.files {
		data, err := f.file.Read()
		mentions := func(name []byte) bool { return bytes.Contains(data, name) }
		mayBeUpdated := slices.ContainsFunc(generated, mentions) || (namespaced && namespaceReference.Match(data))
		if err == nil && !mayBeUpdated {
			free = append(free, f.entry)
		}
	}
	return free
}
