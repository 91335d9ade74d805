// Synclint predicts the clusters that Argo CD, Flux and OLM will build from a
// repository, and reports what will be wrong with them.
package main

import (
	"os"

	"github.com/synclint/synclint"
)

func main() { os.Exit(synclint.Main()) }
