package helm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/synclint/synclint/internal/model"
)

// volatileCall matches a template action that may give another result each time.
var volatileCall = regexp.MustCompile(`\{\{[^}]*[^\w.$"](?:rand[A-Z]\w*|uuidv4|now|shuffle|gen[A-Z]\w*|htpasswd|bcrypt|encryptAES)\b|\{\{(?:rand[A-Z]|uuidv4|now\b)`)

var volatileWords = []string{"rand", "uuidv4", "now", "shuffle", "genCA", "genPrivateKey", "SignedCert", "htpasswd", "bcrypt", "encryptAES"}

func mayVary(text []byte) bool {
	return slices.ContainsFunc(volatileWords, func(w string) bool { return bytes.Contains(text, []byte(w)) }) && volatileCall.Match(text)
}

func isVolatile(f *chart.File) bool { return !strings.HasPrefix(f.Name, "crds/") && mayVary(f.Data) }

func valuesAreVolatile(values map[string]any) bool {
	for _, leaf := range leaves(values) {
		if text, ok := leaf.(string); ok && strings.Contains(text, "{{") && mayVary([]byte(text)) {
			return true
		}
	}
	return false
}

// maskDifferences replaces the words in which two renders of a template differ
// by model.Varying, so that they reach no finding and no fingerprint.
func maskDifferences(first, second string) string {
	a, b := strings.Split(first, "\n"), strings.Split(second, "\n")
	if first == second || len(a) != len(b) {
		return first
	}
	if slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))) {
		return min(first, second) // Only the order varies.
	}
	for i := range a {
		if a[i] != b[i] {
			a[i] = maskLine(a[i], b[i])
		}
	}
	return strings.Join(a, "\n")
}

func maskLine(a, b string) string {
	start, tail := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for tail < min(len(a), len(b))-start && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	end := len(a) - tail
	if strings.Contains(a[start:end], ": ") && !strings.Contains(a[:start], ": ") {
		return a // The key varies, and masking would merge it with its value.
	}
	// Two random words may begin or end alike by chance.
	const boundaries = " \"'-,[]{}"
	start = strings.LastIndexAny(a[:start], boundaries) + 1
	if next := strings.IndexAny(a[end:], boundaries); next >= 0 {
		return a[:start] + model.Varying + a[end+next:]
	}
	return a[:start] + model.Varying
}
