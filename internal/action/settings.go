package action

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/synclint/synclint/internal/github"
	"github.com/synclint/synclint/internal/model"
)

// inputs are those of action.yml.
type inputs struct {
	path, config, base, cluster string
	sarifFile, token            string
	failOn                      model.Severity
	strict, fetch, comment      bool
}

// A runner holds what GitHub's runner says about the job. No address has a
// default, so that the token goes only where the runner points.
type runner struct {
	eventName, eventPath          string
	repository                    string
	serverURL, apiURL, graphQLURL string
	workspace, temp               string
	outputFile, summaryFile       string
	writeInterval                 time.Duration
}

func readInputs(getenv func(string) string) (inputs, error) {
	var faults []error
	// A container action gets INPUT_FAIL-ON, which a shell could not pass on.
	text := func(name string) string {
		key := "INPUT_" + strings.ToUpper(name)
		return strings.TrimSpace(cmp.Or(getenv(key), getenv(strings.ReplaceAll(key, "-", "_"))))
	}
	flag := func(name string, fallback bool) bool {
		switch value := text(name); strings.ToLower(value) {
		case "true":
			return true
		case "false":
			return false
		case "":
		default:
			faults = append(faults, fmt.Errorf("the input %s is %q: use true or false", name, value))
		}
		return fallback
	}
	in := inputs{
		path: filepath.Clean(text("path")), config: text("config"), base: text("base"), cluster: text("cluster"),
		sarifFile: text("sarif-file"), token: text("github-token"),
		strict: flag("strict", false), fetch: flag("fetch", true), comment: flag("comment", true),
	}

	thresholds := map[string]model.Severity{"": model.Error, "error": model.Error, "warning": model.Warning, "never": model.Off}
	var ok bool
	if in.failOn, ok = thresholds[text("fail-on")]; !ok {
		faults = append(faults, fmt.Errorf("the input fail-on is %q: use error, warning or never", text("fail-on")))
	}
	if strings.HasPrefix(in.base, "-") || strings.Contains(in.base, ":") {
		faults = append(faults, fmt.Errorf("the input base is %q: name a branch, tag or commit", in.base))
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

func readRunner(getenv func(string) string) (runner, error) {
	r := runner{
		eventName: getenv("GITHUB_EVENT_NAME"), eventPath: getenv("GITHUB_EVENT_PATH"), repository: getenv("GITHUB_REPOSITORY"),
		serverURL: strings.TrimSuffix(getenv("GITHUB_SERVER_URL"), "/"), apiURL: getenv("GITHUB_API_URL"), graphQLURL: getenv("GITHUB_GRAPHQL_URL"),
		temp: getenv("RUNNER_TEMP"), outputFile: getenv("GITHUB_OUTPUT"), summaryFile: getenv("GITHUB_STEP_SUMMARY"),
		writeInterval: github.DefaultInterval,
	}
	if r.eventName == "" {
		return r, errors.New("GITHUB_EVENT_NAME is not set: outside GitHub Actions, use synclint lint")
	}
	var err error
	if text := getenv("SYNCLINT_WRITE_INTERVAL"); text != "" {
		if r.writeInterval, err = time.ParseDuration(text); err != nil || r.writeInterval < 0 {
			return r, fmt.Errorf("SYNCLINT_WRITE_INTERVAL is %q: use a duration such as 1s", text)
		}
	}
	r.workspace, err = filepath.Abs(getenv("GITHUB_WORKSPACE"))
	return r, err
}

// inWorkspace resolves a path that an input gives. An empty one stays empty.
func (r runner) inWorkspace(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.workspace, path)
}
