package model

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"
)

// A Verdict is the answer to a question about a predicted cluster. The zero
// value is Unknown, so that an answer nobody gave proves nothing.
type Verdict uint8

// The three answers.
const (
	Unknown Verdict = iota
	Holds
	Fails
)

// VerdictOf turns a certain answer into a Verdict.
func VerdictOf(holds bool) Verdict {
	if holds {
		return Holds
	}
	return Fails
}

// And is three-valued conjunction.
func (v Verdict) And(w Verdict) Verdict {
	switch {
	case v == Fails || w == Fails:
		return Fails
	case v == Holds && w == Holds:
		return Holds
	}
	return Unknown
}

// Or is three-valued disjunction.
func (v Verdict) Or(w Verdict) Verdict { return v.Not().And(w.Not()).Not() }

// Not is three-valued negation.
func (v Verdict) Not() Verdict {
	if v == Unknown {
		return Unknown
	}
	return VerdictOf(v == Fails)
}

func (v Verdict) String() string { return [...]string{"unknown", "holds", "fails"}[v] }

// An unknown string has to pass through Helm and Kustomize, so it travels in
// band, as a token that is valid in names, labels and plain YAML scalars.
const unknownPrefix = "xunknownx"

var unknownToken = regexp.MustCompile(`(?i)` + unknownPrefix + `[0-9a-f]{8}`)

// IsUnknown reports whether s holds a placeholder or SOPS ciphertext.
func IsUnknown(s string) bool {
	return strings.Contains(s, unknownPrefix) || strings.Contains(s, "XUNKNOWNX") || strings.Contains(s, "ENC[")
}

// IsWhollyUnknown reports whether s is one placeholder or one ciphertext, and so
// may stand for a value of any type.
func IsWhollyUnknown(s string) bool {
	isOneToken := len(s) == len(Varying) && strings.HasPrefix(s, unknownPrefix)
	return isOneToken || strings.HasPrefix(s, "ENC[")
}

// PlaceholderIn returns the first placeholder in s, or "".
func PlaceholderIn(s string) string { return unknownToken.FindString(s) }

// KnownPrefix returns the part of s that precedes anything unknown.
func KnownPrefix(s string) string {
	s, _, _ = strings.Cut(s, unknownPrefix)
	s, _, _ = strings.Cut(s, "XUNKNOWNX")
	s, _, _ = strings.Cut(s, "ENC[")
	return s
}

// Placeholders makes the tokens that stand for unknown strings, and explains
// them later. The zero value is ready, and safe for concurrent use.
type Placeholders struct {
	tokens sync.Map // token to placeholder
}

type placeholder struct {
	display string
	gap     Gap
}

// New returns a token that reports show as display, such as "${DOMAIN}". Equal
// arguments give equal tokens, so that revisions can share renders.
func (p *Placeholders) New(display, reason, remedy string) string {
	h := fnv.New32a()
	_, _ = h.Write([]byte(display + "\x00" + reason)) // Hashes do not fail.
	token := fmt.Sprintf("%s%08x", unknownPrefix, h.Sum32())
	p.tokens.LoadOrStore(token, placeholder{display, Gap{Reason: reason, Remedy: remedy}})
	return token
}

// Why explains a string for which IsUnknown is true.
func (p *Placeholders) Why(s string) Gap {
	if found, ok := p.tokens.Load(unknownToken.FindString(s)); ok {
		return found.(placeholder).gap
	}
	if strings.Contains(s, "ENC[") {
		return Gap{Reason: "the value is encrypted", Remedy: "keep metadata out of the encrypted fields"}
	}
	return Gap{Reason: "the value differs from one render to the next", Remedy: "set a fixed value in the release's values"}
}

// Display replaces the tokens in s by what they stand for.
func (p *Placeholders) Display(s string) string {
	return unknownToken.ReplaceAllStringFunc(s, func(token string) string {
		if found, ok := p.tokens.Load(strings.ToLower(token)); ok {
			return found.(placeholder).display
		}
		return "<varies>"
	})
}

// Varying is the token for a value that a template draws from a random or
// time function.
const Varying = unknownPrefix + "00000000"
