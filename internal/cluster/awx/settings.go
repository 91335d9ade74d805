package awx

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/awx/python"
	"github.com/synclint/synclint/internal/model"
)

// OverrideSetting holds the pod spec override of the default container group.
const OverrideSetting = "DEFAULT_EXECUTION_QUEUE_POD_SPEC_OVERRIDE"

const namespaceSetting = "AWX_CONTAINER_GROUP_DEFAULT_NAMESPACE"

// A Fault is a reason why an override will not do what it says.
type Fault struct {
	At model.Ref
	// Subject names the override, and Problem continues the sentence.
	Subject, Problem string
	Why, Help        string
	// Unchecked is true if the override could not be evaluated, and may be sound.
	Unchecked bool
	// Doubts are the guesses that the fault rests on.
	Doubts []model.Doubt
}

func (f *Fault) isCertain() bool { return f != nil && !f.Unchecked && len(f.Doubts) == 0 }

// A source is one place that gives a setting or a group's override.
type source struct {
	name string // for messages
	at   model.Ref
	// addressable is true if the value's fields lie beneath at.
	addressable bool
	value       any
	// gap is set if value is not known, and fault if someone should hear why.
	gap   *model.Gap
	fault *Fault
}

// fail marks the value as one that nothing can be predicted from.
func (s *source) fail(f Fault) {
	s.warn(f)
	s.gap = &model.Gap{At: s.at, Reason: s.name + " " + f.Problem, Remedy: f.Help}
}

func (s *source) warn(f Fault) {
	f.At = s.at
	f.Subject = s.name
	s.fault = &f
}

func (s *source) unknown(gap model.Gap) {
	gap.At = s.at
	gap.Reason = s.name + " is not known: " + gap.Reason
	s.gap = &gap
}

// setting lists the sources of one of AWX's settings, the one that wins last.
func (in *Instance) setting(c *cluster.Cluster, name string) []*source {
	var sources []*source
	for i, extra := range in.spec.ExtraSettings {
		if extra.Setting == name {
			s := &source{name: name + " of " + in.String(), at: in.At("spec", "extra_settings", model.Index(i), "value")}
			s.paste(c, extra.Value)
			sources = append(sources, s)
		}
	}
	// Files that cannot be read come first: settings files load in no set
	// order, so nobody can mean two of them to hold one setting.
	var read []*source
	for _, list := range []struct {
		field string
		kind  model.GroupKind
		files []fileRef
	}{
		{"configmaps", model.ConfigMapKind, in.spec.ExtraSettingsFiles.ConfigMaps},
		{"secrets", model.SecretKind, in.spec.ExtraSettingsFiles.Secrets},
	} {
		for i, file := range list.files {
			id := list.kind.ID(in.Namespace, file.Name)
			s := &source{
				name: fmt.Sprintf("%s in %s of %s", name, file.Key, id),
				at:   in.At("spec", "extra_settings_files", list.field, model.Index(i)),
			}
			switch s.load(c, id, file.Key, name) {
			case model.Holds:
				read = append(read, s)
			case model.Unknown:
				sources = append(sources, s)
			case model.Fails:
			}
		}
	}
	return append(sources, read...)
}

// blockIndent is that of the settings file within the operator's ConfigMap.
const blockIndent = "    "

// paste evaluates a value as configmaps/config.yaml.j2 pastes it: unquoted and
// unindented, into Python source inside a YAML block.
func (s *source) paste(c *cluster.Cluster, value model.Value) {
	if value.Type != model.String {
		// Jinja prints any other type as the Python literal that it is.
		s.addressable = true
		_ = json.Unmarshal([]byte(value.Text), &s.value) // Null has no text.
		return
	}
	lines := strings.Split(value.Text, "\n")
	leavesBlock := false
	for i, line := range lines[1:] {
		rest, inside := strings.CutPrefix(line, blockIndent)
		lines[i+1] = rest
		if !inside && strings.TrimSpace(line) != "" {
			leavesBlock = true
		}
	}
	code := value.Text
	if !leavesBlock {
		code = strings.Join(lines, "\n")
	}
	literal, err := python.Eval(code)
	s.evaluated(c, code, literal, err)
	if leavesBlock && !s.fault.isCertain() {
		s.warn(Fault{
			Doubts:  []model.Doubt{model.Unless("the installed operator indents the value")},
			Problem: "has lines that are indented by less than four spaces, which breaks the ConfigMap that the operator pastes it into",
			Why:     "the operator pastes the value, unindented, into a block of YAML",
			Help:    "write the override as a mapping, or indent every line after the first by four spaces more",
		})
	}
}

// load looks a setting up in a file, and says whether the file sets it.
func (s *source) load(c *cluster.Cluster, id model.ID, key, setting string) model.Verdict {
	var module string
	o := c.Object(id)
	found := false
	if o != nil {
		module, found = o.Data()[key]
	}
	if !found {
		s.unknown(model.Gap{Reason: "the repository does not hold that file", Remedy: "list its ConfigMap or Secret under existing in the configuration"})
		return model.Unknown
	}
	if o.GroupKind == model.ConfigMapKind && o.Delivery != nil {
		s.at = o.At("data", key)
	}
	literal, err := python.Lookup(module, setting)
	switch {
	case !errors.Is(err, python.ErrUnset):
		s.evaluated(c, module, literal, err)
		if o.Delivery == nil {
			s.fault = nil
		}
		return model.Holds
	case model.IsUnknown(module) && !strings.Contains(module, "="), strings.HasPrefix(module, "ENC["):
		s.unknown(c.Why(module))
		return model.Unknown
	}
	return model.Fails
}

// evaluated records what Python makes of text.
func (s *source) evaluated(c *cluster.Cluster, text string, literal python.Literal, err error) {
	s.value = literal.Value
	switch {
	case err != nil && model.IsUnknown(text):
		s.unknown(c.Why(text))
	case errors.Is(err, python.ErrComputed):
		s.fail(Fault{Unchecked: true, Problem: "is a Python expression, which is not evaluated", Help: "write the override as a literal"})
	case err != nil:
		s.fail(Fault{
			Problem: fmt.Sprintf("is not valid Python (%s), so AWX will not start", err),
			Why:     "the value becomes part of a Python settings file as it stands, without quotes",
			Help:    "write the override as a mapping, or as JSON inside a Python string",
		})
	case literal.JSONWord != "":
		s.warn(Fault{
			Doubts:  []model.Doubt{model.Unless("another settings file defines that name")},
			Problem: fmt.Sprintf("is bare JSON with %s, a name that Python does not know, so AWX will crash while loading its settings", literal.JSONWord),
			Why:     "the value becomes part of a Python settings file as it stands, without quotes",
			Help:    "put the JSON inside a Python string, or write True, False and None",
		})
	}
}
