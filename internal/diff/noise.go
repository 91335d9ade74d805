package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// versionLabels change with every version of a chart.
var versionLabels = []string{"helm.sh/chart", "chart", "app.kubernetes.io/version"}

// versionAnnotations name the version of the tool that generated a definition.
var versionAnnotations = []string{"controller-gen.kubebuilder.io/version", "operator.prometheus.io/version"}

var checksum = regexp.MustCompile(`^(?:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{63,64})$`)

// add records a field that differs, or the kind of noise that it is.
func (d *Diff) add(f field) {
	before, wasText := f.before.(string)
	after, isText := f.after.(string)
	if !wasText || !isText {
		d.fields = append(d.fields, f)
		return
	}
	// Two placeholders for one unknown value may have different reasons.
	if model.IsUnknown(before) && model.IsUnknown(after) && d.spellsTheSame(before, after) {
		return
	}
	noise := noiseOf(f.path, before, after)
	if noise == "" {
		d.fields = append(d.fields, f)
		return
	}
	d.addNoise(noise)
	if f.path.has("template") && !f.path.has("jobTemplate") {
		d.Restarts = true
	}
}

func (d *Diff) addNoise(kind string) {
	if !slices.Contains(d.Noise, kind) {
		d.Noise = append(d.Noise, kind)
		slices.Sort(d.Noise)
	}
}

func (d *Diff) spellsTheSame(before, after string) bool {
	shown := d.show(before)
	return shown == d.show(after) && !strings.Contains(shown, model.Masked)
}

// noiseOf returns the kind of noise that a changed value is, or "". Random values
// need no kind: they are rendered as one placeholder, and so never differ.
func noiseOf(at path, before, after string) string {
	// The labels of a claim template cannot change, which is far from noise.
	if len(at) == 0 || !at[:len(at)-1].isMetadata() || at.has("volumeClaimTemplates") {
		return ""
	}
	key := at.fromEnd(0)
	if model.Section(at.fromEnd(1)) == model.Labels && slices.Contains(versionLabels, key) {
		return "version labels"
	}
	if slices.Contains(versionAnnotations, key) {
		return "version labels"
	}
	isChecksum := func(value string) bool { return checksum.MatchString(value) || value == model.Varying }
	namedSo := strings.Contains(strings.ToLower(key), "sum") || strings.Contains(strings.ToLower(key), "hash")
	if namedSo && isChecksum(before) && isChecksum(after) {
		return "checksums"
	}
	return ""
}
