// Custom-rule is synclint with one more rule.
package main

import (
	"os"

	"github.com/synclint/synclint"
)

func main() { os.Exit(synclint.Main(imageUnpinned)) }
