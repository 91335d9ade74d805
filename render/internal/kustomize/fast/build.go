// Package fast builds the kustomizations that repositories mostly have, at a
// fraction of Kustomize's cost and with the same result, byte for byte.
//
// It parses each file once, builds a shared base once, finds objects through
// indexes and needs no OpenAPI schema. Nodes and objects never change once they
// are made: an edit copies the path to the field, and shares the rest.
//
// It never judges a kustomization. If a build would fail, or uses anything that
// is not modelled exactly, Build returns an error and Kustomize has to run. The
// behaviour is that of sigs.k8s.io/kustomize/api v0.21.2.
package fast

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/origin"
)

// A Kustomization is a kustomization file with all that it names.
type Kustomization struct {
	Spec *types.Kustomization
	// Digest identifies Spec.
	Digest [sha256.Size]byte
	// Resources and Components hold what Spec's entries lead to, in their order.
	Resources  []Resource
	Components []*Kustomization
	// Files holds each other file that Spec names, by its entry.
	Files map[string]*tree.File

	key *key
}

// A Resource is either a file or a base.
type Resource struct {
	File *tree.File
	Base *Kustomization
}

// A key identifies a kustomization by its content and that of all it includes.
type key [sha256.Size]byte

func (k *Kustomization) contentKey() key {
	if k.key != nil {
		return *k.key
	}
	content := slices.Clone(k.Digest[:])
	add := func(digest [sha256.Size]byte) { content = append(content, digest[:]...) }
	for _, r := range k.Resources {
		if r.Base != nil {
			add(r.Base.contentKey())
		} else {
			add(r.File.Digest())
		}
	}
	for _, c := range k.Components {
		add(c.contentKey())
	}
	for _, entry := range slices.Sorted(maps.Keys(k.Files)) {
		add(k.Files[entry].Digest())
	}
	k.key = new(key(sha256.Sum256(content)))
	return *k.key
}

// A build runs in the main process, where nothing can stop it. Beyond these
// bounds it is left to a worker, which enforces the real limits.
const (
	maxTime        = 5 * time.Second
	maxObjects     = 20_000
	maxOutputBytes = 64 << 20
)

// A Builder builds kustomizations, and keeps what they have in common. It is
// safe for concurrent use.
type Builder struct {
	files *origin.Files

	resources memo[*tree.File, []*object]
	patches   memo[patchSource, *patch]
	bases     memo[key, *accumulation]
	results   memo[key, []*model.Object]
	// outputs holds one object for each distinct JSON text, by its digest.
	outputs memo[key, *model.Object]
	// seen holds the keys of the bases that have been built.
	seen sync.Map
}

// NewBuilder returns a Builder that parses through files.
func NewBuilder(files *origin.Files) *Builder { return &Builder{files: files} }

// A Cache returns the documents of the build whose inputs have a digest. It calls
// build unless it has them from an earlier run.
type Cache func(digest []byte, build func() ([][]byte, error)) ([][]byte, error)

// Build returns what Kustomize would. The objects are shared, and must be copied
// before they are changed. An error says why the build is left to Kustomize; it
// may quote the input, and is not for users.
func (b *Builder) Build(ctx context.Context, top *Kustomization, cache Cache) ([]*model.Object, error) {
	digest := top.contentKey()
	return b.results.get(digest, func() ([]*model.Object, error) {
		docs, err := cache(digest[:], func() ([][]byte, error) { return b.documents(ctx, top) })
		if err != nil {
			return nil, err
		}
		objects := make([]*model.Object, len(docs))
		for i, data := range docs {
			// Equal documents, such as those of one base in many clusters, share an object.
			objects[i], err = b.outputs.get(sha256.Sum256(data), func() (*model.Object, error) { return model.ParseObject(data) })
			if err != nil {
				return nil, err
			}
		}
		return objects, nil
	})
}

func (b *Builder) documents(ctx context.Context, top *Kustomization) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	r := &run{Builder: b, ctx: ctx}
	all := &accumulation{}
	if err := r.accumulate(all, top); err != nil {
		return nil, err
	}
	return r.finish(all)
}

// A run is one call of Build.
type run struct {
	*Builder
	ctx context.Context
}

