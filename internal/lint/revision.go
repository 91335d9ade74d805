package lint

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/config"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/render"
)

// A revision is the working tree or the base, at each stage of a run.
type revision struct {
	*workspace
	// files is the whole repository, by the names that reports use.
	files  *tree.Tree
	config *config.Config
	// trusted is true if the user named the configuration, so that it may point
	// outside the checkout.
	trusted bool
	// ruleNames are those of the rules that the run has.
	ruleNames []string
	// compared is true if the run has two revisions.
	compared bool

	repository render.Repository
	rendered   *render.Result
	clusters   []*cluster.Cluster
}

func namesOf(set []*analyzer.Rule) []string {
	var names []string
	for _, rule := range set {
		names = append(names, rule.Name)
	}
	return names
}

// load prepares a revision under its own configuration, or the one that opts names.
func (w *workspace) load(files *tree.Tree, isBase bool, opts Options) (*revision, error) {
	given := opts.Config
	r := &revision{workspace: w, files: files, config: &config.Config{}, trusted: given != "", ruleNames: namesOf(opts.Rules)}
	r.compared = opts.Base != ""
	project := files.Sub(w.project)
	var err error
	if given != "" {
		r.config, err = r.readConfig(given)
	} else if i := slices.IndexFunc(config.Names, func(name string) bool { return project.Entry(name) != nil }); i >= 0 {
		var data []byte
		if data, err = project.ReadFile(config.Names[i]); err == nil {
			r.config, err = config.Parse(path.Join(w.project, config.Names[i]), data, r.ruleNames)
		}
	}
	if err != nil {
		return nil, err
	}
	return r, r.describe(project, isBase)
}

func (r *revision) readConfig(name string) (*config.Config, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	if full, err := filepath.Abs(name); err == nil {
		if resolved, err := filepath.EvalSymlinks(full); err == nil && filepath.IsLocal(relative(r.top, resolved)) {
			name = relative(r.top, resolved)
		}
	}
	return config.Parse(name, data, r.ruleNames)
}

// describe translates the configuration for the renderer. A base that lacks
// what the configuration names is taken as it is.
func (r *revision) describe(project *tree.Tree, isBase bool) error {
	c := r.config
	r.repository = render.Repository{
		Tree: project, Base: isBase, URLs: slices.Concat(r.urls, c.RepoURLs), Branches: r.branches, AtHand: map[string]*tree.Tree{},
		Scope: r.scope, Roots: c.Roots, Ignore: slices.Clone(c.Ignore),
		Controllers: render.Controllers{
			Kubernetes: c.Versions.Kubernetes, Flux: c.Versions.Flux, ArgoCD: c.Versions.ArgoCD, FluxAccount: c.Flux.DefaultServiceAccount,
			TrackingMethod: c.ArgoCD.TrackingMethod, Impersonation: c.ArgoCD.Impersonation, BuildOptions: c.ArgoCD.BuildOptions,
		},
	}
	var faults []error
	check := func(err error, at ...string) {
		if err != nil && !isBase {
			faults = append(faults, c.Errorf(at, "%s", err))
		}
	}
	existing := func(names []string, at ...string) (all []*tree.File) {
		for i, name := range names {
			files, err := r.existing(project, name)
			check(err, append(slices.Clip(at), "existing", model.Index(i))...)
			all = append(all, files...)
			// They are no candidates for roots.
			r.repository.Ignore = append(r.repository.Ignore, globEscaper.Replace(name))
		}
		return all
	}
	r.repository.Common = render.ClusterFacts{Existing: existing(c.Existing), Variables: c.Substitute}
	for i, cl := range c.Clusters {
		r.repository.Clusters = append(r.repository.Clusters, render.ClusterFacts{
			Name: cl.Name, Labels: cl.Labels, Existing: existing(cl.Existing, "clusters", model.Index(i)), Variables: cl.Substitute,
		})
	}
	for i, s := range c.Sources {
		t, err := r.directory(project, s.Path)
		check(err, "sources", model.Index(i), "path")
		if err == nil {
			r.repository.AtHand[s.URL] = t
		}
	}
	for i, root := range c.Roots {
		if _, err := project.Resolve(root); err != nil {
			check(fmt.Errorf("root %s does not exist", root), "roots", model.Index(i))
		}
	}
	return errors.Join(faults...)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// outside returns the place on disk of a path that leaves the checkout, or "".
func (r *revision) outside(name string) (string, error) {
	switch {
	case filepath.IsLocal(name):
		return "", nil
	case !r.trusted:
		return "", fmt.Errorf("%s lies outside the checkout, which only a file given with --config may name", name)
	case filepath.IsAbs(name):
		return name, nil
	}
	return filepath.Join(r.top, r.project, name), nil
}

func (r *revision) directory(project *tree.Tree, name string) (*tree.Tree, error) {
	if full, err := r.outside(name); err != nil {
		return nil, err
	} else if full != "" {
		return tree.Foreign(full)
	}
	resolved, err := project.Resolve(name)
	if err != nil || !project.IsDir(resolved) {
		return nil, fmt.Errorf("%s is no directory of the repository", name)
	}
	return project.Sub(resolved), nil
}

// existing returns a file of manifests, or those in a directory.
func (r *revision) existing(project *tree.Tree, name string) ([]*tree.File, error) {
	full, err := r.outside(name)
	if err != nil {
		return nil, err
	}
	if full == "" && r.trusted && !project.IsFile(name) && !project.IsDir(name) {
		full = filepath.Join(r.top, r.project, name) // Git may ignore it.
	}
	if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
		return []*tree.File{tree.NewFile("", func() ([]byte, error) { return os.ReadFile(full) })}, nil
	}
	if f, err := project.Open(name); err == nil {
		return []*tree.File{f}, nil
	}
	dir, err := r.directory(project, name)
	if err != nil {
		return nil, fmt.Errorf("%s does not exist, or Git ignores it", name)
	}
	var files []*tree.File
	for _, member := range dir.Paths() {
		if f, err := dir.Open(member); err == nil && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(member)) {
			files = append(files, f)
		}
	}
	return files, nil
}

// policy returns what the configuration tells the analyzer.
func (r *revision) policy() model.Policy {
	policy := r.config.Policy
	policy.Severities = r.config.Rules
	policy.JudgesChange = r.compared
	return policy
}
