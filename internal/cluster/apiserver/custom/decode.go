package custom

import (
	"errors"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// decodeSchema gives what encoding/json does. With that, the schema of a list's
// items decodes itself, and so is read once more for each list around it.
func decodeSchema(data []byte) (apiextensionsv1.JSONSchemaProps, error) {
	var props apiextensionsv1.JSONSchemaProps
	err := jsonv2.Unmarshal(data, &props, inOnePass)
	return props, err
}

var inOnePass = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(decodeItems)),
)

func decodeItems(decoder *jsontext.Decoder, items *apiextensionsv1.JSONSchemaPropsOrArray) error {
	if decoder.PeekKind() != '{' {
		return errors.ErrUnsupported // It decodes itself.
	}
	items.Schema = &apiextensionsv1.JSONSchemaProps{}
	return jsonv2.UnmarshalDecode(decoder, items.Schema)
}
