package model

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ShowValue prepares a decoded object, or a part of one, for output. It masks a
// Secret wherever it stands, as among a release's values or in a patch, and passes
// all other keys and scalars through Show. It may change its argument.
func (r *Rendering) ShowValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if value["kind"] == SecretKind.Kind {
			maskSecret(value)
		}
		if IsPatchOfSecret(value) {
			value["patch"] = Masked
		}
		shown := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) { // Two keys may be masked alike.
			shown[r.Show(key)] = r.ShowValue(value[key])
		}
		return shown
	case []any:
		for i, child := range value {
			value[i] = r.ShowValue(child)
		}
	case string:
		if EmbedsSecret(value) {
			return Masked
		}
		return r.Show(value)
	case int64, float64:
		// YAML makes a number of a PIN that is substituted without quotes.
		if r.Secrets.Mask(fmt.Sprint(value)) == Masked {
			return Masked
		}
	}
	return value
}

// IsPatchOfSecret reports whether a map is an entry of Kustomize's patches that
// writes the data of Secrets.
func IsPatchOfSecret(entry map[string]any) bool {
	target, _ := entry["target"].(map[string]any)
	patch, _ := entry["patch"].(string)
	return target["kind"] == SecretKind.Kind && namesData.MatchString(patch)
}

var (
	declaresSecret = regexp.MustCompile(`\bkind"?:\s*["']?Secret\b`)
	// namesData matches a Secret's data as a key, and in the path of a JSON patch.
	namesData = regexp.MustCompile(`\b(?:data|stringData)"?:|/(?:data|stringData)\b`)
)

// EmbedsSecret reports whether a string holds the YAML or JSON of a Secret with data.
func EmbedsSecret(text string) bool {
	return strings.Contains(text, "Secret") && declaresSecret.MatchString(text) && namesData.MatchString(text)
}

func maskSecret(secret map[string]any) {
	masks := map[string]string{"data": base64.StdEncoding.EncodeToString([]byte(Masked)), "stringData": Masked}
	for field, masked := range masks {
		entries, isMap := secret[field].(map[string]any)
		for key := range entries {
			entries[key] = masked
		}
		if !isMap {
			delete(secret, field)
		}
	}
	delete(secret, "sops")
	metadata, _ := secret["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
}
