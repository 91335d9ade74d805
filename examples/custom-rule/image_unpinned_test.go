package main

import (
	"testing"

	"github.com/synclint/synclint/analyzer/analyzertest"
)

func TestMain(m *testing.M) { analyzertest.Main(m) }

func TestImageUnpinned(t *testing.T) { analyzertest.Run(t, "testdata", imageUnpinned) }
