package discover

import (
	"path"
	"regexp"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
)

// whyAbsent returns what shows that a file is made before a person applies the
// kustomization in root, as in "is ignored by Git". It returns "" if nothing does.
func (ix *Index) whyAbsent(root, name string) string {
	if ix.env.GitIgnores(name) {
		return "is ignored by Git"
	}
	writes := job.Memo(ix.env, writesKey{ix.env.Tree}, func() []write { return findWrites(ix.env.Tree) })
	for _, w := range writes {
		if w.mayMake(ix.env.Tree, root, name) {
			return "may be written by " + w.by
		}
	}
	return ""
}

type writesKey struct{ tree *tree.Tree }

// A write is a command or a setting that makes a file.
type write struct {
	// by is the script, playbook or Terraform file that holds it.
	by string
	// target is the part of the written path that is spelled out, such as
	// "prod/secret.yaml" for "$DIR/prod/secret.yaml".
	target string
}

// writtenPath matches a path, with any quotes and any {{ template actions }} in it.
const writtenPath = `((?:\{\{.*?\}\}|\$\(.*?\)|[^\s;|&<>)])+)`

// writeForms each capture the path that a line writes to.
var writeForms = []*regexp.Regexp{
	regexp.MustCompile(`>\s*` + writtenPath),
	regexp.MustCompile(`\btee\s+(?:-\S+\s+)*` + writtenPath),
	regexp.MustCompile(`\s(?:-o|--?out|--output|--output-file|--out-file)[ =]` + writtenPath),
	regexp.MustCompile(`\b(?:cp|mv|ln|scp)\s+(?:-\S+\s+)*\S+\s+` + writtenPath),
	// Terraform's file provisioner and local_file, and Ansible's copy and template.
	regexp.MustCompile(`^(?:destination|filename|dest)\s*[=:]\s*` + writtenPath),
}

func findWrites(t *tree.Tree) []write {
	var writes []write
	for _, name := range t.Paths() {
		isTool := ToolOf(name) != ""
		if !isTool && !manifest.IsYAML(name) {
			continue
		}
		text, _ := t.ReadFile(name) // A file that cannot be read says nothing.
		if !isTool && !CallsAnsibleModule(text) {
			continue
		}
		for line := range strings.Lines(string(text)) {
			for _, target := range targetsOf(line) {
				writes = append(writes, write{by: name, target: target})
			}
		}
	}
	return writes
}

// targetsOf returns the spelled-out ends of the paths that a line writes to.
func targetsOf(line string) []string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
		return nil
	}
	var targets []string
	for _, form := range writeForms {
		for _, match := range form.FindAllStringSubmatch(line, -1) {
			if target := literalEnd(match[1]); target != "" {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

var quotes = strings.NewReplacer(`"`, "", "'", "")

// literalEnd returns what follows the last variable, "." or ".." of a path.
func literalEnd(written string) string {
	segments := strings.Split(quotes.Replace(written), "/")
	start := 0
	for i, segment := range segments {
		isRelative := segment == "." || segment == ".."
		if isRelative || strings.ContainsAny(segment, "${})~") {
			start = i + 1
		}
	}
	return strings.Join(segments[start:], "/")
}

// mayMake reports whether the write may make a file that the kustomization in
// root needs. The working directory of a command is not known.
func (w write) mayMake(t *tree.Tree, root, name string) bool {
	if strings.HasSuffix("/"+name, "/"+w.target) {
		return true
	}
	// The root may be copied out of the repository, and completed there.
	fromRoot := strings.TrimPrefix(name, root+"/")
	copied, isInCopy := strings.CutSuffix(w.target, "/"+fromRoot)
	if !isInCopy {
		return false
	}
	if path.IsAbs(copied) {
		// A file straight in /tmp is no sign of a copy.
		return path.Dir(path.Dir(w.target)) != "/"
	}
	isOtherDir := t.IsDir(copied) || t.IsDir(path.Join(path.Dir(w.by), copied))
	return !isOtherDir
}
