// Synclint predicts the clusters that Argo CD, Flux and OLM will build from a
// repository, and reports what will be wrong with them.
package main

import (
	"os"

	"github.com/synclint/synclint/internal/cli"
)

func main() { os.Exit(cli.Main()) }
