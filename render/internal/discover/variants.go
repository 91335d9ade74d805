package discover

import (
	"path"
	"regexp"
	"slices"

	"github.com/synclint/synclint/render/internal/roots"
)

// A variant is the values with which a chart is installed in one cluster.
type variant struct {
	name string
	// where is the file or the directory that holds them, from the chart's directory.
	where string
	files []string
}

var (
	usualValuesName = regexp.MustCompile(`^values-(.*)\.ya?ml$`)
	otherValuesName = regexp.MustCompile(`^(?:values[._](.+)|(.+)[-_]values)\.ya?ml$`)
)

// variantsOf returns the variants in a chart's directory. A file such as values-east.yaml
// is one. Names such as values.prod.yaml and prod-values.yaml, and directories such as
// values/prod, are also given to layers that all clusters share, so they count only
// if one of them names an environment.
func (ix *Index) variantsOf(chartDir string) []variant {
	var usual, others []variant
	for _, base := range ix.env.Tree.ReadDir(chartDir) {
		files := []string{path.Join(chartDir, base)}
		if m := usualValuesName.FindStringSubmatch(base); m != nil {
			usual = append(usual, variant{name: m[1], where: base, files: files})
		} else if m := otherValuesName.FindStringSubmatch(base); m != nil {
			others = append(others, variant{name: m[1] + m[2], where: base, files: files})
		}
	}
	if usual != nil {
		return usual
	}
	if others == nil {
		others = ix.variantDirectories(chartDir)
	}
	if !slices.ContainsFunc(others, func(v variant) bool { return roots.NamesEnvironment(v.name) }) {
		return nil
	}
	return others
}

// variantDirectories returns a variant for each directory in a chart's directory "values".
func (ix *Index) variantDirectories(chartDir string) []variant {
	var found []variant
	for _, name := range ix.env.Tree.ReadDir(path.Join(chartDir, "values")) {
		where := path.Join("values", name)
		if files := namesOf(ix.entriesIn(path.Join(chartDir, where))); len(files) > 0 {
			found = append(found, variant{name: name, where: where, files: files})
		}
	}
	return found
}
