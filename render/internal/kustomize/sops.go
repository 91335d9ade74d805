package kustomize

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// SOPS encrypts values and leaves keys as they are, so an encrypted file has the
// shape of the decrypted one. Its ciphertext stands for unknown values.

const sopsRemedy = "encrypt only the data, so that the kind and the metadata can be read"

// ciphertext stands for a value of which not even the ciphertext is kept.
const ciphertext = "ENC[]"

func isEncrypted(doc *yaml.Node) bool { return yamldoc.Get(doc, "sops", "mac") != nil }

// hasEncryptedID reports whether it is unknown which object a document is.
func hasEncryptedID(doc *yaml.Node) bool {
	id := [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}
	return slices.ContainsFunc(id, func(field []string) bool { return model.IsUnknown(yamldoc.Scalar(doc, field...)) })
}

// withoutSOPS returns a document without the key in which SOPS describes it.
func withoutSOPS(doc *yaml.Node) *yaml.Node {
	out := *doc
	out.Content = nil
	for entry := range slices.Chunk(doc.Content, 2) {
		if entry[0].Value != "sops" {
			out.Content = append(out.Content, entry...)
		}
	}
	return &out
}

// addFile puts JSON documents in a file beside a kustomization, and returns its entry.
func (p *plan) addFile(n *node, docs [][]byte) string {
	entry := fmt.Sprintf("%sdecrypted-%d.yaml", mountPrefix, n.decrypted)
	n.decrypted++
	p.overlay[path.Join(n.path(), entry)] = tree.Bytes("", bytes.Join(docs, []byte("\n---\n")))
	n.changed = true
	return entry
}

// decryptPatches stands in for kustomize-controller, which decrypts the files
// under `patches` before a build (internal/decryptor, decryptKustomizationSources).
func (p *plan) decryptPatches(n *node) {
	if !p.opts.Decrypts {
		return
	}
	n.spec.Patches = slices.Clone(n.spec.Patches)
	for i, patch := range n.spec.Patches {
		if patch.Path == "" {
			continue
		}
		name := n.join(patch.Path).name
		f, err := n.tree.Open(name)
		if err != nil {
			continue // The build reports it.
		}
		docs := p.job.Files.Parse(f).Docs
		if !slices.ContainsFunc(docs, isEncrypted) {
			continue
		}
		p.job.Read(f)
		var plain [][]byte
		for _, doc := range docs {
			doc = withoutSOPS(doc)
			if hasEncryptedID(doc) || hasEncryptedItem(doc) {
				p.job.Gap(p.entryAt(n, patch.Path), sopsRemedy, "the patch %s is encrypted with SOPS, so what it changes is not known", name)
				n.lack(everything)
				return
			}
			plain = append(plain, yamldoc.NodeJSON(doc))
		}
		n.spec.Patches[i].Path = p.addFile(n, plain)
	}
}

// hasEncryptedItem reports whether a patch has a list item whose name is
// encrypted, so that it is unknown which container or variable it merges into.
func hasEncryptedItem(doc *yaml.Node) bool {
	for n := range yamldoc.Walk(doc) {
		for _, item := range yamldoc.Items(n) {
			if model.IsUnknown(yamldoc.Scalar(item, "name")) {
				return true
			}
		}
	}
	return false
}

// addKsops lists what the ksops plugin would print among a node's resources. It
// reports whether configs are that plugin's. Flux runs no plugin.
func (p *plan) addKsops(n *node, configs []origin.Doc) bool {
	isOther := func(doc origin.Doc) bool {
		return doc.Text("kind") != "ksops" || doc.Text("apiVersion") != "viaduct.ai/v1"
	}
	if p.opts.Flux || len(configs) == 0 || slices.ContainsFunc(configs, isOther) {
		return false
	}
	for _, config := range configs {
		for _, entry := range config.At("files").Items() {
			p.addEncryptedObjects(n, entry)
		}
		for _, secret := range config.At("secretFrom").Items() {
			p.addEncryptedSecret(n, secret)
		}
	}
	return true
}

// openEncrypted opens a file that ksops reads, by its path from the kustomization.
func (p *plan) openEncrypted(n *node, at origin.Doc, entry string) *tree.File {
	name := n.join(entry).name
	if _, err := n.tree.Resolve(name); errors.Is(err, fs.ErrNotExist) {
		p.missing(at, "file", name)
		return nil
	}
	f, _, ok := p.job.Open(n.tree, at, "file", name)
	if !ok {
		return nil
	}
	return f
}

// addsObject reports whether a generated object is a new one. If it merges into
// another or replaces it, that is recorded as a gap.
func (p *plan) addsObject(object origin.Doc) bool {
	behavior := object.At("metadata", "annotations", "kustomize.config.k8s.io/behavior")
	if mergesInto(behavior.Text()) {
		p.job.Gap(behavior, pluginRemedy, "the Kustomize plugin ksops is not run, and it changes %s", object.Text("metadata", "name"))
		return false
	}
	return true
}

func (p *plan) addEncryptedObjects(n *node, entry origin.Doc) {
	name := n.join(entry.Text()).name
	f := p.openEncrypted(n, entry, entry.Text())
	if f == nil {
		return
	}
	docs, err := p.job.Files.Docs(f)
	if err != nil {
		p.job.FileError(entry, "file", name, f, err)
		return
	}
	var plain [][]byte
	for _, doc := range docs {
		if hasEncryptedID(doc.Node()) || doc.Text("kind") == "" {
			p.job.Gap(entry, sopsRemedy, "the kind or the name of an object in %s is encrypted", name)
		} else if p.addsObject(doc) {
			plain = append(plain, yamldoc.NodeJSON(withoutSOPS(doc.Node())))
		}
	}
	if len(plain) > 0 {
		listed := p.addFile(n, plain)
		n.spec.Resources = append(slices.Clip(n.spec.Resources), listed)
		n.decryptedFiles = append(n.decryptedFiles, resourceFile{listed, name, f})
	}
}

// addEncryptedSecret adds the Secret of an entry of secretFrom, which has a key
// for each of its files and for each variable in its env files.
func (p *plan) addEncryptedSecret(n *node, config origin.Doc) {
	if !p.addsObject(config) {
		return
	}
	data := map[string]string{}
	for _, entry := range slices.Concat(config.At("files").Items(), config.At("binaryFiles").Items()) {
		key, name := splitFileSource(entry.Text())
		if p.openEncrypted(n, entry, name) != nil {
			data[key] = ciphertext
		}
	}
	for _, entry := range config.At("envs").Items() {
		f := p.openEncrypted(n, entry, entry.Text())
		if f == nil {
			continue
		}
		for _, line := range p.job.Files.Lines(f) {
			key, _, isVariable := strings.Cut(line, "=")
			if isVariable && !strings.HasPrefix(key, "#") && !strings.HasPrefix(key, "sops_") {
				data[key] = ciphertext
			}
		}
	}
	secret, _ := json.Marshal(struct { // All of it encodes.
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   json.RawMessage   `json:"metadata"`
		Type       string            `json:"type,omitempty"`
		StringData map[string]string `json:"stringData"`
	}{"v1", "Secret", yamldoc.NodeJSON(config.At("metadata").Node()), config.Text("type"), data})
	n.spec.Resources = append(slices.Clip(n.spec.Resources), p.addFile(n, [][]byte{secret}))
	n.decryptedSecrets = append(n.decryptedSecrets, config)
}
