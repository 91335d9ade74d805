package helm

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

// templateLine returns the line of a template that printed a line of its output.
func (a *attempt) templateLine(source string, line int) int {
	subcharts, name := splitSource(source)
	c := a.chart
	for _, sub := range subcharts {
		i := slices.IndexFunc(c.Dependencies(), func(dep *chart.Chart) bool { return dep.Name() == sub })
		if i < 0 {
			return line
		}
		c = c.Dependencies()[i]
	}
	i := slices.IndexFunc(c.Templates, func(f *chart.File) bool { return f.Name == name })
	if i < 0 {
		return line
	}
	return realign(strings.Split(string(c.Templates[i].Data), "\n"), strings.Split(a.files[source], "\n"), line)
}

// realign goes by the text that lines begin with. A line that the template does
// not spell comes from the first action that prints after the last one it does.
func realign(template, output []string, line int) int {
	const lookBack = 200
	for at := min(line, len(output)); at > max(0, line-lookBack); at-- {
		found := spelledAt(template, output[:at])
		if found < 0 {
			continue
		}
		if at < line {
			found += max(0, slices.IndexFunc(template[found:], printsBlock))
		}
		return found + 1
	}
	return line
}

func printsBlock(line string) bool {
	return strings.Contains(line, "{{") && slices.ContainsFunc([]string{"indent", "toYaml", "include", "template", "tpl"}, func(word string) bool {
		return strings.Contains(line, word)
	})
}

// spelledAt returns the index of the template line that begins as the last line
// of the output does, or -1. Of several, the nth is taken to print the nth.
func spelledAt(template, output []string) int {
	var candidates []int
	opening := ""
	for i, line := range template {
		text, _, _ := strings.Cut(line, "{{")
		text = strings.TrimRight(text, " \r")
		if text != "" && strings.HasPrefix(output[len(output)-1], text) && len(text) >= len(opening) {
			if len(text) > len(opening) {
				opening = text
				candidates = nil
			}
			candidates = append(candidates, i)
		}
	}
	if candidates == nil {
		return -1
	}
	earlier := 0
	for _, line := range output[:len(output)-1] {
		if strings.HasPrefix(line, opening) {
			earlier++
		}
	}
	return candidates[earlier%len(candidates)]
}
