package helm

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/origin"
)

// A chart that is installed from outside the repository, as by Terraform, may
// get values there. This file finds the signs of that.

const installerRemedy = "put the installer's values in a values-NAME.yaml beside the chart"

var (
	plainPrint    = regexp.MustCompile(`^\{\{-?\s*(?:index\s+)?\$?\.Values\.([\w.]+)(?:\s+"([\w-]+)")?\s*(?:\|\s*s?quote\s*)?-?\}\}$`)
	allowsForNone = regexp.MustCompile(`\b(?:if|with|range|default|coalesce|or|and|empty|ternary|required)\b`)
	passesAll     = regexp.MustCompile(`toYaml \$?\.Values[\s)|]|\.Values\s*\|\s*toYaml`)
)

// AddInstallers gives a placeholder to each value that the chart prints without
// a condition or a default, and that nothing sets. The result is false, with a
// gap, if the chart hands all its values on and has none.
func (v *Values) AddInstallers(j *job.Job, c *Chart, at model.Place) bool {
	known := Release{Chart: c, Values: v}.withDefaults(j.Env).merged
	var printed, nulls []string
	hasValues := false
	for field, leaf := range leaves(known) {
		if hasValues = hasValues || leaf != nil; leaf == nil {
			nulls = append(nulls, strings.Join(field, "."))
		}
	}
	var others []byte
	for _, t := range (&bound{Chart: c}).templates() {
		switch {
		case !passesAll.Match(t.text):
		case hasValues:
			printed = append(printed, nulls...)
		default:
			j.Gap(at, installerRemedy, "the chart hands on the values of whoever installs it, and the repository has none")
			return false
		}
		for _, a := range action.FindAll(t.text, -1) {
			mayBeEmpty := bytes.Contains(t.text, append([]byte("targetRevision: "), a...)) // It means HEAD.
			if m := plainPrint.FindSubmatch(a); m != nil && !mayBeEmpty {
				printed = append(printed, strings.TrimSuffix(string(m[1])+"."+string(m[2]), "."))
			} else if mayBeEmpty || allowsForNone.Match(a) {
				others = append(others, a...)
			}
		}
	}
	for _, name := range printed {
		field := model.Path(strings.Split(name, "."))
		value, depth := descend(known, field)
		_, inMap := value.(map[string]any)
		unset := depth == len(field) && value == nil || depth == len(field)-1 && inMap
		if unset && !bytes.Contains(others, []byte(".Values."+name)) {
			token := j.Placeholders.New("<"+name+">", "the value "+name+" comes from whoever installs chart "+c.Name(), installerRemedy)
			_ = v.Set(name+"="+token, true, origin.First(at)) // A name that Helm cannot parse stays unset.
		}
	}
	return true
}
