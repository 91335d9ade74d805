package readers

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/pod-security-admission/api"
)

const refusesNamespace = "so the API server will refuse the Namespace"

func badLevel(value string) string {
	if _, err := api.ParseLevel(value); err != nil {
		return "it must be privileged, baseline or restricted, " + refusesNamespace
	}
	return ""
}

func badVersion(value string) string {
	if _, err := api.ParseVersion(value); err != nil {
		return "it must be latest or v1.N, " + refusesNamespace
	}
	return ""
}

// notBoolean follows hashicorp/vault-k8s v1.7.6 agent-inject/agent/agent.go.
func notBoolean(value string) string {
	if _, err := strconv.ParseBool(value); err != nil && value != "" {
		return "it must be true or false, so the Vault injector will refuse the pods"
	}
	return ""
}

// badACLLogging follows ovn-org/ovn-kubernetes 6c366bb
// go-controller/pkg/ovn/base_network_controller_namespace.go.
func badACLLogging(value string) string {
	var levels struct {
		Allow string `json:"allow"`
		Deny  string `json:"deny"`
	}
	if value != "" && json.Unmarshal([]byte(value), &levels) != nil {
		return "it must be a JSON object with allow and deny, so OVN will turn logging off"
	}
	for _, level := range []string{levels.Deny, levels.Allow} {
		if !slices.Contains([]string{"alert", "warning", "notice", "info", "debug", ""}, level) {
			return fmt.Sprintf("the severity %q is not alert, warning, notice, info or debug, so OVN will turn that logging off", level)
		}
	}
	return ""
}
