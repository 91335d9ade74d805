package roots

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A hint is what a name suggests. A name can only make a root less likely.
type hint uint8

const (
	// unlikely makes a candidate a guess if there is a likelier one. It counts
	// wherever the word stands in a path, as in root-old.yaml.
	unlikely hint = iota + 1
	// specimen is a word such as "sample". It counts even against Flux's own record,
	// as people keep a sample of that too.
	specimen
	// switchedOff is a word such as "disabled", which has no other meaning. It
	// counts even if the candidate alone delivers Applications kept elsewhere.
	switchedOff
	// notSearched also keeps the search for roots out of a directory that has
	// exactly this name.
	notSearched
)

// hints holds the words that make a root less likely. This file is the only place
// where discovery judges by a name.
var hints = map[string]hint{
	"archive":  notSearched,
	"archived": notSearched,
	"doc":      notSearched,
	"docs":     notSearched,
	"examples": notSearched,
	"hack":     notSearched,
	"test":     notSearched,
	"testdata": notSearched,
	"tests":    notSearched,

	"deprecated":  switchedOff,
	"deactivated": switchedOff,
	"disable":     switchedOff,
	"disabled":    switchedOff,
	"ignore":      switchedOff,
	"obsolete":    switchedOff,
	"retired":     switchedOff,
	"unused":      switchedOff,

	"archives":  unlikely,
	"attic":     unlikely,
	"backup":    unlikely,
	"bak":       unlikely,
	"demo":      unlikely,
	"demos":     unlikely,
	"draft":     unlikely,
	"example":   specimen,
	"fixtures":  unlikely,
	"legacy":    unlikely,
	"old":       unlikely,
	"sample":    specimen,
	"samples":   specimen,
	"temp":      unlikely,
	"template":  specimen,
	"templates": specimen,
	"tmp":       unlikely,
	"tmpl":      unlikely,
	"tutorial":  unlikely,
	"tutorials": unlikely,
}

// Environments are the names beside which a directory called "test" is one more environment.
var Environments = []string{
	"prod", "production", "prd", "preprod", "nonprod", "dev", "development", "staging", "stage", "stg", "acceptance", "qa", "uat",
}

// ClusterDirectory returns the directory such as clusters/east that a path lies in, or "".
// Flux's and Argo CD's guides both keep one directory for each cluster there, beside
// one that the clusters share.
func ClusterDirectory(name string) string {
	elements := strings.Split(name, "/")
	i := slices.Index(elements[:len(elements)-1], "clusters")
	if i < 0 || slices.Contains(model.SharedDirectories, elements[i+1]) {
		return ""
	}
	return path.Join(elements[:i+2]...)
}

// differOnlyInEnvironment reports whether two names are the same but for words such as prod and staging.
func differOnlyInEnvironment(a, b string) bool {
	return slices.EqualFunc(words(a), words(b), func(x, y string) bool {
		return x == y || (isEnvironment(x) && isEnvironment(y))
	})
}

// namesCluster reports whether a path lies in a cluster's directory, or has a word such as prod.
func namesCluster(name string) bool {
	return ClusterDirectory(name) != "" || NamesEnvironment(name)
}

// NamesEnvironment reports whether a name has a word such as prod.
func NamesEnvironment(name string) bool { return slices.ContainsFunc(words(name), isEnvironment) }

func isEnvironment(word string) bool { return word == "test" || slices.Contains(Environments, word) }

// IsNotSearched reports whether directories of a name usually hold what is not deployed.
func IsNotSearched(base string) bool { return hints[base] == notSearched }

// IsHinted reports whether a path has a word that suggests a sample or a leftover.
func IsHinted(name string) bool { return hintIn(name) != "" }

// hintIn returns a word of a path that makes a root less likely, or "".
func hintIn(name string) string {
	for _, word := range words(strings.ToLower(name)) {
		// "test" is as often an environment, and smoke-tests and api-docs are deployed too.
		// Where the word means what it says, the directory was not searched.
		if hints[word] != 0 && !slices.Contains([]string{"doc", "docs", "test", "tests"}, word) {
			return word
		}
	}
	return ""
}

// words splits a path at slashes and at what separates words in a file's name.
func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/-_.", r) })
}
