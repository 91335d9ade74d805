package diff

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A secret stands in for a value that must not be shown. It is a digest, so that
// a change of the value is still a difference.
type secret struct{ Digest [sha256.Size]byte }

func secretOf(value any) secret { return secret{sha256.Sum256(fmt.Append(nil, value))} }

// conceal replaces the values of every Secret in a document, wherever it stands,
// and all that is encrypted. It returns the value to put in place of its argument.
func conceal(value any) any {
	switch value := value.(type) {
	case cluster.Document:
		if value["kind"] == model.SecretKind.Kind {
			concealSecret(value)
		}
		if model.IsPatchOfSecret(value) {
			value["patch"] = secretOf(value["patch"])
		}
		for key, child := range value {
			value[key] = conceal(child)
		}
	case []any:
		for i, child := range value {
			value[i] = conceal(child)
		}
	case string:
		if model.EmbedsSecret(value) || strings.HasPrefix(value, "ENC[") {
			return secretOf(value)
		}
	}
	return value
}

// concealSecret merges stringData into data, as the API server does, so that
// respelling a value is no change.
func concealSecret(doc cluster.Document) {
	data := cluster.Document{}
	for _, field := range []string{"data", "stringData"} {
		entries, isMap := doc[field].(cluster.Document)
		if !isMap && doc[field] != nil {
			doc[field] = secretOf(doc[field])
			continue
		}
		for key, value := range entries {
			text, _ := value.(string)
			plain, err := base64.StdEncoding.DecodeString(text)
			if field == "data" && text != "" && err == nil {
				value = string(plain)
			}
			data[key] = secretOf(value)
		}
		delete(doc, field)
	}
	if len(data) > 0 {
		doc["data"] = data
	}
	metadata, _ := doc["metadata"].(cluster.Document)
	annotations, _ := metadata["annotations"].(cluster.Document)
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
}
