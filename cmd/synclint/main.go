// Synclint predicts the clusters that Argo CD, Flux and OLM will build from a
// repository, and reports what will be wrong with them.
package main

import (
	"os"

	"github.com/synclint/synclint"
	_ "github.com/synclint/synclint/cmd/synclint/internal/startup"
)

func main() { os.Exit(synclint.Main()) }
