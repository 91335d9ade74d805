package apply

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/argocd"
	"github.com/synclint/synclint/internal/model"
)

// An Escape is how a controller gets round an update that would be refused.
type Escape uint8

// The escapes.
const (
	NoEscape Escape = iota
	// Forced deletes the object when its update is refused, and creates it again.
	Forced
	// NotUpdated never sends the changed field to the object that exists: the
	// object is left alone, or is gone by then.
	NotUpdated
)

// EscapeFrom returns how the change of an immutable field is got round. Without
// an escape, the doubts are the cases in which the update may yet succeed.
func EscapeFrom(base *cluster.Cluster, before, after *model.Object, field model.Path) (Escape, []model.Doubt) {
	d := after.Delivery
	way := WayOf(base, after)
	switch {
	case isNeverUpdated(after) || isReplacedHook(before, after) || recreatesBinding(after, way):
		return NotUpdated, nil
	case isForced(before, after, way):
		return Forced, nil
	}

	var doubts []model.Doubt
	if ttl, ok := timeToLive(before); ok {
		if ttl <= time.Hour {
			return NotUpdated, nil
		}
		doubts = append(doubts, model.Unless("the Job finished more than %s ago, and is gone", ttl))
	}
	if ignoresDifference(after, field) {
		if d.App != nil && hasAppOption(after, "RespectIgnoreDifferences=true") {
			return NotUpdated, nil
		}
		doubts = append(doubts, model.Unless("%s, which ignores this difference, never applies it", d))
	}
	if hook := deletingHook(after); hook != nil {
		doubts = append(doubts, model.Unless("the hook %s deletes it first", hook))
	}
	switch {
	case d.Kind == model.Root:
		doubts = append(doubts, model.Unless("whoever applies it deletes it first"))
	case d.App != nil && !d.App.SyncPolicy.AutoSyncs():
		doubts = append(doubts, model.Unless("whoever syncs %s chooses to force the update", d))
	case d.Release != nil && d.Release.Spec.Upgrade.Remediation.Strategy == "uninstall" && d.Release.Spec.Upgrade.Remediation.Retries != 0:
		doubts = append(doubts, model.Unless("%s recovers by uninstalling the whole release, which deletes its objects", d))
	}
	return NoEscape, doubts
}

func isNeverUpdated(o *model.Object) bool {
	if release := o.Delivery.Release; release != nil && o.Stage == model.ChartCRD {
		return release.Spec.Upgrade.CRDs != "CreateReplace"
	}
	return cluster.CreatedOnly(o) || hasGeneratedName(o)
}

func hasGeneratedName(o *model.Object) bool {
	var document struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	_ = o.Decode(&document) // The name was read when the object was rendered.
	return document.Metadata.Name == ""
}

// isReplacedHook reports whether a hook's last run is deleted before the next.
// Only a hook that is deleted just when it fails stays in the way.
func isReplacedHook(before, after *model.Object) bool {
	if before.Stage.IsHook() && slices.Contains(deletePolicies(before), "hooksucceeded") {
		return true
	}
	if !after.Stage.IsHook() {
		// The annotation shows that an Application, which is not in sight, applies the root.
		return after.Delivery.Kind == model.Root && after.Annotation("argocd.argoproj.io/hook") != ""
	}
	if after.Delivery.Release != nil && !strings.Contains(after.Annotation("helm.sh/hook"), "upgrade") {
		return true // An upgrade does not run it.
	}
	return !slices.Equal(deletePolicies(after), []string{"hookfailed"})
}

// deletePolicies returns a hook's policies in one spelling for Helm and Argo CD.
func deletePolicies(o *model.Object) []string {
	text := o.Annotation("helm.sh/hook-delete-policy")
	if o.Delivery != nil && o.Delivery.App != nil {
		text += "," + o.Annotation("argocd.argoproj.io/hook-delete-policy")
	}
	policies := argocd.CommaList(strings.ToLower(strings.ReplaceAll(text, "-", "")))
	slices.Sort(policies)
	return slices.Compact(policies)
}

// recreatesBinding reports whether Argo CD runs kubectl auth reconcile first,
// which makes a binding anew if its role changes.
func recreatesBinding(o *model.Object, way Way) bool {
	return o.Group == "rbac.authorization.k8s.io" && o.Delivery.App != nil && way.ServerSide != model.Holds && !way.Replaces
}

func isForced(before, after *model.Object, way Way) bool {
	d := after.Delivery
	switch {
	case d.App != nil:
		return hasOwnOption(after, "Force=true") && way.ServerSide != model.Holds
	case d.Kind == model.ResourceSet:
		return strings.EqualFold(after.Annotation("fluxcd.controlplane.io/force"), "enabled")
	case d.Flux != nil:
		spec, _ := model.SpecOf[struct {
			Force model.Value `json:"force"`
		}](d.Spec)
		byDelivery := spec.Force.Text == "true" || !spec.Force.Known()
		return byDelivery || cluster.Directs(after, "force", "enabled") || cluster.Directs(before, "force", "enabled")
	}
	return false
}

func timeToLive(o *model.Object) (time.Duration, bool) {
	if o.Kind != "Job" {
		return 0, false
	}
	spec, _ := model.SpecOf[struct {
		Seconds *int32 `json:"ttlSecondsAfterFinished"`
	}](o)
	if spec.Seconds == nil {
		return 0, false
	}
	return time.Duration(*spec.Seconds) * time.Second, true
}

// deletingHook returns a hook of the object's delivery that runs before an
// update and that may delete the object, or nil. The evidence is a command that
// deletes something of its name or kind, or a role that allows that.
func deletingHook(o *model.Object) *model.Object {
	for _, hook := range o.Delivery.Objects {
		if hook == o || !runsBeforeUpdate(hook) {
			continue
		}
		var document struct {
			Spec  json.RawMessage `json:"spec"`
			Rules json.RawMessage `json:"rules"`
		}
		_ = hook.Decode(&document) // Any JSON fits.
		text := bytes.ToLower(slices.Concat(document.Spec, document.Rules))
		names := func(word string) bool { return bytes.Contains(text, []byte(strings.ToLower(word))) }
		if names("delete") && (names(o.Name) || names(o.Kind)) {
			return hook
		}
	}
	return nil
}

func runsBeforeUpdate(o *model.Object) bool {
	if o.Delivery.App != nil {
		// A Sync hook may stand in an earlier wave.
		phases := argocd.CommaList(o.Annotation("argocd.argoproj.io/hook"))
		return o.Stage == model.PreHook || slices.Contains(phases, "Sync")
	}
	return o.Stage.IsHook() && strings.Contains(o.Annotation("helm.sh/hook"), "pre-upgrade")
}
