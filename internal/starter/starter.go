// Package starter writes the files that a repository starts with: a
// configuration that is made from its predicted clusters, and a workflow.
package starter

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/config"
)

//go:embed workflow.yml
var workflow string

// A File is a starter file.
type File struct {
	Name string
	Text string
	// OtherNames are those under which the repository may have the file already.
	OtherNames []string
}

// A Repository is what the starter files are made from.
type Repository struct {
	Clusters []*cluster.Cluster
	// Project is the directory of the configuration, from the repository's top.
	Project string
	// Branch is the default branch, or "" if it is not known.
	Branch string
}

// Files returns the configuration and the workflow.
func Files(r Repository) []File {
	settings := File{Name: path.Join(r.Project, configName(r.Clusters)), Text: configText(r.Clusters)}
	for _, name := range config.Names {
		settings.OtherNames = append(settings.OtherNames, path.Join(r.Project, name))
	}
	text := workflow
	if r.Branch != "" && r.Branch != "main" {
		text = strings.Replace(text, "[main]", "["+strconv.Quote(r.Branch)+"]", 1)
	}
	text += inputs(r.Project)
	check := File{Name: ".github/workflows/synclint.yml", Text: text, OtherNames: []string{".github/workflows/synclint.yaml"}}
	return []File{settings, check}
}

// inputs returns the Action's with block. It suggests strict: new, without
// which a change that makes a chart unavailable passes the check.
func inputs(project string) string {
	const strict = "strict: new # also fail on what a change leaves unverified\n"
	if project == "." {
		return "        # with:\n        #   " + strict
	}
	return "        with:\n          path: " + strconv.Quote(project) + "\n          # " + strict
}

// configName keeps the configuration out of the way of a controller that
// applies every YAML file from the top of the repository.
func configName(clusters []*cluster.Cluster) string {
	for _, c := range clusters {
		for _, d := range c.Deliveries {
			if d.Flux != nil && path.Join("/", d.Flux.Path) == "/" {
				return config.Names[1]
			}
		}
	}
	return config.Names[0]
}

// Create writes the file into the checkout at dir, unless it is there already.
// It returns the name of the file that is now there, and whether that is new.
func (f File) Create(dir string) (name string, created bool, err error) {
	root, err := os.OpenRoot(dir) // No link leads out of a Root.
	if err != nil {
		return "", false, err
	}
	defer root.Close()
	for _, name := range slices.Concat(f.OtherNames, []string{f.Name}) {
		if _, err := root.Lstat(name); err == nil {
			return name, false, nil
		}
	}
	if err := f.write(root); err != nil {
		return "", false, fmt.Errorf("create %s: %w", f.Name, err)
	}
	return f.Name, true, nil
}

func (f File) write(root *os.Root) error {
	const dirMode fs.FileMode = 0o755
	const fileMode fs.FileMode = 0o644
	if err := root.MkdirAll(path.Dir(f.Name), dirMode); err != nil {
		return err
	}
	out, err := root.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = out.WriteString(f.Text)
	return errors.Join(err, out.Close())
}
