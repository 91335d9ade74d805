package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/rules"
)

const top = "../.."

func readDoc(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(top, name))
	require.NoError(t, err)
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	names := []string{"README.md", "examples/README.md"}
	for _, dir := range []string{"docs", "rules"} {
		found, err := filepath.Glob(filepath.Join(top, dir, "*.md"))
		require.NoError(t, err)
		for _, name := range found {
			names = append(names, dir+"/"+filepath.Base(name))
		}
	}
	return names
}

// The package examples holds its own page to the output of the demo.
func TestTheReadmeShowsExcerptsOfRealOutput(t *testing.T) {
	t.Parallel()
	_, shown, found := strings.Cut(readDoc(t, "README.md"), "```console\n")
	require.True(t, found)
	shown, _, _ = strings.Cut(shown, "```")
	for excerpt := range strings.SplitSeq(shown, "\n\n") {
		assert.Contains(t, readDoc(t, "examples/README.md"), excerpt)
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^(?:\$ )?synclint ([a-z][^#|>\n]*)`)
	flagName    = regexp.MustCompile(`--[a-z-]+`)
	commandName = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)
	codeBlock   = regexp.MustCompile("(?ms)^```(?:sh|console)\n.*?^```$")
)

func TestTheCommandsShownExist(t *testing.T) {
	t.Parallel()
	checked := 0
	for _, page := range pages(t) {
		for _, m := range commandLine.FindAllStringSubmatch(strings.Join(codeBlock.FindAllString(readDoc(t, page), -1), "\n"), -1) {
			help := run(t, strings.Fields(m[1])[0], "--help")
			assert.Zero(t, help.status, "%s: %s", page, m[0])
			for _, flag := range flagName.FindAllString(m[1], -1) {
				assert.Contains(t, help.stdout, flag+" ", "%s: %s", page, m[0])
			}
			checked++
		}
	}
	assert.Greater(t, checked, 10)
}

func TestEveryCommandFlagAndRuleIsInTheManual(t *testing.T) {
	t.Parallel()
	manual := readDoc(t, "docs/cli.md")
	commands := commandName.FindAllStringSubmatch(run(t, "--help").stdout, -1)
	require.NotEmpty(t, commands)
	for _, m := range commands {
		if m[1] != "help" {
			assert.Contains(t, manual, "`synclint "+m[1])
		}
	}
	for _, flag := range flagName.FindAllString(run(t, "lint", "--help").stdout, -1) {
		if flag != "--help" {
			assert.Contains(t, manual, "| `"+flag)
		}
	}
	list := readDoc(t, "docs/rules.md")
	for _, rule := range rules.All() {
		summary := strings.Split(rule.Doc, "\n")[2]
		assert.Contains(t, list, "| ["+rule.Name+"](../rules/"+rule.Name+".md) | "+summary)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(readDoc(t, page), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(filepath.Join(top, target)); !assert.NoError(t, err, page) || m[2] == "" {
				continue
			}
			var anchors []string
			for line := range strings.Lines(readDoc(t, target)) {
				if strings.HasPrefix(line, "#") {
					anchors = append(anchors, strings.ReplaceAll(strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), "")), " ", "-"))
				}
			}
			assert.Contains(t, anchors, m[2], "%s links to %s", page, target)
		}
	}
}
