package model

import "fmt"

// A Severity grades a finding. A greater one is graver.
type Severity uint8

// The severities.
const (
	Off     Severity = iota // in the configuration only
	Note                    // advice
	Warning                 // likely, or resting on something outside the repository
	Error                   // proven by the repository
)

var severityNames = [...]string{"off", "note", "warning", "error"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(text []byte) error {
	for i, name := range severityNames {
		if name == string(text) {
			*s = Severity(i)
			return nil
		}
	}
	return fmt.Errorf("unknown severity %q", text)
}
