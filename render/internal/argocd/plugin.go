package argocd

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/manifest"
)

// onlyKustomize matches a command that is Kustomize with flags that are modelled.
var onlyKustomize = regexp.MustCompile(`^(?:(?:/bin/)?(?:ba)?sh -c )?kustomize build(?: (?:\.|--enable-helm|--load-restrictor[ =]LoadRestrictionsNone))*$`)

// plugin never runs a plugin. It renders the source only if the repository
// defines the plugin as nothing but a Kustomize build.
func (a *application) plugin(s *appSource) []*model.Object {
	var opts struct {
		Name string `json:"name"`
	}
	if !a.options(s, "plugin", s.Plugin, &opts) {
		return nil
	}
	if command := pluginCommands(a.Env)[opts.Name]; opts.Name != "" && onlyKustomize.MatchString(command) {
		return a.build(s, nil, func() (string, string, bool) { return command, "plugin " + opts.Name, true })
	}
	a.Gap(s.doc.At("plugin"), "commit the plugin's output, or check it by other means", "%s is not run", strings.TrimSpace("the plugin "+opts.Name))
	return nil
}

type pluginsKey struct{ tree *tree.Tree }

// pluginCommands finds the plugins that the repository defines, delivered or
// not: the definition is often in a source that the plugin itself renders. A
// plugin with several definitions or with an init step has no one command.
func pluginCommands(env *job.Env) map[string]string {
	return job.Memo(env, pluginsKey{env.Tree}, func() map[string]string {
		commands := map[string]string{}
		add := func(name string, spec *yaml.Node) {
			var words []string
			for _, word := range append(yamldoc.Items(spec, "generate", "command"), yamldoc.Items(spec, "generate", "args")...) {
				words = append(words, strings.Fields(yamldoc.Scalar(word))...)
			}
			command := strings.Join(words, " ")
			if old, seen := commands[name]; seen && old != command || yamldoc.Get(spec, "init") != nil {
				command = ""
			}
			commands[name] = command
		}
		for _, name := range env.Tree.Paths() {
			if manifest.IsYAML(name) {
				data, _ := env.Tree.ReadFile(name)
				findPlugins(data, add)
			}
		}
		return commands
	})
}

func findPlugins(data []byte, add func(name string, spec *yaml.Node)) {
	if !bytes.Contains(data, []byte("generate:")) {
		return
	}
	docs, _ := yamldoc.Parse(data)
	for _, doc := range docs {
		for n := range yamldoc.Walk(doc) {
			if n.Kind == yaml.ScalarNode && len(n.Value) < len(data) && strings.Contains(n.Value, "ConfigManagementPlugin") {
				findPlugins([]byte(n.Value), add)
			}
			if yamldoc.Scalar(n, "kind") == "ConfigManagementPlugin" {
				add(yamldoc.Scalar(n, "metadata", "name"), yamldoc.Get(n, "spec"))
			}
			if chart := yamldoc.Get(n, "cmp", "plugins"); chart != nil && chart.Kind == yaml.MappingNode {
				for i := 0; i < len(chart.Content); i += 2 {
					add(chart.Content[i].Value, chart.Content[i+1])
				}
			}
		}
	}
}
