package awx

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

const defaultGroup = "default"

var instanceGroupKind = model.GroupKind{Group: "tower.ansible.com", Kind: "AnsibleInstanceGroup"}

// A declared group is one that is made through AWX's API.
type declared struct {
	name string
	// override is nil if the group has none.
	override *source
	at       model.Ref
	// remote is true if the group has a credential, and so may run its pods in
	// another cluster.
	remote bool
}

// groupFields are shared by the role controller_instance_groups of
// redhat-cop/infra.aap_configuration and by AnsibleInstanceGroup.
type groupFields struct {
	Name             string      `json:"name"`
	State            string      `json:"state"`
	Credential       string      `json:"credential"`
	IsContainerGroup model.Value `json:"is_container_group"`
	Override         model.Value `json:"pod_spec_override"`
	PolicyOverride   model.Value `json:"policy_spec_override"`
}

// declaredGroups lists the container groups of variable files and resources.
func declaredGroups(c *cluster.Cluster) []declared {
	var groups []declared
	for _, doc := range c.Rendering.Variables {
		groups = append(groups, variableGroups(c, doc)...)
	}
	for _, o := range c.OfKind(instanceGroupKind) {
		fields, _ := model.SpecOf[groupFields](o)
		fields.Name = cmp.Or(fields.Name, o.Name)
		if group, ok := fields.declare(c, o.At("spec")); ok {
			groups = append(groups, group)
		}
	}
	return groups
}

func variableGroups(c *cluster.Cluster, doc *model.Object) []declared {
	const variable = "controller_instance_groups"
	var vars struct {
		Groups model.Value `json:"controller_instance_groups"`
	}
	_ = doc.Decode(&vars) // Value accepts every type.
	at := doc.At(variable)
	if isJinja(vars.Groups.Text) && vars.Groups.Type == model.String {
		s := &source{name: variable, at: at}
		s.fail(jinjaFault())
		return []declared{{name: defaultGroup, override: s, at: at}}
	}
	var list []groupFields
	_ = json.Unmarshal([]byte(vars.Groups.Text), &list) // What has another shape declares no group.
	var groups []declared
	for i, fields := range list {
		if group, ok := fields.declare(c, at.At(model.Index(i))); ok {
			groups = append(groups, group)
		}
	}
	return groups
}

func (f groupFields) declare(c *cluster.Cluster, at model.Ref) (declared, bool) {
	group := declared{name: f.Name, at: at, remote: f.Credential != ""}
	s := &source{name: fmt.Sprintf("the pod_spec_override of container group %s", f.Name), at: at.At("pod_spec_override")}
	switch {
	case f.Override.Text != "":
		group.override = s
		s.declared(c, f.Override)
	case f.PolicyOverride.Text != "":
		// ansible/awx-resource-operator 270c217 exports this field under a name
		// that its playbook does not read.
		group.override = s
		s.at = at.At("policy_spec_override")
		s.fail(Fault{
			Unchecked: true,
			Problem:   "is spelt policy_spec_override, which not every version of the resource operator passes on",
			Help:      "set the override through " + OverrideSetting + " or controller_instance_groups",
		})
	}
	inContainers := group.override != nil
	if flag := strings.ToLower(f.IsContainerGroup.Text); flag != "" {
		inContainers = !slices.Contains([]string{"false", "no", "off", "0"}, flag)
	}
	return group, inContainers && f.Name != "" && f.State != "absent"
}

// declared reads an override that reaches AWX's API with no Python between.
func (s *source) declared(c *cluster.Cluster, value model.Value) {
	s.addressable = true
	switch {
	case isJinja(value.Text):
		s.fail(jinjaFault())
	case strings.HasPrefix(value.Text, "$ANSIBLE_VAULT"):
		s.unknown(c.Why("ENC[")) // explained as SOPS ciphertext is
	case value.Type == model.String:
		s.value = value.Text
	default:
		_ = json.Unmarshal([]byte(value.Text), &s.value) // It came from JSON.
	}
}

func isJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

func jinjaFault() Fault {
	return Fault{Unchecked: true, Problem: "uses Jinja, which is not evaluated", Help: "write the override as a literal"}
}
