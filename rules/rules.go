// Package rules holds synclint's checks: one file and one page for each.
package rules

import "github.com/synclint/synclint/analyzer"

// All returns every rule, in the order of the manual.
func All() []*analyzer.Rule {
	return []*analyzer.Rule{
		// Whether it will sync.
		renderError,
		invalidObject,
		referenceMissing,
		dependencyOrder,
		variableUnsubstituted,
		resourceConflict,

		// The change itself.
		immutableField,
		resourceDeleted,
		namespaceDeleted,
		fileUnlisted,
		valueUnused,
		metadataDropped,
		createNamespaceOnUpgrade,

		// Labels and annotations.
		namespaceMetadata,
		podMetadata,
		objectMetadata,
		invalidMetadata,
		misplacedMetadata,
		selectorMismatch,
		podSecurity,

		// Namespaces.
		namespaceMissing,
		namespaceMetadataIgnored,
		namespaceConflict,
		namespacePruneLoop,
		namespacePruneRisk,

		// Access.
		impersonationRBAC,
		argocdProjectDenied,
		argocdNamespaceUnwatched,
		argocdControllerRBAC,

		// Operators.
		olmLabelDropped,
		olmInstallNamespace,
	}
}
