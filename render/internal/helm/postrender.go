package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/worker"
)

// postRender applies one of a HelmRelease's Kustomize post-renderers.
func postRender(docs []worker.Doc, k types.Kustomization) ([]worker.Doc, error) {
	if len(docs) == 0 {
		return nil, nil
	}
	var input bytes.Buffer
	sources := map[string]string{}
	for _, doc := range docs {
		fmt.Fprintf(&input, "---\n%s\n", doc.Data)
		sources[identify(doc.Data)] = doc.Source
	}
	k.Resources = []string{"chart.yaml"}
	config, err := json.Marshal(k)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile("/kustomization.yaml", config), files.WriteFile("/chart.yaml", input.Bytes())); err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	if err != nil {
		return nil, err
	}
	decoded := marshal(built.Resources())
	out := make([]worker.Doc, 0, len(decoded.docs))
	for _, data := range decoded.docs {
		out = append(out, worker.Doc{Source: sources[identify(data)], Data: data})
	}
	return out, decoded.err
}

func identify(data []byte) string {
	o, _ := model.ParseObject(data)
	return o.Kind + "/" + o.Name
}

// quotation matches the point from which an error of Kustomize quotes a node or
// an object, which may be a Secret.
var quotation = regexp.MustCompile(`(?s)(?::? ?node contents:|map\[|\[?\{").*`)

func withoutQuotations(err error) string { return quotation.ReplaceAllString(err.Error(), "…") }
