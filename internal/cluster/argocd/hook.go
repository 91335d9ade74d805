package argocd

import (
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// The annotations that make an object a hook.
const (
	hookKey     = "argocd.argoproj.io/hook"
	helmHookKey = "helm.sh/hook"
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
	own := CommaList(hook.Annotation("argocd.argoproj.io/hook-delete-policy"))
	helm := CommaList(hook.Annotation("helm.sh/hook-delete-policy"))
	for _, policy := range []struct{ name, helmName string }{
		{beforeHookCreation, "before-hook-creation"},
		{hookSucceeded, "hook-succeeded"},
		{hookFailed, "hook-failed"},
	} {
		if slices.Contains(own, policy.name) || slices.Contains(helm, policy.helmName) {
			policies = append(policies, policy.name)
		}
	}
	if policies == nil && !slices.ContainsFunc(append(own, helm...), model.IsUnknown) {
		return []string{beforeHookCreation}
	}
	return policies
}

// hookAnnotation returns the annotation that makes an object a hook.
func hookAnnotation(hook *model.Object) string {
	if hook.Annotation(hookKey) != "" {
		return hookKey
	}
	return helmHookKey
}
