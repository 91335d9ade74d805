package builtin

import (
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/model"
)

func dataChecks() []check { return []check{on(checkConfigMap), on(checkSecret)} }

func checkConfigMap(at *fault.Field, c *corev1.ConfigMap) {
	size := checkEntries(at.In("data"), c.Data) + checkEntries(at.In("binaryData"), c.BinaryData)
	checkDataSize(at.In("data"), size)
	for key := range c.BinaryData {
		_, repeated := c.Data[key]
		at.In("binaryData", key).Forbid(repeated, "is also a key of data")
	}
}

// checkEntries checks the keys of a ConfigMap or Secret, and returns the size
// of their values.
func checkEntries[T string | []byte](at *fault.Field, entries map[string]T) int {
	size := 0
	for key, value := range entries {
		if !dataKey.allows(key) && !model.IsUnknown(key) {
			at.In(key).Forbid(true, "is no valid key: a key "+dataKey.detail)
		}
		size += len(value)
	}
	return size
}

func checkDataSize(at *fault.Field, size int) {
	if size > corev1.MaxSecretSize {
		at.Forbid(true, fmt.Sprintf("takes %d bytes, and the limit is %d (1 MiB)", size, corev1.MaxSecretSize))
	}
}

// secretData returns a Secret's entries as they are stored.
func secretData(s *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, s.Data)
	for key, value := range s.StringData {
		data[key] = []byte(value)
	}
	return data
}

func checkSecret(at *fault.Field, s *corev1.Secret) {
	checkEntries(at.In("data"), s.Data)
	checkEntries(at.In("stringData"), s.StringData)
	data := secretData(s)
	size := 0
	for key, value := range data {
		if model.IsUnknown(key) {
			return
		}
		size += len(value)
	}
	checkDataSize(at.In("data"), size)

	need := func(key string) {
		if _, ok := data[key]; !ok {
			at.In("data", key).Lacks("is required in a Secret of the type " + string(s.Type))
		}
	}
	needJSON := func(key string) {
		need(key)
		value, present := data[key]
		var document map[string]json.RawMessage
		if present && !model.IsUnknown(string(value)) && json.Unmarshal(value, &document) != nil {
			at.In(sectionOf(s, key), key).Invalid(string(value), "must hold a JSON object")
		}
	}
	switch s.Type {
	case corev1.SecretTypeTLS:
		need(corev1.TLSCertKey)
		need(corev1.TLSPrivateKeyKey)
	case corev1.SecretTypeSSHAuth:
		need(corev1.SSHAuthPrivateKey)
	case corev1.SecretTypeDockerConfigJson:
		needJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeDockercfg:
		needJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeBasicAuth:
		_, hasUser := data[corev1.BasicAuthUsernameKey]
		_, hasPassword := data[corev1.BasicAuthPasswordKey]
		if !hasUser && !hasPassword {
			at.In("data").Lacks("needs a username or a password in a Secret of the type " + string(s.Type))
		}
	case corev1.SecretTypeServiceAccountToken:
		at.In("metadata", "annotations").Require(corev1.ServiceAccountNameKey, s.Annotations[corev1.ServiceAccountNameKey] != "")
	}
}

// sectionOf returns the field that supplies a key of a Secret.
func sectionOf(s *corev1.Secret, key string) string {
	if _, ok := s.StringData[key]; ok {
		return "stringData"
	}
	return "data"
}
