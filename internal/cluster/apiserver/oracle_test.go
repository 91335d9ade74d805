//go:build oracle

package apiserver_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/selectors"
	"github.com/synclint/synclint/internal/cluster/validation"
	"github.com/synclint/synclint/internal/oracle"
)

var seed = flag.Uint64("seed", 1, "chooses the mutations")

// concurrency is how many requests are in flight.
const concurrency = 8

func TestVerdictsEqualTheAPIServers(t *testing.T) {
	s := &server{Server: oracle.StartWithoutControllers(t), surroundings: load(t, "surroundings.yaml")}
	// The server has Flux's real definitions, and synclint only its table.
	exported, err := exec.CommandContext(t.Context(), "flux", "install", "--export").Output()
	require.NoError(t, err)
	definitions := slices.DeleteFunc(parse(t, string(exported)), func(m manifest) bool { return m["kind"] != "CustomResourceDefinition" })
	for _, m := range slices.Concat(s.surroundings, definitions) {
		require.NoError(t, s.apply(m, true).Do(t.Context()).Error())
	}
	valid := load(t, "valid.yaml")
	for _, m := range valid {
		s.Await(t, "the server to accept "+m.object().String(), func(ctx context.Context) error { return s.tryToCreate(ctx, m, true) })
	}
	t.Run("objects", func(t *testing.T) { compareObjects(t, s, valid) })
	t.Run("updates", func(t *testing.T) { compareUpdates(t, s, valid) })
}

func compareObjects(t *testing.T, s *server, valid []manifest) {
	const mutations = 3000
	// An object is drawn as often as it has fields.
	var weighted []manifest
	for _, m := range valid {
		weighted = append(weighted, slices.Repeat([]manifest{m}, len(m.nodes()))...)
	}
	random := rand.New(rand.NewPCG(*seed, 1))
	var score score
	var group errgroup.Group
	group.SetLimit(concurrency)
	for seen := map[string]bool{}; len(seen) < mutations; {
		m, mistake := mutate(random, pick(random, weighted...))
		if seen[string(m.json())] {
			continue
		}
		seen[string(m.json())] = true
		for _, serverSide := range []bool{false, true} {
			group.Go(func() error {
				label := fmt.Sprintf("%s, server-side %t: %s", m["kind"], serverSide, mistake)
				return score.add(label, s.whyRefused(m, serverSide), s.tryToCreate(t.Context(), m, serverSide))
			})
		}
	}
	require.NoError(t, group.Wait())
	score.check(t)
}

// whyRefused returns synclint's reason why an object is refused, or "".
func (s *server) whyRefused(m manifest, serverSide bool) string {
	c, o := predict(serverSide, append(slices.Clone(s.surroundings), m)...)
	for _, p := range apiserver.Judge(c, nil, o).Problems {
		if p.Outcome == fault.Refused {
			return fault.Spell(p.Path) + " " + p.Detail
		}
	}
	for _, f := range validation.Faults(c) {
		if f.Defect != validation.NullValue {
			return f.Key.String()
		}
	}
	for _, mismatch := range selectors.Mismatches(c) {
		if mismatch.Effect == selectors.Refused {
			return "the selector"
		}
	}
	return ""
}

type server struct {
	*oracle.Server
	surroundings []manifest
}

func collectionOf(m manifest) string {
	o := m.object()
	path := "/apis/" + o.APIVersion()
	if o.Group == "" {
		path = "/api/v1"
	}
	if o.Namespace != "" {
		path += "/namespaces/" + o.Namespace
	}
	return path + "/" + o.Resource
}

// apply prepares the request that creates an object, as each way of applying does.
func (s *server) apply(m manifest, serverSide bool) *rest.Request {
	client := s.Client.Discovery().RESTClient()
	if serverSide {
		return s.patch(m, types.ApplyPatchType, m.json()).Param("force", "true")
	}
	return client.Post().AbsPath(collectionOf(m)).SetHeader("Content-Type", "application/json").Body(m.json())
}

func (s *server) patch(m manifest, kind types.PatchType, body []byte) *rest.Request {
	return s.Client.Discovery().RESTClient().Patch(kind).AbsPath(collectionOf(m), m.object().Name).Param("fieldManager", "test").Body(body)
}

func (s *server) tryToCreate(ctx context.Context, m manifest, serverSide bool) error {
	return s.apply(m, serverSide).Param("dryRun", "All").Do(ctx).Error()
}

// A score compares synclint's verdicts with the server's.
type score struct {
	mu                     sync.Mutex
	accepted, refused      int
	falselyRefused, missed []string
}

// add returns an error if the server gave no verdict.
func (s *score) add(label, predicted string, actual error) error {
	// A server-side apply reports a field that its schema lacks as an internal error.
	var status apierrors.APIStatus
	if actual != nil && (!errors.As(actual, &status) || apierrors.IsTimeout(actual) || apierrors.IsTooManyRequests(actual)) {
		return fmt.Errorf("%s: %w", label, actual)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if actual == nil {
		s.accepted++
	} else {
		s.refused++
	}
	if actual == nil && predicted != "" {
		s.falselyRefused = append(s.falselyRefused, label+": "+predicted)
	}
	if actual != nil && predicted == "" {
		s.missed = append(s.missed, fmt.Sprintf("%s: %.300s", label, actual))
	}
	return nil
}

func (s *score) check(t *testing.T) {
	t.Helper()
	slices.Sort(s.missed)
	slices.Sort(s.falselyRefused)
	caught := s.refused - len(s.missed)
	t.Logf("the server accepted %d and refused %d; synclint caught %d, and missed:\n%s", s.accepted, s.refused, caught, strings.Join(s.missed, "\n"))
	assert.Zero(t, len(s.falselyRefused), "accepted, but called refused:\n%s", strings.Join(s.falselyRefused, "\n"))
	assert.GreaterOrEqual(t, 100*caught, 95*s.refused, "fewer than 95%% of the refusals were caught")
	total := s.accepted + s.refused
	assert.Greater(t, min(s.accepted, s.refused), total/5, "the sample is one-sided")
}
