package action_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/github/githubtest"
)

func TestReviewArrivesOnTheRightLine(t *testing.T) {
	p := openPull(t, nil)
	head := p.Push(files{"apps/shop.yaml": application("shop")})
	j := p.run(p.Checkout(githubtest.HeadRef), "pull_request", string(p.Event()), nil).expect(t, 1)

	reviews := p.Reviews()
	require.Len(t, reviews, 1)
	assert.Equal(t, head, reviews[0].Commit)
	assert.Equal(t, "COMMENT", reviews[0].Event)
	require.Len(t, reviews[0].Comments, 1, "the old finding gets none")
	c := p.commentOn("team-shop")
	assert.Equal(t, "apps/shop.yaml RIGHT", c.Path+" "+c.Side)
	assert.Equal(t, bareLine, c.Line)

	assert.Regexp(t, `::error [^:]*file=apps/shop.yaml`, j.annotations())
	assert.Contains(t, j.stepSummary, "1 error in this change")
	assert.Contains(t, p.summary(), "| `team-shop` | created |")
	assert.Contains(t, p.summary(), p.URL+"/acme/gitops/blob/"+head+"/apps/shop.yaml#L")
	assert.Equal(t, "1", j.outputs["errors"])
	assert.Equal(t, "0", j.outputs["warnings"])
	assert.Equal(t, 1, j.report(t).Summary.Old)
}

func TestLifeOfAPullRequest(t *testing.T) {
	p := openPull(t, nil)

	t.Log("opened clean")
	p.Push(files{"apps/tidy.yaml": labelled("tidy")})
	assert.Contains(t, p.check(nil).expect(t, 0).stepSummary, "no new findings")
	assert.Zero(t, p.Writes())

	t.Log("three faults")
	p.Push(files{"apps/shop.yaml": application("shop"), "apps/maps.yaml": application("maps"), "apps/feed.yaml": application("feed")})
	p.check(nil).expect(t, 1)
	assert.Equal(t, 2, p.Writes(), "a review and a summary")
	p.assertSettled(nil)
	p.Add(githubtest.Comment{Author: "person", Path: "apps/shop.yaml", Body: "why?", InReplyTo: p.commentOn("team-shop").ID})
	p.Resolve(p.commentOn("team-feed").ID)

	t.Log("lines move and a file is renamed")
	p.Push(files{"apps/shop.yaml": "# The shop.\n\n" + application("shop"), "apps/maps.yaml": "", "apps/geo.yaml": application("maps")})
	p.check(nil).expect(t, 1)
	assert.Len(t, p.Reviews(), 1)
	assert.Equal(t, bareLine+2, p.commentOn("team-shop").Line)
	assert.Contains(t, p.commentOn("team-maps").Body, "apps/geo.yaml")
	p.assertSettled(nil)

	t.Log("partly mended")
	p.accept(p.commentOn("team-shop"))
	p.check(nil).expect(t, 1)
	assert.Contains(t, p.commentOn("team-shop").Body, "Fixed")
	assert.NotContains(t, p.commentOn("team-shop").Body, "suggestion")
	assert.NotContains(t, p.commentOn("team-maps").Body, "Fixed")
	assert.Contains(t, p.summary(), "2 errors in this change")
	assert.Contains(t, p.summary(), "1 finding fixed")
	p.assertSettled(nil)

	t.Log("mended, and the old finding too")
	p.Push(files{"apps/geo.yaml": labelled("maps"), "apps/feed.yaml": "", "apps/old.yaml": labelled("old")})
	p.check(nil).expect(t, 0)
	assert.Contains(t, p.summary(), "no new findings")
	assert.Contains(t, p.summary(), "4 findings fixed")
	assert.Len(t, p.Reviews(), 1)
	assert.Len(t, p.ReviewComments(), 4, "nothing is deleted")
	p.assertSettled(nil)

	t.Log("two come back, of which a person had resolved one")
	p.Push(files{"apps/geo.yaml": application("maps"), "apps/feed.yaml": application("feed")})
	p.check(nil).expect(t, 1)
	require.Len(t, p.Reviews(), 2)
	require.Len(t, p.Reviews()[1].Comments, 1)
	assert.Equal(t, "apps/geo.yaml", p.Reviews()[1].Comments[0].Path)
	assert.NotContains(t, p.commentOn("team-feed").Body, "Fixed")
	p.assertSettled(nil)
}

func TestLinesAreThoseOfTheHead(t *testing.T) {
	p := openPull(t, files{"apps/shop.yaml": labelled("shop")})
	p.Push(files{"apps/shop.yaml": strings.Replace(labelled("shop"), "enabled", "disabled", 1)})
	p.PushToMain(files{"apps/shop.yaml": "", "apps/store.yaml": "# one\n# two\n# three\n" + labelled("shop"), "apps/late.yaml": application("late")})

	j := p.check(nil).expect(t, 1)
	findings := j.report(t).Findings
	require.Len(t, findings, 1, "team-late belongs to the base, although the event's base.sha lacks it")
	assert.Equal(t, "apps/store.yaml:23", fmt.Sprint(findings[0].File, ":", findings[0].Line))
	assert.Contains(t, j.annotations(), "file=apps/shop.yaml,line=20,")
	c := p.commentOn("team-shop")
	assert.Equal(t, "apps/shop.yaml:20", fmt.Sprint(c.Path, ":", c.Line))

	p.accept(c)
	p.check(nil).expect(t, 0)
}

