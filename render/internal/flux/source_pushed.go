package flux

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/source"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
)

// A Push is a step of a workflow that publishes a directory as an OCI artifact.
// Its strings hold {name} where the workflow has a variable that is not known,
// such as one of a matrix.
type Push struct {
	// File is the workflow.
	File                 string
	repository, tag, dir string
}

var (
	// workflowVariable matches ${{ name }}, ${name}, $(command) and $name.
	workflowVariable = regexp.MustCompile(`\$\{\{[^}]*\}\}|\$\{[^}]*\}|\$\([^)]*\)|\$\w+`)
	openVariable     = regexp.MustCompile(`\{\w*\}`)
	notWord          = regexp.MustCompile(`\W+`)
	capturedPush     = regexp.MustCompile(`\$\(\s*(flux push artifact)`)
	pushCommand      = regexp.MustCompile(`flux push artifact\s[^\n;|&]*`)
)

type pushesKey struct{ tree *tree.Tree }

// Pushes returns the artifacts that the repository's GitHub or GitLab workflows
// publish with flux push artifact.
func Pushes(env *job.Env) []Push {
	return job.Memo(env, pushesKey{env.Tree}, func() []Push {
		var pushes []Push
		for _, name := range slices.Concat(env.Tree.Under(".github/workflows"), []string{".gitlab-ci.yml"}) {
			f, err := env.Tree.Open(name)
			if err != nil {
				continue
			}
			text, _ := f.Read() // A workflow that cannot be read shows nothing.
			if !pushCommand.Match(text) {
				continue
			}
			for _, doc := range env.Files.Parse(f).Docs {
				pushes = append(pushes, pushesIn(name, doc, workflowVariables(doc, env.URLs))...)
			}
		}
		return pushes
	})
}

// workflowVariables returns the variables that a workflow sets anywhere, and
// those that follow from the repository's URL.
func workflowVariables(doc *yaml.Node, urls []string) map[string]string {
	variables := map[string]string{}
	if len(urls) > 0 {
		_, repository, _ := strings.Cut(urls[0], "/")
		variables["github.repository"] = repository
		variables["github.repository_owner"] = path.Dir(repository)
		variables["github.event.repository.name"] = path.Base(repository)
		variables["GITHUB_REPOSITORY"] = repository
		variables["CI_PROJECT_PATH"] = repository
	}
	for n := range yamldoc.Walk(doc) {
		block := cmp.Or(yamldoc.Get(n, "env"), yamldoc.Get(n, "variables"))
		if block == nil || block.Kind != yaml.MappingNode {
			continue
		}
		for pair := range slices.Chunk(block.Content, 2) {
			variables[pair[0].Value] = expandWorkflow(yamldoc.Scalar(pair[1]), variables)
		}
	}
	return variables
}

func expandWorkflow(text string, variables map[string]string) string {
	return workflowVariable.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.TrimPrefix(strings.Trim(reference, "${}(), "), "env.")
		if value, ok := variables[name]; ok {
			return value
		}
		return "{" + notWord.ReplaceAllString(name, "_") + "}"
	})
}

func pushesIn(file string, doc *yaml.Node, variables map[string]string) []Push {
	var pushes []Push
	workingDirs := map[*yaml.Node]string{}
	for n := range yamldoc.Walk(doc) {
		if script := yamldoc.Get(n, "run"); script != nil {
			workingDirs[script] = expandWorkflow(yamldoc.Scalar(n, "working-directory"), variables)
		}
		if n.Kind != yaml.ScalarNode || !strings.Contains(n.Value, "flux push artifact") {
			continue
		}
		script := strings.ReplaceAll(n.Value, "\\\n", " ")
		script = capturedPush.ReplaceAllString(script, "$1") // It would be taken for a variable.
		script = expandWorkflow(script, variables)
		for _, command := range pushCommand.FindAllString(script, -1) {
			if push, ok := parsePush(command); ok {
				push.File = file
				push.dir = job.CleanPath(path.Join(workingDirs[n], push.dir))
				pushes = append(pushes, push)
			}
		}
	}
	return pushes
}

// parsePush reads a command such as "flux push artifact oci://host/name:tag --path=./dir".
func parsePush(command string) (Push, bool) {
	var push Push
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", ")", "", "=", " ").Replace(command))
	for i, word := range words {
		if address, ok := strings.CutPrefix(word, "oci://"); ok {
			dir, last := path.Split(address)
			name, tag, _ := strings.Cut(last, ":")
			push.repository = dir + name
			push.tag = tag
		}
		if (word == "--path" || word == "-f") && i+1 < len(words) {
			push.dir = words[i+1]
		}
	}
	return push, push.repository != "" && push.dir != ""
}

// Dirs returns the directories that the step may push, the top not counted.
func (p Push) Dirs(t *tree.Tree) []string {
	dirs := []string{"."}
	for element := range strings.SplitSeq(p.dir, "/") {
		pattern := openVariable.ReplaceAllString(element, "*")
		var next []string
		for _, dir := range dirs {
			for _, name := range t.ReadDir(dir) {
				if doublestar.MatchUnvalidated(pattern, name) && t.IsDir(path.Join(dir, name)) {
					next = append(next, path.Join(dir, name))
				}
			}
		}
		dirs = next
	}
	return dirs
}

// dirFor returns the directory that the step pushes to a repository, if it pushes there.
func (p Push) dirFor(repository string) (string, bool) {
	variables := openVariable.FindAllString(p.repository, -1)
	literals := openVariable.Split(p.repository, -1)
	// An unknown name that does not choose the directory could be any artifact's.
	for _, variable := range openVariable.FindAllString(path.Base(p.repository), -1) {
		if !strings.Contains(p.dir, variable) {
			return "", false
		}
	}
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	pattern, err := regexp.Compile("(?i)^" + strings.Join(literals, "(.+)") + "$")
	if err != nil {
		return "", false
	}
	match := pattern.FindStringSubmatch(repository)
	if match == nil {
		return "", false
	}
	dir := p.dir
	for i, variable := range variables {
		dir = strings.ReplaceAll(dir, variable, match[i+1])
	}
	return dir, true
}

// pushedDir returns the directory of the checkout that a workflow publishes as
// an artifact. An artifact that is pinned to a digest, or to a tag that the
// change will not move, is an older revision of it.
func pushedDir(env *job.Env, ref source.Ref) (string, bool) {
	for _, push := range Pushes(env) {
		followsChange := ref.Version == "latest" || ref.Version == push.tag || env.IsOwnBranch(ref.Version)
		if !followsChange {
			continue
		}
		if dir, ok := push.dirFor(strings.TrimPrefix(ref.URL, "oci://")); ok && env.Tree.IsDir(dir) {
			return dir, true
		}
	}
	return "", false
}

// InstanceDir returns the directory that a workflow publishes as the artifact which a FluxInstance syncs.
func InstanceDir(env *job.Env, instance *model.Object) (string, bool) {
	if !SyncsArtifact(instance) {
		return "", false
	}
	spec, _ := model.SpecOf[instanceSpec](instance)
	return pushedDir(env, source.Ref{URL: spec.Sync.URL})
}
