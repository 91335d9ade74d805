package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/synclint/synclint/internal/model"
)

// errRefused marks a decision of ours, which no retry will change.
var errRefused = errors.New("refused")

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errRefused, fmt.Sprintf(format, args...))
}

// A guard decides what may be contacted. It never connects to anything itself.
type guard struct {
	allowed []string // nil allows every host
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)
	// numericHost matches the forms of an IPv4 address, such as 0x7f.1, that
	// C libraries accept and Go does not.
	numericHost = regexp.MustCompile(`(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$`)
)

// checkURL judges what a URL shows by itself.
func (g guard) checkURL(u *url.URL, schemes ...string) error {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, err := netip.ParseAddr(host)
	isName := hostName.MatchString(host) && !numericHost.MatchString(host)
	switch {
	case u.Scheme == "file" || u.Scheme == "":
		return refusef("only remote URLs are fetched, not local files")
	case !slices.Contains(schemes, u.Scheme):
		return refusef("the scheme %s is not one of %s", u.Scheme, strings.Join(schemes, ", "))
	case err != nil && !isName:
		return refusef("%q is neither a host name nor an address in its usual form", host)
	case !g.allows(host, port(u)):
		return refusef("the host %s is not listed under fetch.allowedHosts", host)
	case err == nil:
		return checkAddr(addr)
	}
	return nil
}

// allows reports whether fetch.allowedHosts lets a host be contacted.
func (g guard) allows(host, port string) bool {
	if g.allowed == nil {
		return true
	}
	return len(g.allowed) > 0 && model.Selects(g.allowed, host, net.JoinHostPort(host, port))
}

// resolve judges a host's addresses, for when Git or a proxy will connect in
// our place. A name that only they can resolve passes, with no addresses.
func (g guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, _ := g.lookup(ctx, "ip", host)
	for _, addr := range addrs {
		if err := checkAddr(addr); err != nil {
			return nil, err
		}
	}
	return addrs, nil
}

// isNearby reports whether a host lies on this machine or a private network.
func (g guard) isNearby(ctx context.Context, host string) bool {
	addrs, _ := g.resolve(ctx, host)
	return len(addrs) > 0 && !slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !a.IsLoopback() && !a.IsPrivate() })
}

// checkDial is a net.Dialer's Control. It sees the address that is really
// used, so a name cannot pass with one address and connect with another.
func checkDial(_, address string, _ syscall.RawConn) error {
	addr, err := netip.ParseAddrPort(address)
	if err != nil {
		return refusef("%s is not an address", address)
	}
	return checkAddr(addr.Addr())
}

// checkAddr keeps away from the services that hand a cloud machine its credentials.
func checkAddr(addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64
		addr, _ = netip.AddrFromSlice(addr.AsSlice()[12:])
	}
	switch {
	case addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast():
		return refusef("%s is a link-local address", addr)
	case netip.MustParsePrefix("fd00:ec2::/32").Contains(addr), // AWS
		addr == netip.MustParseAddr("fd20:ce::254"),    // Google Cloud
		addr == netip.MustParseAddr("100.100.100.200"): // Alibaba Cloud
		return refusef("%s is the address of a cloud's metadata service", addr)
	}
	return nil
}

func port(u *url.URL) string {
	if p := u.Port(); p != "" {
		return p
	}
	return map[string]string{"http": "80", "https": "443", "ssh": "22"}[u.Scheme]
}

// sameOrigin is stricter than net/http, which hands credentials on to other
// ports and to subdomains.
func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// parseURL keeps the text, which may hold a password, out of its error.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, errors.New("the URL is malformed")
	}
	return u, nil
}
