package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// An event is the part of a webhook's payload that says what changed.
type event struct {
	Number      int          `json:"number"`
	PullRequest *pullRequest `json:"pull_request"`
	MergeGroup  *struct {
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
		HeadSHA string `json:"head_sha"`
	} `json:"merge_group"`
	// Before and Ref belong to a push.
	Before string `json:"before"`
	Ref    string `json:"ref"`

	Repository struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`

	// hidesChange is true if the event's usual checkout is the default branch.
	hidesChange bool
}

type pullRequest struct {
	Number     int
	Head, Base struct{ SHA, Ref string }
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// readEvent fails if a change's payload is missing: to go on would be to lint
// the wrong thing, or to report every old finding.
func readEvent(name, path string) (event, error) {
	var e event
	payload, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(payload, &e)
	}
	// Only what belongs to this event is kept: others use the same keys.
	kept := event{Repository: e.Repository}
	isPull := strings.HasPrefix(name, "pull_request")
	if !isPull && name != "merge_group" && name != "push" {
		return kept, nil
	}
	if err != nil {
		return kept, fmt.Errorf("read the %s event at GITHUB_EVENT_PATH: %w", name, err)
	}

	switch {
	case isPull && e.PullRequest != nil && commitID.MatchString(e.PullRequest.Head.SHA):
		kept.PullRequest = e.PullRequest
		kept.PullRequest.Number = cmp.Or(e.PullRequest.Number, e.Number)
		kept.hidesChange = name == "pull_request_target"
	case name == "merge_group" && e.MergeGroup != nil && commitID.MatchString(e.MergeGroup.BaseSHA):
		kept.MergeGroup = e.MergeGroup
	case name == "push" && commitID.MatchString(e.Before):
		kept.Before = e.Before
		kept.Ref = e.Ref
	default:
		return kept, fmt.Errorf("the %s event does not name the commits to compare", name)
	}
	return kept, nil
}

// branch returns the branch that the change goes into, or "".
func (e event) branch() string {
	switch {
	case e.PullRequest != nil:
		return e.PullRequest.Base.Ref
	case e.MergeGroup != nil:
		return strings.TrimPrefix(e.MergeGroup.BaseRef, "refs/heads/")
	case strings.HasPrefix(e.Ref, "refs/heads/"):
		return strings.TrimPrefix(e.Ref, "refs/heads/")
	default:
		return ""
	}
}
