package action

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
)

// inputs are those of action.yml.
type inputs struct {
	path, config, base, cluster string
	sarifFile, token            string
	failOn                      model.Severity
	strict                      lint.Strictness
	fetch, comment, diff        bool
}

func readInputs(r runner) (inputs, error) {
	var faults []error
	refuse := func(name, advice string) {
		faults = append(faults, fmt.Errorf("the input %s is %q: %s", name, r.GetInput(name), advice))
	}
	onUnlessFalse := func(name string) bool {
		value := strings.ToLower(r.GetInput(name))
		if value != "" && value != "true" && value != "false" {
			refuse(name, "use true or false")
		}
		return value != "false"
	}
	in := inputs{
		path:      filepath.Clean(r.GetInput("path")),
		config:    r.GetInput("config"),
		base:      r.GetInput("base"),
		cluster:   r.GetInput("cluster"),
		sarifFile: r.GetInput("sarif-file"),
		token:     r.GetInput("github-token"),
		fetch:     onUnlessFalse("fetch"),
		comment:   onUnlessFalse("comment"),
		diff:      onUnlessFalse("diff"),
	}

	switch r.GetInput("fail-on") {
	case "", "error":
		in.failOn = model.Error
	case "warning":
		in.failOn = model.Warning
	case "never":
		in.failOn = model.Off
	default:
		refuse("fail-on", "use error, warning or never")
	}
	var err error
	in.strict, err = lint.ParseStrictness(cmp.Or(strings.ToLower(r.GetInput("strict")), "false"))
	if err != nil {
		refuse("strict", "use new, true or false")
	}
	if strings.HasPrefix(in.base, "-") || strings.Contains(in.base, ":") {
		refuse("base", "name a branch, tag or commit")
	}
	return in, errors.Join(faults...)
}

// scope names the shard that the inputs select, or is "" for everything.
func (in inputs) scope() string {
	var parts []string
	if in.cluster != "" {
		parts = append(parts, "cluster="+in.cluster)
	}
	if in.path != "." {
		parts = append(parts, "path="+filepath.ToSlash(in.path))
	}
	if in.config != "" {
		parts = append(parts, "config="+filepath.ToSlash(filepath.Clean(in.config)))
	}
	return strings.Join(parts, " ")
}
