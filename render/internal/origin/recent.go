package origin

import (
	"sync"

	"go.yaml.in/yaml/v3"
)

// One object is traced by several layers, in several clusters and revisions, and
// one inline patch for each of its fields. These spare parsing them each time.
var (
	decodedJSON   recent[jsonText]
	parsedStrings recent[string]
)

// A jsonText identifies an object's JSON, which never changes, by its address.
type jsonText struct {
	start  *byte
	length int
}

// maxRecent bounds what a recent keeps alive.
const maxRecent = 4096

// A recent keeps the nodes that were parsed lately. When it is full it forgets all.
type recent[K comparable] struct {
	mu    sync.Mutex
	nodes map[K]*yaml.Node
}

func (r *recent[K]) get(key K, parse func() *yaml.Node) *yaml.Node {
	r.mu.Lock()
	n, known := r.nodes[key]
	r.mu.Unlock()
	if known {
		return n
	}
	n = parse()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nodes == nil || len(r.nodes) >= maxRecent {
		r.nodes = map[K]*yaml.Node{}
	}
	r.nodes[key] = n
	return n
}
