package fast

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/origin"
)

// A patchSource is a file, or the text of an inline patch.
type patchSource struct {
	file *tree.File
	text string
}

// A patch holds either strategic merge patches or the operations of a JSON
// patch. An empty file gives neither.
type patch struct {
	merges     []*mergePatch
	operations []operation
}

func (b *Builder) readPatch(source patchSource) (*patch, error) {
	return b.patches.get(source, func() (*patch, error) {
		if source.file == nil {
			data := []byte(source.text)
			docs, err := yamldoc.Parse(data)
			return parsePatch(data, &origin.ParsedFile{Docs: docs, Err: err, Separable: err == nil && yamldoc.Separable(data, docs)})
		}
		data, err := source.file.Read()
		if err != nil {
			return nil, err
		}
		return parsePatch(data, b.files.Parse(source.file))
	})
}

func parsePatch(data []byte, parsed *origin.ParsedFile) (*patch, error) {
	docs, err := documents(data, parsed)
	if err != nil {
		return nil, err
	}
	if len(docs) > 0 && docs[0].Kind == yaml.SequenceNode {
		operations, err := parseOperations(data)
		return &patch{operations: operations}, err
	}
	p := &patch{}
	for _, doc := range docs {
		merge, err := newMergePatch(doc)
		if err != nil {
			return nil, err
		}
		p.merges = append(p.merges, merge)
	}
	return p, nil
}

// patchOf reads the patch of an entry that has either a path or a text.
func (b *Builder) patchOf(k *Kustomization, path, inline string) (*patch, error) {
	file := k.Files[path]
	switch {
	case path == "" && inline != "":
		return b.readPatch(patchSource{text: inline})
	case file != nil && inline == "":
		return b.readPatch(patchSource{file: file})
	}
	return nil, errors.New("a patch has no source, or two")
}

// patch applies patchesStrategicMerge, then patches.
func (r *run) patch(all *accumulation, k *Kustomization) error {
	if len(k.Spec.PatchesStrategicMerge)+len(k.Spec.Patches) == 0 {
		return nil
	}
	ix := newIndex(all)
	for _, entry := range k.Spec.PatchesStrategicMerge {
		if err := r.applyStrategicMerge(ix, k, string(entry)); err != nil {
			return err
		}
	}
	for _, entry := range k.Spec.Patches {
		if err := r.applyPatch(ix, k, entry); err != nil {
			return err
		}
	}
	all.objects = slices.DeleteFunc(all.objects, func(o *object) bool { return o == nil })
	return nil
}

func (r *run) applyStrategicMerge(ix *index, k *Kustomization, entry string) error {
	source := patchSource{file: k.Files[entry]}
	if source.file == nil {
		source.text = entry
	}
	p, err := r.readPatch(source)
	if err != nil {
		return err
	}
	if len(p.merges) == 0 {
		return errors.New("an entry of patchesStrategicMerge holds no such patch")
	}
	for _, merge := range p.merges {
		if err := r.applyToNamed(ix, merge.id, merge.applyToSelected); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) applyPatch(ix *index, k *Kustomization, entry types.Patch) error {
	if entry.Options != nil && *entry.Options != (types.PatchArgs{}) {
		return errors.New("a patch has options")
	}
	p, err := r.patchOf(k, entry.Path, strings.TrimSpace(entry.Patch))
	switch {
	case err != nil:
		return err
	case len(p.operations) > 0:
		return r.applyToTarget(ix, entry.Target, func(o *object) (*object, error) {
			return applyOperations(o.remembered(), p.operations)
		})
	case entry.Target != nil && len(p.merges) > 1:
		return errors.New("several patches share a target")
	case entry.Target != nil && len(p.merges) == 1:
		return r.applyToTarget(ix, entry.Target, p.merges[0].applyToSelected)
	}
	for _, merge := range p.merges {
		if err := r.applyToNamed(ix, merge.id, merge.apply); err != nil {
			return err
		}
	}
	return nil
}

// patchJSON6902 applies patchesJson6902, which unlike patches record no previous id.
func (r *run) patchJSON6902(all *accumulation, k *Kustomization) error {
	if len(k.Spec.PatchesJson6902) == 0 {
		return nil
	}
	ix := newIndex(all)
	for _, entry := range k.Spec.PatchesJson6902 {
		p, err := r.patchOf(k, entry.Path, entry.Patch)
		if err != nil {
			return err
		}
		if len(p.operations) == 0 || entry.Target == nil || entry.Target.Name == "" {
			return errors.New("an entry of patchesJson6902 lacks operations or a name")
		}
		err = r.applyToTarget(ix, entry.Target, func(o *object) (*object, error) { return applyOperations(o, p.operations) })
		if err != nil {
			return err
		}
	}
	return nil
}

// applyToNamed changes the one object that has or had an id.
func (r *run) applyToNamed(ix *index, name id, do step) error {
	found := ix.find(name)
	if len(found) != 1 {
		return errors.New("a patch names no object, or several")
	}
	return r.applyAt(ix, found, do)
}

func (r *run) applyToTarget(ix *index, target *types.Selector, do step) error {
	if target == nil {
		return errors.New("a JSON patch has no target")
	}
	selected, err := ix.selectTarget(target)
	if err != nil {
		return err
	}
	return r.applyAt(ix, selected, do)
}

// applyAt changes the objects at some positions. do returns nil to delete one.
func (r *run) applyAt(ix *index, positions []int, do step) error {
	for _, i := range positions {
		old := ix.objects[i]
		changed, err := do(old)
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return err
		}
		if changed != nil && changed.id != old.id {
			taken := func(other int) bool { return ix.objects[other].id == changed.id }
			if slices.ContainsFunc(ix.find(changed.id), taken) {
				return errors.New("a patch gives two objects one id")
			}
		}
		ix.set(i, changed)
	}
	return r.ctx.Err()
}
