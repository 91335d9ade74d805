//go:build oracle

package apiserver_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
)

// kindsWithImmutableFields has CronJob too, whose job template is not immutable.
var kindsWithImmutableFields = strings.Fields(`Deployment DaemonSet StatefulSet Job CronJob Service PersistentVolumeClaim
	PersistentVolume StorageClass Secret ConfigMap RoleBinding ClusterRoleBinding PriorityClass IngressClass RuntimeClass
	CSIDriver ResourceQuota CustomResourceDefinition Database`)

// A revision is a valid variant of an object.
type revision struct {
	manifest
	edit string
}

// compareUpdates stores some revisions of each object, and tries the others over them.
func compareUpdates(t *testing.T, s *server, valid []manifest) {
	const stored, pairs = 4, 1000
	var score score
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, m := range valid {
		if !slices.Contains(kindsWithImmutableFields, m["kind"].(string)) {
			continue
		}
		group.Go(func() error {
			revisions, err := s.revise(t.Context(), rand.New(rand.NewPCG(*seed, uint64(i))), m)
			for k, before := range revisions[:min(stored, len(revisions))] {
				for _, serverSide := range []bool{false, true} {
					name := fmt.Sprintf("stored-%d-%d-%t", i, k, serverSide)
					err = errors.Join(err, s.tryOver(t.Context(), &score, name, before, revisions, serverSide))
				}
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.GreaterOrEqual(t, score.accepted+score.refused, 2*pairs, "each pair is applied in both ways")
	score.check(t)
}

// revise returns an object and variants of it that the server would create: with
// a field removed, changed, or written out as the server defaults it.
func (s *server) revise(ctx context.Context, random *rand.Rand, m manifest) ([]revision, error) {
	const wanted, attempts = 16, 80
	data, err := s.apply(m, false).Param("dryRun", "All").Do(ctx).Raw()
	if err != nil {
		return nil, err
	}
	var defaulted manifest
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &defaulted); err != nil {
		return nil, err
	}
	// An address or a port that is written out could not be stored twice.
	defaults := slices.DeleteFunc(defaulted.nodes(), func(n node) bool {
		allocated := strings.Contains(n.path.String(), "clusterIP") || strings.Contains(strings.ToLower(n.path.String()), "nodeport")
		return n.path.HasPrefix("metadata") || n.path.HasPrefix("status") || allocated || m.at(n.path) != nil || fault.IsIndex(n.path[len(n.path)-1])
	})
	revisions := []revision{{m, "the original"}}
	for range attempts {
		n := pick(random, m.nodes()...)
		var value any = removed{}
		switch choice := random.IntN(5); {
		case choice == 0 && len(defaults) > 0:
			n = pick(random, defaults...)
			value = n.value
		case choice > 1:
			value = otherValidValue(random, n.value)
		}
		r := revision{m.with(n.path, value), fmt.Sprintf("%s=%v", n.path, value)}
		same := func(other revision) bool { return bytes.Equal(other.json(), r.json()) }
		if len(revisions) < wanted && !slices.ContainsFunc(revisions, same) && s.tryToCreate(ctx, r.manifest, true) == nil {
			revisions = append(revisions, r)
		}
	}
	return revisions, nil
}

func otherValidValue(random *rand.Rand, value any) any {
	alternatives := [][]string{
		{"1Gi", "1024Mi", "2Gi", "500Mi"}, {"growing", "fixed"}, {"rows", "columns"}, {"single", "cluster"},
		{"Parallel", "OrderedReady"}, {"Recreate", "RollingUpdate"}, {"OnDelete", "RollingUpdate"}, {"Never", "OnFailure", "PreemptLowerPriority"},
		{"LoadBalancer", "NodePort", "ClusterIP"}, {"ReadWriteOnce", "ReadWriteMany"}, {"Filesystem", "Block"}, {"Retain", "Delete"},
		{"WaitForFirstConsumer", "Immediate"}, {"Role", "ClusterRole"}, {"Namespaced", "Cluster"}, {"Indexed", "NonIndexed"},
		{"kubernetes.io/tls", "Opaque"}, {"NotTerminating", "Terminating"}, {"Persistent", "Ephemeral"}, {"v1", "v2"},
	}
	switch value := value.(type) {
	case string:
		for _, choices := range alternatives {
			if slices.Contains(choices, value) {
				return pick(random, choices...)
			}
		}
		return value + "x"
	case int64:
		return value + pick[int64](random, -1, 1)
	case bool:
		return !value
	}
	return removed{}
}

func (m manifest) named(name string) manifest {
	var renamed manifest
	_ = kjson.UnmarshalCaseSensitivePreserveInts([]byte(strings.NewReplacer(`"subject"`, `"`+name+`"`, "subject.", name+".").Replace(string(m.json()))), &renamed) // It stays JSON.
	return renamed
}

// tryOver stores one revision under a name, and scores the update to each other.
func (s *server) tryOver(ctx context.Context, score *score, name string, before revision, revisions []revision, serverSide bool) error {
	old := before.named(name)
	live, err := s.store(ctx, old, serverSide)
	if err != nil {
		return fmt.Errorf("store %s with %s: %w", old["kind"], before.edit, err)
	}
	for _, after := range revisions {
		if after.edit == before.edit {
			continue
		}
		now := after.named(name)
		request := s.apply(now, true)
		if !serverSide {
			kind, patch, err := threeWayPatch(old, now, live)
			if err != nil {
				return err
			}
			request = s.patch(now, kind, patch)
		}
		label := fmt.Sprintf("%s, server-side %t: from %s to %s", now["kind"], serverSide, before.edit, after.edit)
		if err := score.add(label, s.whyUpdateRefused(old, now, serverSide), request.Param("dryRun", "All").Do(ctx).Error()); err != nil {
			return err
		}
	}
	return nil
}

// store creates an object, and returns it once it is as a cluster would hold
// it: a claim bound, and a definition established.
func (s *server) store(ctx context.Context, m manifest, serverSide bool) ([]byte, error) {
	live, err := s.apply(m, serverSide).Do(ctx).Raw()
	client := s.Client.Discovery().RESTClient()
	switch {
	case err != nil:
	case m["kind"] == "PersistentVolumeClaim":
		status := manifest{"status": map[string]any{"phase": "Bound", "capacity": m.at(model.Path{"spec", "resources", "requests"})}}
		return client.Patch(types.MergePatchType).AbsPath(collectionOf(m), m.object().Name, "status").Body(status.json()).Do(ctx).Raw()
	case m["kind"] == "CustomResourceDefinition":
		err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			live, err = client.Get().AbsPath(collectionOf(m), m.object().Name).Do(ctx).Raw()
			return bytes.Contains(live, []byte("InitialNamesAccepted")), err
		})
	}
	return live, err
}

// threeWayPatch returns the patch that a client-side apply sends.
func threeWayPatch(before, after manifest, live []byte) (types.PatchType, []byte, error) {
	o := after.object()
	typed, err := scheme.Scheme.New(schema.GroupVersionKind{Group: o.Group, Version: o.Version, Kind: o.Kind})
	if runtime.IsNotRegisteredError(err) {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before.json(), after.json(), live)
		return types.MergePatchType, patch, err
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(before.json(), after.json(), live, meta, true)
	return types.StrategicMergePatchType, patch, err
}

// whyUpdateRefused returns synclint's reason why an update is refused, or "".
func (s *server) whyUpdateRefused(before, after manifest, serverSide bool) string {
	base, old := predict(serverSide, append(slices.Clone(s.surroundings), before)...)
	head, now := predict(serverSide, append(slices.Clone(s.surroundings), after)...)
	for _, refused := range apiserver.JudgeUpdate(base, head, change.Update{Before: old, After: now}) {
		if !refused.Undecided() {
			return fault.Spell(refused.Path) + " " + refused.Detail
		}
	}
	return ""
}
