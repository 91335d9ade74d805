// Package rules holds synclint's checks: one file and one page for each.
package rules

import (
	"slices"

	"github.com/synclint/synclint/analyzer"
)

// All returns every rule, in the order of the manual.
func All() []*analyzer.Rule {
	return slices.Concat([]*analyzer.Rule{
		// Metadata.
		namespaceMetadata,
		podMetadata,
		objectMetadata,
		invalidMetadata,
		misplacedMetadata,
		metadataDropped,
		selectorMismatch,
		podSecurity,

		// The life of namespaces.
		namespaceMetadataIgnored,
		namespaceMissing,
		namespacePruneLoop,
		namespacePruneRisk,
		namespaceConflict,
		namespaceDeleted,
		createNamespaceOnUpgrade,

		// Access.
		impersonationRBAC,
		argocdProjectDenied,
		argocdNamespaceUnwatched,
		argocdControllerRBAC,

		// Operators.
		olmLabelDropped,
		olmInstallNamespace,

		// Rendering.
		renderError,
	}, objectRules, referenceRules, changeRules, valueRules)
}