func TestEachSuggestionMendsItsFinding(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{
		"apps/bare.yaml":  application("bare"),
		"apps/other.yaml": strings.Replace(labelled("other"), "istio-injection: enabled", "tier: web # keep", 1),
		"apps/wrong.yaml": strings.Replace(labelled("wrong"), "enabled", `"off"`, 1),
		"apps/flow.yaml":  application("flow") + "    managedNamespaceMetadata: {labels: {tier: web}}\n",
		"apps/last.yaml":  strings.TrimSuffix(application("last"), "\n"),
	})
	p.check(nil).expect(t, 1)
	comments := p.ReviewComments()
	require.Len(t, comments, 5)
	for i, c := range comments {
		p.accept(c)
		// Broken YAML would be a finding of its own.
		findings := p.check(env{"INPUT_COMMENT": "false"}).report(t).Findings
		assert.Len(t, findings, len(comments)-i-1, "after %s", c.Body)
	}
}

func TestStaleSuggestionIsWithdrawn(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"apps/shop.yaml": application("shop")})
	p.check(nil).expect(t, 1)
	// To accept the suggestion now would repeat a key.
	p.Push(files{"apps/shop.yaml": strings.Replace(labelled("shop"), "istio-injection: enabled", "tier: web", 1)})
	p.check(nil).expect(t, 1)
	assert.NotContains(t, p.commentOn("team-shop").Body, "```suggestion")
}

func TestCommentStandsOnTheCause(t *testing.T) {
	p := openPull(t, files{"apps/shop.yaml": labelled("shop"), "apps/old.yaml": labelled("old")})
	p.Push(files{".synclint.yaml": config + "  - kind: Namespace\n    names: [team-shop]\n    labels: {tier: web}\n"})
	p.check(nil).expect(t, 1)
	c := p.commentOn("tier")
	assert.Equal(t, ".synclint.yaml", c.Path)
	assert.Greater(t, c.Line, 6)
	assert.Regexp(t, `\*\*Fix\*\* at \[.apps/shop.yaml:\d+.\]\(http`, c.Body)
	assert.NotContains(t, c.Body, "```suggestion")
}

func TestWeakeningIsReported(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{".synclint.yaml": config + "rules: {namespace-metadata: off}\n", "apps/shop.yaml": application("shop")})
	p.check(nil).expect(t, 0)
	assert.Contains(t, p.summary(), "weakens the check")
	assert.Empty(t, p.Reviews())
}

func TestStrangersMarkerIsIgnored(t *testing.T) {
	other := openPull(t, nil)
	other.Push(files{"apps/shop.yaml": application("shop")})
	other.check(nil).expect(t, 1)

	p := &pull{Server: githubtest.New(t, files{".synclint.yaml": config, "workload/empty.yaml": "\n"}), t: t}
	p.Push(files{"apps/shop.yaml": application("shop")})
	for _, c := range append(other.ReviewComments(), other.Conversation()...) {
		c.Author = "stranger"
		p.Add(c)
	}
	p.check(nil).expect(t, 1)
	assert.Len(t, p.Reviews(), 1)
	assert.Contains(t, p.summary(), "team-shop")
}

func TestShardsKeepTheirCommentsApart(t *testing.T) {
	p := openPull(t, nil)
	p.Push(files{"east/shop.yaml": application("shop"), "west/maps.yaml": application("maps")})
	east, west := env{"INPUT_PATH": "east"}, env{"INPUT_PATH": "./west/"}
	p.check(east).expect(t, 1)
	p.check(west).expect(t, 1)
	require.Len(t, p.Conversation(), 2)
	assert.Contains(t, p.Conversation()[1].Body, "synclint on `path=west`")
	assert.NotContains(t, p.commentOn("team-shop").Body, "Fixed")
	p.assertSettled(east)
	p.assertSettled(west)
}

func TestThreeThousandFiles(t *testing.T) {
	p := openPull(t, nil)
	change := files{
		"apps/shop.yaml":  application("shop"),
		"apps/large.yaml": application("large") + strings.Repeat("# padding\n", 4000),
		"unlisted/z.yaml": application("unlisted"),
	}
	for i := range 3000 {
		change[fmt.Sprintf("docs/%d.txt", i)] = "text\n"
	}
	p.Push(change)
	p.check(nil).expect(t, 1)
	require.Len(t, p.ReviewComments(), 1)
	assert.Equal(t, "apps/shop.yaml", p.ReviewComments()[0].Path)
	assert.Contains(t, p.summary(), "team-large")
	assert.Contains(t, p.summary(), "team-unlisted")
}

func TestFiveHundredFindings(t *testing.T) {
	p := openPull(t, nil)
	change := files{}
	for i := range 500 {
		change[fmt.Sprintf("apps/%03d.yaml", i)] = application(fmt.Sprint("n", i))
	}
	p.Push(change)
	j := p.check(nil).expect(t, 1)
	assert.Equal(t, "500", j.outputs["errors"])
	assert.Equal(t, 10, strings.Count(j.annotations(), "::error "))
	assert.Len(t, p.ReviewComments(), 30)
	assert.Contains(t, p.Reviews()[0].Body, "470 more")
	assert.Contains(t, p.summary(), "500 errors")
	p.assertSettled(nil)
}

func TestRepositoryTextStaysText(t *testing.T) {
	p := openPull(t, nil)
	const hostile = `@acme/admins ##[error]x </sub>\n::add-mask::x`
	p.Push(files{"apps/##[group]a,b.yaml": strings.Replace(labelled("shop"), "path: workload", `path: "`+hostile+`"`, 1)})
	j := p.check(nil).expect(t, 1)
	for _, command := range j.commands() {
		assert.Regexp(t, `^::(error|warning|notice) `, command)
		assert.NotContains(t, command, "##[")
	}
	for _, text := range []string{p.commentOn("admins").Body, p.summary(), j.stepSummary} {
		assert.Contains(t, text, "@acme/admins")
		for i, part := range strings.Split(text, "`") {
			if i%2 == 0 {
				assert.NotContains(t, part, "@acme")
			}
		}
	}
}
