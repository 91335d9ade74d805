package discover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/roots"
)

var (
	applyCommand = regexp.MustCompile(`^[^#]*\b(?:kubectl|oc)\b[^|]*\b(?:apply|create)\b[^|]*`)
	applyTarget  = regexp.MustCompile(`\s(?:-f|-k|--filename|--kustomize)[ =]["']?(?:\./)?([\w./-]+)(?:["'\x60\s;]|$)`)
)

// mayInstruct reports whether a file is one that says how the repository is deployed.
func mayInstruct(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.HasSuffix(base, ".sh") || slices.Contains([]string{"readme.md", "makefile", "justfile", "taskfile.yml", "taskfile.yaml"}, base)
}

// instructingFiles yields the name and the text of each such file.
func (ix *Index) instructingFiles(yield func(string, []byte) bool) {
	for _, name := range ix.env.Tree.Paths() {
		if !mayInstruct(name) || ix.isNotSearched(path.Dir(name)) || tree.Matches(ix.ignore, name) {
			continue
		}
		text, _ := ix.env.Tree.ReadFile(name) // A file that cannot be read says nothing.
		if !yield(name, text) {
			return
		}
	}
}

// findInstructions returns, for each path that a script or a README applies
// with kubectl, the file that does.
func (ix *Index) findInstructions() map[string]string {
	instructions := map[string]string{}
	for name, text := range ix.instructingFiles {
		for line := range bytes.Lines(text) {
			if !bytes.Contains(line, []byte(" apply ")) && !bytes.Contains(line, []byte(" create ")) {
				continue
			}
			for _, m := range applyTarget.FindAllSubmatch(applyCommand.Find(line), -1) {
				target := path.Clean(string(m[1]))
				instructions[path.Join(path.Dir(name), target)] = name
				if strings.Contains(target, "/") {
					instructions[target] = name // The command may be run from anywhere.
				}
			}
		}
	}
	return instructions
}

// Instruction returns the script or README that applies a candidate with
// kubectl, or "". The command may name only the end of the candidate's path.
func (ix *Index) Instruction(c *roots.Candidate) string {
	names := []string{c.Path}
	if c.Form != roots.Kustomization {
		names = append(names, c.Files...)
	}
	for _, name := range names {
		if file := ix.instructions()[name]; file != "" {
			return file
		}
		for strings.Count(name, "/") > 1 {
			_, name, _ = strings.Cut(name, "/")
			if file := ix.instructions()[name]; file != "" {
				return file
			}
		}
	}
	return ""
}

// WorkflowPushing returns a GitHub workflow that commits files and names a
// branch, or "". The branch may be "".
func (ix *Index) WorkflowPushing(branch string) string {
	if branch == "" {
		return ""
	}
	namesBranch := regexp.MustCompile(`[\s:'"]` + regexp.QuoteMeta(branch) + `(?:[\s'"]|$)`)
	for _, e := range ix.entriesIn(".github/workflows") {
		if e.mentions("git commit", "git push") && namesBranch.Match(e.text) {
			return e.name
		}
	}
	return ""
}
