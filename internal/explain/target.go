package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/admission"
	"github.com/synclint/synclint/internal/cluster/pods"
	"github.com/synclint/synclint/internal/model"
)

// A Target names what to explain. Without a Namespace it means objects of that
// name in any.
type Target struct {
	Kind, Namespace, Name string
}

// ParseTarget reads KIND/[NAMESPACE/]NAME. As with kubectl, the kind may be in
// any case, plural, short, or followed by its group.
func ParseTarget(text string) (Target, error) {
	parts := strings.Split(text, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return Target{}, fmt.Errorf("%q is not KIND/NAME or KIND/NAMESPACE/NAME", text)
	}
	t := Target{Kind: strings.ToLower(parts[0]), Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		t.Namespace = parts[1]
	}
	if long, ok := shortNames[t.Kind]; ok {
		t.Kind = long
	}
	return t, nil
}

var shortNames = map[string]string{
	"ns": "namespace", "po": "pod", "deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "cj": "cronjob",
	"svc": "service", "cm": "configmap", "sa": "serviceaccount", "ing": "ingress", "pvc": "persistentvolumeclaim",
	"app": "application", "ks": "kustomization", "hr": "helmrelease",
}

func (t Target) isKind(kind model.GroupKind, resource string) bool {
	name, group, qualified := strings.Cut(t.Kind, ".")
	if qualified && group != kind.Group {
		return false
	}
	return strings.EqualFold(name, kind.Kind) || name == resource
}

// subjects lists everything of the target's kind, and with each workload its pods.
func (t Target) subjects(c *cluster.Cluster, keep func(namespace, name string) bool) []cluster.Subject {
	var found []cluster.Subject
	switch {
	case t.isKind(model.NamespaceKind, "namespaces"):
		for _, n := range c.Namespaces() {
			if keep("", n.Name) {
				found = append(found, n.Subject())
			}
		}
	case t.isKind(cluster.PodKind, "pods"):
		for _, p := range c.Pods {
			if keep(p.Namespace, p.Name) {
				found = append(found, p.Subject())
			}
		}
	default:
		for _, o := range slices.Concat(c.Objects, c.Existing) {
			replacedByGit := o.Delivery == nil && c.Object(o.ID) != o
			if !t.isKind(o.GroupKind, o.Resource) || !keep(o.Namespace, o.Name) || replacedByGit {
				continue
			}
			found = append(found, admission.Object(c, o))
			for _, p := range pods.OwnedBy(c, o) {
				found = append(found, p.Subject())
			}
		}
	}
	return found
}

func (t Target) is(namespace, name string) bool {
	if t.Namespace != "" && t.Namespace != namespace {
		return false
	}
	return t.Name == name || model.Glob(name, t.Name)
}

// notFound says what there is instead of the target.
func (t Target) notFound(clusters []*cluster.Cluster) error {
	const shown = 8
	var all, similar []string
	for _, c := range clusters {
		t.subjects(c, func(namespace, name string) bool {
			full := c.Rendering.Show(strings.TrimPrefix(namespace+"/"+name, "/"))
			all = append(all, full)
			if strings.Contains(name, t.Name) || strings.Contains(t.Name, name) {
				similar = append(similar, full)
			}
			return false
		})
	}
	if len(similar) > 0 {
		all = similar
	}
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) > shown {
		all = append(all[:shown], fmt.Sprintf("and %d more", len(all)-shown))
	}
	if len(all) == 0 {
		return fmt.Errorf("no %s is rendered; synclint render prints what is", t.Kind)
	}
	return fmt.Errorf("no %s %s is rendered; there is %s", t.Kind, strings.TrimPrefix(t.Namespace+"/"+t.Name, "/"), strings.Join(all, ", "))
}
