package helm

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"
)

// A chance stands in for the functions that give another result each time. If a
// release calls one, it is rendered a second time with other stand-ins, and what
// differs is masked. The stand-ins cost nothing, whereas one RSA key takes up to a second.
type chance struct {
	// variant is 0 in the first render, and 1 in the second.
	variant int
	// calls counts the calls so far.
	calls uint64
	// step is what the template that is running has done so far.
	step effects
	// mayBeStored is true once a template has changed a map after a call. Any later
	// template may read that map.
	mayBeStored bool
}

// The effects of a template say whether it has called for chance, and whether it has changed a map.
type effects struct{ calls, stores bool }

func (c *chance) count() {
	c.calls++
	c.step.calls = true
}

// watchStores makes the functions that change a map note that they are called.
func (c *chance) watchStores(f template.FuncMap) {
	type dict = map[string]any
	note := func() {
		c.step.stores = true
		c.mayBeStored = c.mayBeStored || c.step.calls
	}
	set := f["set"].(func(dict, string, any) dict)
	f["set"] = func(d dict, key string, value any) dict {
		note()
		return set(d, key, value)
	}
	unset := f["unset"].(func(dict, string) dict)
	f["unset"] = func(d dict, key string) dict {
		note()
		return unset(d, key)
	}
	for _, name := range []string{"merge", "mergeOverwrite"} {
		merge := f[name].(func(dict, ...dict) any)
		f[name] = func(into dict, from ...dict) any {
			note()
			return merge(into, from...)
		}
	}
	for _, name := range []string{"mustMerge", "mustMergeOverwrite"} {
		merge := f[name].(func(dict, ...dict) (any, error))
		f[name] = func(into dict, from ...dict) (any, error) {
			note()
			return merge(into, from...)
		}
	}
}

const (
	letters      = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits       = "0123456789"
	alphanumeric = letters + digits
)

// text returns characters of an alphabet, each of which differs between the variants.
func (c *chance) text(alphabet string, length int) string {
	c.count()
	source := rand.New(rand.NewPCG(c.calls, 0))
	text := make([]byte, max(length, 0))
	for i := range text {
		text[i] = alphabet[(source.IntN(len(alphabet))+c.variant)%len(alphabet)]
	}
	return string(text)
}

// now returns a time that differs between the variants in each of its parts.
func (c *chance) now() time.Time {
	c.count()
	if c.variant == 0 {
		return time.Date(2030, time.January, 2, 3, 4, 5, 111_111_111, time.UTC)
	}
	return time.Date(2041, time.December, 23, 14, 35, 56, 222_222_222, time.UTC)
}

func (c *chance) integer(from, to int) (int, error) {
	c.count()
	if to <= from {
		return 0, errors.New("the range is empty")
	}
	return from + c.variant*(to-from-1), nil
}

func (c *chance) shuffle(text string) string {
	c.count()
	runes := []rune(text)
	cut := min(c.variant, len(runes))
	return string(runes[cut:]) + string(runes[:cut])
}

func (c *chance) bytes(count int) string {
	return base64.StdEncoding.EncodeToString([]byte(c.text(alphanumeric, count)))
}

func (c *chance) uuid() string {
	var groups []string
	for _, length := range []int{8, 4, 4, 4, 12} {
		groups = append(groups, c.text("0123456789abcdef", length))
	}
	return strings.Join(groups, "-")
}

func (c *chance) bcrypt(string) string { return "$2a$10$" + c.text(alphanumeric, 53) }

func (c *chance) pem(label string) string {
	return "-----BEGIN " + label + "-----\n" + c.text(alphanumeric, 64) + "\n-----END " + label + "-----\n"
}

// A certificate has the fields of Sprig's.
type certificate struct{ Cert, Key string }

func (c *chance) privateKey() string { return c.pem("RSA PRIVATE KEY") }

func (c *chance) certificate(key string) certificate {
	return certificate{Cert: c.pem("CERTIFICATE"), Key: key}
}

// functions take the same arguments as Sprig's, so that they fail on the same types.
func (c *chance) functions() template.FuncMap {
	return template.FuncMap{
		"randAlpha":    func(n int) string { return c.text(letters, n) },
		"randAlphaNum": func(n int) string { return c.text(alphanumeric, n) },
		"randAscii":    func(n int) string { return c.text(alphanumeric+"+./_", n) },
		"randNumeric":  func(n int) string { return c.text(digits, n) },
		"randBytes":    c.bytes,
		"randInt":      c.integer,
		"shuffle":      c.shuffle,
		"uuidv4":       c.uuid,
		"now":          c.now,
		"ago":          func(any) string { return c.text(digits, 3) + "s" },
		"bcrypt":       c.bcrypt,
		"htpasswd":     func(user, password string) string { return user + ":" + c.bcrypt(password) },

		"genPrivateKey":            func(string) string { return c.privateKey() },
		"genCA":                    func(string, int) certificate { return c.certificate(c.privateKey()) },
		"genCAWithKey":             func(_ string, _ int, key string) certificate { return c.certificate(key) },
		"genSelfSignedCert":        func(string, []any, []any, int) certificate { return c.certificate(c.privateKey()) },
		"genSelfSignedCertWithKey": func(_ string, _, _ []any, _ int, key string) certificate { return c.certificate(key) },
		"genSignedCert":            func(string, []any, []any, int, certificate) certificate { return c.certificate(c.privateKey()) },
		"genSignedCertWithKey":     func(_ string, _, _ []any, _ int, _ certificate, key string) certificate { return c.certificate(key) },

		// Their results must be real, since other functions read them.
		"buildCustomCert": func(_, _ string) (certificate, error) { return certificate{}, errLeftToHelm },
		"encryptAES":      func(_, _ string) (string, error) { return "", errLeftToHelm },
	}
}
