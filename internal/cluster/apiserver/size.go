package apiserver

import (
	"bytes"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

// largeObject is the size below which no object can outgrow the annotation of
// a client-side apply: escaping makes one byte six at most.
const largeObject = validation.TotalAnnotationSizeLimitB / 6

// checkAnnotatedSize checks that an object fits among its own annotations, as
// kubectl encodes it. Annotations that are too large alone are a fault of metadata.
func checkAnnotatedSize(o *model.Object) []fault.Fault {
	const limit = validation.TotalAnnotationSizeLimitB
	if len(o.JSON) < largeObject {
		return nil
	}
	own := 0
	for key, value := range o.Annotations {
		own += len(key) + len(value.Text)
	}
	// Escaping turns each of these characters into six.
	escapes := 0
	for _, character := range []byte("<>&") {
		escapes += bytes.Count(o.JSON, []byte{character})
	}
	if own+len(o.JSON)+5*escapes <= limit {
		return nil
	}
	var compact, escaped bytes.Buffer
	if own > limit || json.Compact(&compact, o.JSON) != nil {
		return nil
	}
	json.HTMLEscape(&escaped, compact.Bytes())
	if own+escaped.Len() <= limit {
		return nil
	}
	detail := fmt.Sprintf("takes %d bytes as JSON, and a client-side apply copies it into an annotation, where the limit is %d", escaped.Len(), limit)
	return []fault.Fault{{Kind: fault.TooLarge, Detail: detail, ServerSide: fault.Accepted}}
}
