package apiserver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/kinds"
	"github.com/synclint/synclint/internal/model"
)

// A manifest is a decoded object.
type manifest map[string]any

func parse(t testing.TB, text string) []manifest {
	t.Helper()
	var manifests []manifest
	for document := range strings.SplitSeq(text, "\n---\n") {
		data, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		var m manifest
		require.NoError(t, kjson.UnmarshalCaseSensitivePreserveInts(data, &m))
		if m != nil {
			manifests = append(manifests, m)
		}
	}
	return manifests
}

func load(t testing.TB, name string) []manifest {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return parse(t, string(text))
}

func (m manifest) json() []byte {
	data, _ := json.Marshal(m) // It came from JSON.
	return data
}

func (m manifest) object() *model.Object {
	o, _ := model.ParseObject(m.json())
	info := kinds.Lookup(o.GroupKind)
	o.Resource = info.Resource
	o.Scope = info.Scope
	return o
}

// predict returns the cluster in which an Application applies the manifests,
// and the last of them as an object.
func predict(serverSide bool, manifests ...manifest) (*cluster.Cluster, *model.Object) {
	rendered := &model.Cluster{Name: "test", Kubernetes: model.Version{Major: 1, Minor: 34, Stated: true}}
	app := &model.Delivery{Kind: model.Application, Name: "test", Home: rendered, Cluster: rendered, App: &model.ApplicationSpec{}}
	app.Spec = manifest{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}.object()
	app.Parent = &model.Delivery{Kind: model.Root, Name: ".", Home: rendered, Cluster: rendered}
	app.Spec.Delivery = app.Parent
	if serverSide {
		app.App.SyncPolicy.SyncOptions = []string{"ServerSideApply=true"}
	}
	for _, m := range manifests {
		o := m.object()
		o.Delivery = app
		app.Objects = append(app.Objects, o)
	}
	rendered.Deliveries = []*model.Delivery{app}
	rendering := &model.Rendering{Clusters: []*model.Cluster{rendered}, Placeholders: &model.Placeholders{}}
	return analyzer.Predict(rendering, model.Policy{})[0], app.Objects[len(app.Objects)-1]
}

// A node is one value within a manifest.
type node struct {
	path  model.Path
	value any
}

// nodes lists the values that a mutation may touch. An object's identity, but
// for its name, stays as it is.
func (m manifest) nodes() []node {
	var all []node
	var visit func(path model.Path, value any)
	visit = func(path model.Path, value any) {
		identity := slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, path.String())
		if !identity {
			all = append(all, node{path, value})
		}
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(path.Join(key), value[key])
			}
		case []any:
			for i, item := range value {
				visit(path.Join(model.Index(i)), item)
			}
		}
	}
	visit(nil, map[string]any(m))
	return all
}

// removed is the value by which with removes a key or an item.
type removed struct{}

// with returns a copy of the manifest that has a value at a path.
func (m manifest) with(path model.Path, value any) manifest {
	return put(runtime.DeepCopyJSON(m), path, value).(map[string]any)
}

func put(into any, path model.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := into.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		if i == len(list) {
			list = append(list, nil)
		}
		list[i] = put(list[i], path[1:], value)
		return slices.DeleteFunc(list, func(item any) bool { return item == removed{} })
	}
	fields, ok := into.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	fields[path[0]] = put(fields[path[0]], path[1:], value)
	maps.DeleteFunc(fields, func(_ string, field any) bool { return field == removed{} })
	return fields
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// mutate makes one of the mistakes that people make in YAML, and describes it.
func mutate(random *rand.Rand, m manifest) (manifest, string) {
	if random.IntN(40) == 0 {
		name := pick(random, "Subject", "a.b", "1st", "a_b", "a:b", "-a", strings.Repeat("a", 53), strings.Repeat("a", 64))
		return m.with(model.Path{"metadata", "name"}, name), "name " + name
	}
	n := pick(random, m.nodes()...)
	parent, key := n.path[:len(n.path)-1], n.path[len(n.path)-1]
	_, err := strconv.Atoi(key)
	isItem := err == nil
	var value any
	switch choice := random.IntN(10); {
	case choice < 2:
		return m.with(n.path, removed{}), "remove " + n.path.String()
	case choice == 2 && isItem:
		return m.with(parent, append(slices.Clone(m.at(parent).([]any)), n.value)), "repeat " + n.path.String()
	case choice == 2:
		other := pick(random, key+"s", strings.ToUpper(key[:1])+key[1:], key[1:])
		return m.with(n.path, removed{}).with(parent.Join(other), n.value), "rename " + n.path.String() + " to " + other
	case choice == 3:
		value = nil
	case choice == 4:
		value = pick[any](random, int64(1), "text", true, 1.5, []any{}, map[string]any{}, []any{"text"}, map[string]any{"key": "text"})
	default:
		value = otherValue(random, n.value)
	}
	return m.with(n.path, value), fmt.Sprintf("set %s to %#v", n.path, value)
}

// otherValue returns a value of the same type, which may or may not be allowed.
func otherValue(random *rand.Rand, value any) any {
	switch value := value.(type) {
	case string:
		return pick(random, "", value+"x", strings.ToUpper(value), strings.ToLower(value), value+" x", "${NAME}", "80", "a.b", "/"+value, "../x", value+"B", strings.Repeat("x", 64))
	case int64:
		return pick[any](random, int64(0), int64(-1), value+1, value*10, int64(70000), int64(1)<<40, strconv.FormatInt(value, 10))
	case bool:
		return pick[any](random, !value, strconv.FormatBool(value))
	case []any:
		return pick(random, []any{}, slices.Concat(value, value))
	}
	return pick[any](random, map[string]any{}, map[string]any{"extra": "text"})
}

func (m manifest) at(path model.Path) any {
	all := m.nodes()
	if i := slices.IndexFunc(all, func(n node) bool { return slices.Equal(n.path, path) }); i >= 0 {
		return all[i].value
	}
	return nil
}
