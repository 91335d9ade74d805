package argocd

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// The policies for deleting a hook.
const (
	beforeHookCreation = "BeforeHookCreation"
	hookSucceeded      = "HookSucceeded"
	hookFailed         = "HookFailed"
)

// deletePolicies follows gitops-engine/pkg/sync/hook/delete_policy.go.
func deletePolicies(hook *model.Object) []string {
	var policies []string
	own, helm := commaList(hook.Annotation("argocd.argoproj.io/hook-delete-policy")), commaList(hook.Annotation("helm.sh/hook-delete-policy"))
	for _, names := range [][2]string{{beforeHookCreation, "before-hook-creation"}, {hookSucceeded, "hook-succeeded"}, {hookFailed, "hook-failed"}} {
		if slices.Contains(own, names[0]) || slices.Contains(helm, names[1]) {
			policies = append(policies, names[0])
		}
	}
	if policies == nil && !slices.ContainsFunc(append(own, helm...), model.IsUnknown) {
		return []string{beforeHookCreation}
	}
	return policies
}

// hookKey returns the annotation that makes an object a hook.
func hookKey(hook *model.Object) string {
	if hook.Annotation(HookKey) != "" {
		return HookKey
	}
	return HelmHookKey
}
