package discover

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

var (
	terraformExtensions = []string{".tf", ".tfvars", ".tofu", ".hcl", ".tftpl"}
	scriptExtensions    = []string{".sh", ".bash", ".zsh", ".ps1", ".mk", ".just"}
	// scriptNames are in lower case, and without an extension.
	scriptNames = []string{"makefile", "justfile", "taskfile", "tiltfile"}
	// scriptDirs hold nothing but the YAML of Task and of workflows.
	scriptDirs = []string{"/.taskfiles/", "/.github/workflows/"}
)

// ToolOf returns the tool that finds a file by its name, or "".
func ToolOf(file string) model.Tool {
	extension := path.Ext(file)
	stem, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(path.Base(file)), "."), ".")
	inDir := func(dir string) bool { return strings.Contains("/"+file, dir) }
	switch {
	case slices.Contains(terraformExtensions, extension):
		return model.Terraform
	case extension == ".md":
		return ""
	case strings.HasPrefix(stem, "helmfile") || inDir("/helmfile.d/") || inDir("/helmfile/"):
		return model.Helmfile
	case slices.Contains(scriptExtensions, extension), slices.Contains(scriptNames, stem), slices.ContainsFunc(scriptDirs, inDir):
		return model.Script
	}
	return ""
}

// CallsAnsibleModule reports whether a text uses Ansible's modules for Kubernetes.
func CallsAnsibleModule(text []byte) bool {
	return bytes.Contains(text, []byte("kubernetes.core.")) || bytes.Contains(text, []byte("community.kubernetes."))
}
