package discover

import (
	"bytes"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/manifest"
	"github.com/synclint/synclint/render/internal/roots"
)

var (
	applyCommand   = regexp.MustCompile(`^[^#]*\b(?:kubectl|oc)\b[^|]*\b(?:apply|create)\b[^|]*`)
	builtDirectory = regexp.MustCompile(`\bkustomize(?: +build)?(?: +--\S+)* +([\w.][\w./-]*)`)
	createdApp     = regexp.MustCompile(`^[^#]*\bargocd app create\b.*\s(?:--path|-f|--file)[ =]["']?([\w./-]+)`)
	applyTarget    = regexp.MustCompile(`\s(?:-f|-k|--filename|--kustomize)[ =]["']?(?:\./)?([\w./*-]+)(?:["'\x60\s;]|$)`)
	// shellVariable matches $name and ${name}, with the quotes around it.
	shellVariable = regexp.MustCompile(`"?\$(?:\w+|\{[^}]*\})"?`)
)

// An instruction is a script, a README or a Terraform file that applies a path.
type instruction struct {
	file string
	// byApplication is true if the file creates an Application that has the path as its source.
	byApplication bool
}

// mayInstruct reports whether a file is one that says how the repository is deployed.
func mayInstruct(name string) bool {
	base := strings.ToLower(path.Base(name))
	isScriptOrProse := path.Ext(base) == ".sh" || path.Ext(base) == ".md"
	return isScriptOrProse || slices.Contains([]string{"makefile", "justfile", "taskfile.yml", "taskfile.yaml"}, base)
}

// searchedFiles yields the name and the text of each wanted file, where roots are searched for.
func (ix *Index) searchedFiles(isWanted func(name string) bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, name := range ix.env.Tree.Paths() {
			if !isWanted(name) || ix.isNotSearched(path.Dir(name)) || tree.Matches(ix.ignore, name) {
				continue
			}
			text, _ := ix.env.Tree.ReadFile(name) // A file that cannot be read says nothing.
			if !yield(name, text) {
				return
			}
		}
	}
}

// findInstructions returns the instruction for each path that has one.
func (ix *Index) findInstructions() map[string]instruction {
	instructions := map[string]instruction{}
	for name, text := range ix.searchedFiles(mayInstruct) {
		for _, command := range Commands(text) {
			for _, target := range appliedBy(command) {
				found := instruction{file: name, byApplication: createdApp.Match(command)}
				if strings.Contains(target, "*") {
					for _, dir := range ix.kustomizationsMatching(target) {
						instructions[dir] = found
					}
					continue
				}
				beside := path.Join(path.Dir(name), target)
				instructions[beside] = found
				isBeside := ix.env.Tree.IsFile(beside) || ix.env.Tree.IsDir(beside)
				if strings.Contains(target, "/") || !isBeside {
					instructions[target] = found // The command may be run from anywhere.
				}
			}
		}
	}
	ix.addTerraformApplications(instructions)
	return instructions
}

// kustomizationsMatching returns the kustomizations that a path with variables may mean, as
// overlays/*/apps means one for each environment. A leading variable stands for any
// directories. One that is last, or alone, could mean too much, so it means nothing.
func (ix *Index) kustomizationsMatching(pattern string) []string {
	pattern = strings.TrimPrefix(pattern, "*/")
	if !strings.Contains(pattern, "/") || strings.HasSuffix(pattern, "*") {
		return nil
	}
	var dirs []string
	for dir := range ix.kustomizations {
		if doublestar.MatchUnvalidated("**/"+pattern, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// appliedBy returns the paths that a command applies with kubectl or argocd. If kubectl reads
// a pipe, they are the YAML files that the programs before it are given, and the
// directory that Kustomize builds. A shell variable in a path becomes *.
func appliedBy(command []byte) []string {
	if !bytes.Contains(command, []byte(" apply ")) && !bytes.Contains(command, []byte(" create ")) {
		return nil
	}
	if created := createdApp.FindSubmatch(command); created != nil {
		return []string{path.Clean(string(created[1]))}
	}
	var targets []string
	applying := shellVariable.ReplaceAll(applyCommand.Find(command), []byte("*"))
	for _, m := range applyTarget.FindAllSubmatch(applying, -1) {
		if string(m[1]) != "-" {
			targets = append(targets, path.Clean(string(m[1])))
			continue
		}
		for word := range strings.FieldsSeq(string(applying)) {
			if name := strings.Trim(word, `<"'`); manifest.IsYAML(name) {
				targets = append(targets, path.Clean(name))
			}
		}
		if built := builtDirectory.FindSubmatch(applying); built != nil {
			targets = append(targets, path.Clean(string(built[1])))
		}
	}
	return targets
}

// Instruction returns the script, Markdown or Terraform file that applies a candidate, or "".
func (ix *Index) Instruction(c *roots.Candidate) string {
	var names []string
	if !c.BesideKustomization {
		names = append(names, c.Path) // Otherwise a command that names the directory builds it.
	}
	if c.Form != roots.Kustomization {
		names = append(names, c.Files...)
	}
	for _, name := range names {
		if file := ix.instructionFor(name); file != "" {
			return file
		}
	}
	return ""
}

// instructionFor returns the file that applies a path, or "". The command may name only the path's end.
func (ix *Index) instructionFor(name string) string {
	file := ix.instructions()[name].file
	for file == "" && strings.Count(name, "/") > 1 {
		_, name, _ = strings.Cut(name, "/")
		file = ix.instructions()[name].file
	}
	return file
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