// An accumulation is the state of a build after some kustomizations.
type accumulation struct {
	objects []*object
	// references are those that files under `configurations` add.
	references []reference
}

// accumulate does what one kustomization says, in Kustomize's order.
func (r *run) accumulate(all *accumulation, k *Kustomization) error {
	if err := errors.Join(r.ctx.Err(), checkSupported(k.Spec)); err != nil {
		return err
	}
	for _, resource := range k.Resources {
		if err := r.addResource(all, resource); err != nil {
			return err
		}
	}
	if err := all.configure(k); err != nil {
		return err
	}
	if err := all.generate(k); err != nil {
		return err
	}
	if err := all.checkUnique(); err != nil {
		return err
	}
	for _, component := range k.Components {
		if component.Spec.Kind != types.ComponentKind {
			return errors.New("a component is of another kind")
		}
		if err := r.accumulate(all, component); err != nil {
			return err
		}
	}
	return r.transform(all, k)
}

func (r *run) addResource(all *accumulation, resource Resource) error {
	if resource.File != nil {
		objects, err := r.resourcesIn(resource.File)
		if err != nil {
			return err
		}
		all.objects = append(all.objects, objects...)
	} else {
		base, err := r.base(resource.Base)
		if err != nil {
			return err
		}
		all.objects = append(all.objects, base.objects...)
		all.addReferences(base.references)
	}
	if len(all.objects) > maxObjects {
		return errors.New("too many objects")
	}
	return r.ctx.Err()
}

// base builds a base. Nothing above a base affects it, so the result holds for
// every overlay. Most bases have one overlay, so it is kept from the second on.
func (r *run) base(k *Kustomization) (*accumulation, error) {
	if k.Spec.Kind == types.ComponentKind {
		return nil, errors.New("a component is listed as a resource")
	}
	build := func() (*accumulation, error) {
		all := &accumulation{}
		return all, r.accumulate(all, k)
	}
	if _, shared := r.seen.LoadOrStore(k.contentKey(), true); shared {
		return r.bases.get(k.contentKey(), build)
	}
	return build()
}

// checkSupported refuses any field that this package does not know, including
// those that a later Kustomize may add.
func checkSupported(spec *types.Kustomization) error {
	if err := spec.CheckEmpty(); err != nil {
		return err
	}
	if len(spec.EnforceFields()) > 0 {
		return errors.New("the kind or the API version is wrong")
	}
	fields := reflect.ValueOf(spec).Elem()
	for _, i := range unsupportedFields() {
		value := fields.Field(i)
		emptyList := value.Kind() == reflect.Slice && value.Len() == 0
		if !value.IsZero() && !emptyList {
			return fmt.Errorf("the field %s is not supported", fields.Type().Field(i).Name)
		}
	}
	return nil
}

// unsupportedFields returns the indices of the other fields of a kustomization.
var unsupportedFields = sync.OnceValue(func() []int {
	supported := []string{
		"TypeMeta", "MetaData", "Resources", "Components", "Configurations",
		"ConfigMapGenerator", "SecretGenerator", "GeneratorOptions",
		"Patches", "PatchesStrategicMerge", "PatchesJson6902",
		"Namespace", "NamePrefix", "NameSuffix",
		"Labels", "CommonLabels", "CommonAnnotations", "Replicas", "Images",
		"HelmGlobals", // It means nothing without charts.
	}
	var indices []int
	for field := range reflect.TypeFor[types.Kustomization]().Fields() {
		if !slices.Contains(supported, field.Name) {
			indices = append(indices, field.Index[0])
		}
	}
	return indices
})

// A memo keeps what was computed for each key.
type memo[K comparable, V any] struct{ kept sync.Map }

func (m *memo[K, V]) get(k K, compute func() (V, error)) (V, error) {
	load, ok := m.kept.Load(k)
	if !ok {
		load, _ = m.kept.LoadOrStore(k, sync.OnceValues(func() (value V, err error) {
			// Kustomize's filters panic on some input.
			defer func() {
				if p := recover(); p != nil {
					err = fmt.Errorf("panic: %v", p)
				}
			}()
			return compute()
		}))
	}
	return load.(func() (V, error))()
}
