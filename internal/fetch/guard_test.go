package fetch

import (
	"context"
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synclint/synclint/internal/git"
)

// These tests ask for decisions only. Nothing is resolved or dialled.

func fakeGuard(allowed []string) guard {
	return guard{allowed, func(_ context.Context, _, host string) ([]netip.Addr, error) {
		switch host {
		case "sly.example.com":
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("169.254.1.1")}, nil
		case "git.example.com":
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")}, nil
		case "intranet.example.com":
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}}
}

func TestGuardDecisions(t *testing.T) {
	for location, refusal := range map[string]string{
		"https://git.example.com/a":        "",
		"http://127.0.0.1:8080/a":          "",
		"git@git.example.com:a/b.git":      "",
		"ssh://git@alias:2222/a":           "",
		"http://169.254.1.1/a":             "link-local",
		"http://[fe80::1%25eth0]/a":        "link-local",
		"http://[::ffff:169.254.1.1]/a":    "link-local",
		"http://[64:ff9b::a9fe:101]/a":     "link-local",
		"git@169.254.1.1:a":                "link-local",
		"https://sly.example.com/a":        "link-local",
		"http://[fd00:ec2::1]/a":           "metadata service",
		"http://2851995905/a":              "usual form",
		"http://0xa9.254.1.0x1/a":          "usual form",
		"ssh://-option/a":                  "usual form",
		"ssh://a%2Fb@git.example.com/a":    "plain name",
		"file:///srv/charts":               "local files",
		"/srv/charts":                      "local files",
		"../charts":                        "local files",
		"git://git.example.com/a":          "the scheme git",
		"helper::https://example.com/repo": "the scheme helper",
	} {
		err := new(scratch).aim(t.Context(), fakeGuard(nil), location)
		if refusal == "" {
			assert.NoError(t, err, location)
		} else if assert.ErrorIs(t, err, errRefused, location) {
			assert.ErrorContains(t, err, refusal, location)
		}
	}
}

func TestGuardJudgesTheAddressOfAConnection(t *testing.T) {
	require.NoError(t, checkDial("tcp", "192.0.2.1:443", nil))
	require.ErrorIs(t, checkDial("tcp", "169.254.1.1:80", nil), errRefused)
	require.ErrorIs(t, checkDial("tcp", "[fe80::1%eth0]:80", nil), errRefused)
}

func TestGitIsHeldToTheAddressesThatWereJudged(t *testing.T) {
	var s scratch
	require.NoError(t, s.aim(t.Context(), fakeGuard(nil), "https://git.example.com/a"))
	assert.Contains(t, s.runner().Settings, git.Setting{Key: "http.curloptResolve", Value: "git.example.com:443:192.0.2.1,[2001:db8::1]"})
}

func TestAllowedHosts(t *testing.T) {
	g := fakeGuard([]string{"*.example.com", "!old.example.com", "example.org:8443"})
	for location, allowed := range map[string]bool{
		"https://Charts.Example.com./a":       true,
		"https://example.org:8443":            true,
		"https://example.org":                 false,
		"https://old.example.com":             false,
		"https://a.example.com.example.net":   false,
		"https://a.example.com@example.net/a": false,
	} {
		u, err := parseURL(location)
		require.NoError(t, err)
		assert.Equal(t, allowed, g.checkURL(u, "https") == nil, location)
		assert.Error(t, fakeGuard([]string{}).checkURL(u, "https"), "an empty list allows nothing")
	}
}

func TestOnlyNearbyHostsGetPasswordsInTheClear(t *testing.T) {
	g := fakeGuard(nil)
	assert.True(t, g.isNearby(t.Context(), "intranet.example.com"))
	assert.False(t, g.isNearby(t.Context(), "git.example.com"))
	assert.False(t, g.isNearby(t.Context(), "unknown.example.com"))
}
