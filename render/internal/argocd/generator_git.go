package argocd

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/gotemplate"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// NewGlobbingKey is the setting under which * in a file generator stops at "/".
const NewGlobbingKey = "applicationsetcontroller.enable.new.git.file.globbing"

type gitGenerator struct {
	RepoURL         string       `json:"repoURL"`
	Revision        model.Value  `json:"revision"`
	Directories     []gitPattern `json:"directories"`
	Files           []gitPattern `json:"files"`
	PathParamPrefix string       `json:"pathParamPrefix"`
	Values          model.Values `json:"values"`
}

type gitPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (s *set) git(g *gitGenerator, at origin.Doc) []paramSet {
	patterns := g.Directories
	find := directories
	if len(patterns) == 0 {
		patterns = g.Files
		find = s.files
	}
	if len(patterns) == 0 || s.Unknown(at, "the path", patterns[0].Path) {
		return nil
	}
	claim := job.Claim{Path: patterns[0].Path, Exists: len(find(s.Tree, patterns)) > 0}
	if strings.HasPrefix(claim.Path, "*") {
		claim.Path = "." // It matches in any repository, and so tells none apart.
	}
	repo, ok := s.GitClaiming(s.target.Home, at.At("repoURL"), gitRef(g.RepoURL, g.Revision.Text), claim)
	if !ok {
		return nil
	}
	var sets []paramSet
	for _, name := range find(repo.Tree, patterns) {
		if len(g.Directories) > 0 {
			sets = append(sets, paramSet{values: s.pathParams(g.PathParamPrefix, name, "")})
			continue
		}
		for _, p := range s.readParams(repo.Tree, name, at) {
			sets = append(sets, p.add(paramSet{values: s.pathParams(g.PathParamPrefix, path.Dir(name), path.Base(name))}))
		}
	}
	return s.withValues(sets, g.Values, at.At("values"))
}

// chosen reports whether a pattern includes a name and none excludes it.
func chosen(patterns []gitPattern, match func(pattern string) bool) bool {
	included := false
	for _, p := range patterns {
		if match(p.Path) {
			if p.Exclude {
				return false
			}
			included = true
		}
	}
	return included
}

func directories(t *tree.Tree, patterns []gitPattern) []string {
	var found []string
	var walk func(dir string)
	walk = func(dir string) {
		for _, base := range t.ReadDir(dir) {
			name := path.Join(dir, base)
			if base[0] == '.' || t.Entry(name) != nil {
				continue
			}
			if chosen(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
				found = append(found, name)
			}
			// A * stays within one name, so only these can match deeper down.
			if slices.ContainsFunc(patterns, func(p gitPattern) bool { return strings.Count(p.Path, "/") > strings.Count(name, "/") }) {
				walk(name)
			}
		}
	}
	walk(".")
	return found
}

func (s *set) files(t *tree.Tree, patterns []gitPattern) []string {
	setting, _ := s.target.Home.ArgoSetting(NewGlobbingKey)
	return slices.DeleteFunc(slices.Clone(t.Paths()), func(name string) bool {
		return !chosen(patterns, func(pattern string) bool {
			pattern = strings.TrimPrefix(pattern, "./")
			if setting.Value == "true" {
				ok, _ := doublestar.Match(pattern, name)
				return ok
			}
			// It is a Git pathspec.
			literal, _, _ := strings.Cut(pattern, "*")
			mayMatch := strings.HasPrefix(name, literal) || strings.Contains(literal, "?")
			if mayMatch && model.Glob(pattern, name) {
				return true
			}
			return tree.Within(name, pattern)
		})
	})
}

// readParams reads a file that holds one set of parameters or a list of them.
func (s *set) readParams(t *tree.Tree, name string, at origin.Doc) []paramSet {
	f, data, ok := s.Open(t, at, "file", name)
	if !ok {
		return nil
	}
	encoded, err := yamldoc.ToJSON(data)
	var one gotemplate.Params
	var many []gotemplate.Params
	switch doc := s.Files.Doc(f, 1); {
	case err != nil:
		s.FileError(at, "file", name, f, err)
	case json.Unmarshal(encoded, &one) == nil:
		return []paramSet{{values: s.shape(one), from: []origin.Doc{doc}}}
	case json.Unmarshal(encoded, &many) == nil:
		sets := make([]paramSet, len(many))
		for i, values := range many {
			sets[i] = paramSet{values: s.shape(values), from: []origin.Doc{doc.At(model.Index(i))}}
		}
		return sets
	default:
		s.Fail(doc, "make it a map or a list of maps, or exclude it", "%s holds no parameters", name)
	}
	return nil
}

func (s *set) pathParams(prefix, dir, file string) gotemplate.Params {
	about := gotemplate.Params{"basename": path.Base(dir), "basenameNormalized": gotemplate.Normalize(path.Base(dir))}
	if file != "" {
		about["filename"] = file
		about["filenameNormalized"] = gotemplate.Normalize(file)
	}
	params := gotemplate.Params{"path": about}
	if s.spec.GoTemplate {
		about["path"] = dir
		about["segments"] = strings.Split(dir, "/")
	} else {
		params = s.shape(params)
		params["path"] = dir
		for i, segment := range strings.Split(dir, "/") {
			params["path["+model.Index(i)+"]"] = segment
		}
	}
	if prefix != "" {
		return s.shape(gotemplate.Params{prefix: params})
	}
	return params
}
