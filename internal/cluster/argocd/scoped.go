package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// SecretTypeLabel tells Argo CD what a Secret describes.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// A scoped repository or cluster names a project, and is allowed in it as if the
// project listed it (GetAppProjectByName in util/argo/argo.go).
type scoped struct {
	URL        string `json:"url"`
	Server     string `json:"server"`
	Name       string `json:"name"`
	Namespaces string `json:"namespaces"`
	Project    string `json:"project"`
}

// scopedIn lists them by the namespace of their instance.
func scopedIn(c *cluster.Cluster) map[string][]scoped {
	all := map[string][]scoped{}
	add := func(namespace string, s scoped) {
		if s.Project != "" {
			all[namespace] = append(all[namespace], s)
		}
	}
	for _, o := range c.OfKind(model.SecretKind) {
		if kind := o.Label(SecretTypeLabel); kind == "repository" || kind == "cluster" {
			data := o.Data()
			add(o.Namespace, scoped{data["url"], data["server"], data["name"], data["namespaces"], data["project"]})
		}
	}
	for _, kind := range []model.GroupKind{{Group: "external-secrets.io", Kind: "ExternalSecret"}, {Group: "bitnami.com", Kind: "SealedSecret"}} {
		for _, o := range c.OfKind(kind) {
			add(o.Namespace, scopedByMaker(o))
		}
	}
	for _, instance := range c.ArgoCD {
		if instance.Chart == nil || instance.Chart.Rendered {
			continue
		}
		var values struct {
			Configs struct {
				Repositories map[string]scoped `json:"repositories"`
				Clusters     map[string]scoped `json:"clusterCredentials"`
			} `json:"configs"`
		}
		_ = instance.Chart.Values.Decode(&values) // What has the right type is enough.
		for _, s := range values.Configs.Repositories {
			add(instance.Namespace, s)
		}
		for name, s := range values.Configs.Clusters {
			s.Name = name
			add(instance.Namespace, s)
		}
	}
	return all
}

// scopedByMaker reads what an object that makes a Secret shows of it.
func scopedByMaker(o *model.Object) scoped {
	type template struct {
		Metadata model.Meta   `json:"metadata"`
		Data     model.Values `json:"data"`
	}
	type entry struct {
		Key string `json:"secretKey"`
	}
	spec, _ := model.SpecOf[struct {
		Sealed   model.Values `json:"encryptedData"`
		Template template     `json:"template"`
		Data     []entry      `json:"data"`
		Target   struct {
			Template template `json:"template"`
		} `json:"target"`
	}](o)
	s := scoped{Project: cmp.Or(spec.Target.Template.Data["project"], spec.Template.Data["project"]).Text}
	_, sealed := spec.Sealed["project"]
	fetched := s.Project == "" && slices.Contains(spec.Data, entry{"project"})
	if sealed || fetched || strings.Contains(s.Project, "{{") {
		s.Project = model.Varying
	}
	switch o.Overlay(spec.Template.Metadata).Overlay(spec.Target.Template.Metadata).Labels[SecretTypeLabel].Text {
	case "repository":
		s.URL = model.Varying
	case "cluster":
		s.Server = model.Varying
	}
	return s
}

// addScoped extends the spec of the project with a name.
func (s *projectSpec) addScoped(name string, all []scoped) {
	for _, one := range all {
		if model.IsUnknown(one.Project) {
			// It may be another project's, so it proves nothing either way.
			one.URL = unknownIfSet(one.URL)
			one.Server = unknownIfSet(one.Server)
			one.Name = ""
		} else if one.Project != name {
			continue
		}
		if one.URL != "" {
			s.SourceRepos = append(s.SourceRepos, one.URL)
		}
		if one.Server != "" {
			for _, namespace := range CommaList(cmp.Or(one.Namespaces, "*")) {
				s.Destinations = append(s.Destinations, model.Destination{Server: one.Server, Name: one.Name, Namespace: namespace})
			}
		}
	}
}

func unknownIfSet(s string) string {
	if s == "" {
		return ""
	}
	return model.Varying
}
