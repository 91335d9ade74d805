package flux

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/rbac"
	"github.com/synclint/synclint/internal/model"
)

// Account returns the ServiceAccount that a delivery is applied as. The result
// is false if the controller acts as itself.
func Account(d *model.Delivery) (rbac.Account, bool) {
	spec := d.Reconciled()
	if spec == nil {
		return rbac.Account{}, false
	}
	flags := d.Home.Flux.Kustomize
	if d.Release != nil {
		flags = d.Home.Flux.Helm
	}
	name := spec.ServiceAccountName
	if !d.Spec.Implied {
		name = cmp.Or(name, flags["default-service-account"].Value)
	}
	return rbac.Account{Namespace: d.Namespace, Name: name}, name != ""
}

// Needs is what the account of a Kustomization or HelmRelease must be allowed.
type Needs struct {
	// First is for the first sync on a fresh cluster, Change for what the change
	// under review sets off, and Later for pruning, upgrading and uninstalling.
	First, Change, Later rbac.Needs
}

// NeedsOf lists a delivery's needs. base is the cluster before the change, or nil.
func NeedsOf(c, base *cluster.Cluster, d *model.Delivery) Needs {
	var n Needs
	if d.Release != nil {
		n.install(c, d)
	} else {
		n.apply(c, base, d)
	}
	if base == nil {
		return n
	}
	if before := base.Delivery(d.ID()); before != nil && before.Kind == d.Kind && d.Complete() {
		n.change(before, d)
	}
	return n
}

// RemovalNeeds lists what deleting a Kustomization or HelmRelease takes.
func RemovalNeeds(d *model.Delivery) rbac.Needs {
	var needs rbac.Needs
	if d.Release != nil && !d.Release.Spec.Suspend {
		needs.Add(records(d), "uninstalling deletes the release's records", "get", "delete")
	}
	for _, o := range d.Objects {
		if Cascades(d, o) {
			needs.Add(rbac.On(o), "", "delete")
		}
	}
	return needs
}

// apply follows kustomize-controller, which only ever applies server-side.
func (n *Needs) apply(c, base *cluster.Cluster, d *model.Delivery) {
	for _, o := range d.Objects {
		creates := c.Creates(o)
		leftAsItIs := cluster.CreatedOnly(o) && !creates
		if cluster.Skipped(o) || leftAsItIs {
			continue
		}
		n.First.Add(applied(o, creates), "Flux applies server-side, which takes patch and not update", "patch")
		if creates {
			n.First.Create(o, true)
		}
		if awaited(d, o) {
			n.First.Add(applied(o, creates), "", "get")
		}
		if r, ok := rbac.Escalation(o, true); ok && bindsNewRole(c, base, o) {
			n.First.Add(r, "the dry run of "+o.String()+" cannot find a Role that the same Kustomization has yet to create", r.Verb)
		} else {
			n.First.Grant(o, true)
		}
		if Prunes(d, o) {
			n.Later.Add(rbac.On(o), "pruning reads and deletes as this account", "get", "delete")
		}
	}
	for _, o := range checkedElsewhere(c, d) {
		n.First.Add(rbac.On(o), "healthChecks are read as this account", "get")
	}
}

// checkedElsewhere lists the objects of other deliveries that a Kustomization
// polls. Under wait, the controller ignores healthChecks.
func checkedElsewhere(c *cluster.Cluster, d *model.Delivery) []*model.Object {
	if d.Flux.Wait {
		return nil
	}
	var objects []*model.Object
	for _, check := range d.Flux.HealthChecks {
		kind := model.GroupKind{Group: schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).Group, Kind: check.Kind}
		if o := c.Object(kind.ID(check.Namespace, check.Name)); o != nil && o.Delivery != d {
			objects = append(objects, o)
		}
	}
	return objects
}

// applied returns the request that applies an object. No RoleBinding can be in
// a namespace that is only being created.
func applied(o *model.Object, creates bool) rbac.Request {
	r := rbac.On(o)
	if creates && o.GroupKind == model.NamespaceKind {
		r.Namespace = ""
	}
	return r
}

// awaited reports whether a Kustomization polls an object until it is ready.
func awaited(d *model.Delivery, o *model.Object) bool {
	firstStage := o.GroupKind == model.NamespaceKind || o.GroupKind == model.CRDKind || o.GroupKind == rbac.ClusterRoleKind
	return firstStage || d.Flux.Wait || slices.ContainsFunc(d.Flux.HealthChecks, func(check model.Reference) bool {
		return check.Kind == o.Kind && check.Name == o.Name && cmp.Or(check.Namespace, o.Namespace) == o.Namespace
	})
}

// bindsNewRole reports whether a RoleBinding is dry-run before its Role exists.
func bindsNewRole(c, base *cluster.Cluster, o *model.Object) bool {
	if o.GroupKind != rbac.RoleBindingKind {
		return false
	}
	role := rbac.BoundRole(o)
	staged := slices.ContainsFunc(strings.Split(o.Delivery.Home.Flux.Kustomize["custom-apply-stage-kinds"].Value, ","), func(kind string) bool {
		return strings.TrimSpace(kind) == rbac.RoleKind.Group+"/Role"
	})
	// A change that adds both is old in the base too; one that adds only the binding is sound.
	addsOnlyBinding := base != nil && base.Object(role) != nil && base.Object(o.ID) == nil
	return role.GroupKind == rbac.RoleKind && c.OnlyFrom(o.Delivery, role) && !staged && !addsOnlyBinding
}

func records(d *model.Delivery) rbac.Request {
	return rbac.Request{Resource: "secrets", Namespace: d.Release.Storage}
}

// install follows Helm's pkg/action/install.go.
func (n *Needs) install(c *cluster.Cluster, d *model.Delivery) {
	release := d.Release
	n.First.Add(records(d), "Helm keeps a release's records in Secrets", "list", "create", "update")
	n.Later.Add(records(d), "Helm deletes old records when it upgrades or uninstalls", "get", "delete")
	if release.CreatesNamespace() {
		n.createNamespace(c, d)
	}
	for _, o := range d.Objects {
		switch {
		case o.Stage == model.ChartCRD:
			if !release.Spec.Install.SkipCRDs && release.Spec.Install.CRDs != "Skip" {
				write(&n.First, c, o)
			}
		case o.Stage == model.LateHook:
			hook(&n.Later, c, o, release.Spec.Upgrade.HelmAction)
		case o.Stage.IsHook():
			hook(&n.First, c, o, release.Spec.Install.HelmAction)
		default:
			n.chartObject(c, o)
		}
	}
}

func (n *Needs) createNamespace(c *cluster.Cluster, d *model.Delivery) {
	if d.Release.Helm3 {
		n.First.Add(rbac.Request{Resource: "namespaces"}, "createNamespace tries to create the namespace even if it exists", "create")
		return
	}
	r := rbac.OnNamespace(d.Target)
	verbs := []string{"patch"}
	if c.Namespace(d.Target).AbsentBefore(d) {
		r.Namespace = ""
		verbs = []string{"create", "patch"}
	}
	n.First.Add(r, "createNamespace applies the namespace server-side even if it exists", verbs...)
}

func (n *Needs) chartObject(c *cluster.Cluster, o *model.Object) {
	release := o.Delivery.Release
	write(&n.First, c, o)
	replicaSets := rbac.Request{Group: "apps", Resource: "replicasets", Namespace: o.Namespace}
	switch {
	case o.GroupKind != model.DeploymentKind:
	case !release.Spec.Install.DisableWait:
		n.First.Add(replicaSets, "Helm waits for a Deployment by listing its ReplicaSets", "list")
	case !release.Spec.Upgrade.DisableWait:
		n.Later.Add(replicaSets, "an upgrade waits for a Deployment by listing its ReplicaSets", "list")
	}
	n.Later.Add(rbac.On(o), "", "patch")
	if !kept(o) {
		n.Later.Add(rbac.On(o), "", "delete")
	}
}

// write appends what Helm needs to bring an object about.
func write(needs *rbac.Needs, c *cluster.Cluster, o *model.Object) {
	serverSide := !o.Delivery.Release.Helm3
	creates := c.Creates(o)
	needs.Add(applied(o, creates), "", "get")
	if creates {
		needs.Create(o, serverSide)
	}
	if serverSide {
		needs.Add(applied(o, creates), "", "patch")
	}
	needs.Grant(o, serverSide)
}

func hook(needs *rbac.Needs, c *cluster.Cluster, o *model.Object, action model.HelmAction) {
	if action.DisableHooks {
		return
	}
	write(needs, c, o)
	if strings.TrimSpace(o.Annotation("helm.sh/hook-delete-policy")) != "hook-failed" {
		needs.Add(rbac.On(o), "Helm deletes a hook before or after it runs, even the first time", "delete")
	}
}

// change appends what the step from one revision of a delivery to the next takes.
func (n *Needs) change(before, after *model.Delivery) {
	if after.Release != nil && Uninstalls(before, after) {
		n.Change = RemovalNeeds(before)
		return
	}
	current := make(map[model.ID]*model.Object, len(after.Objects))
	for _, o := range after.Objects {
		current[o.ID] = o
	}
	for _, old := range before.Objects {
		switch now := current[old.ID]; {
		case now == nil && Prunes(after, old):
			n.Change.Add(rbac.On(old), "the change removes "+old.String(), "get", "delete")
		case now != nil && after.Release != nil && now.Stage == model.MainStage && !bytes.Equal(old.JSON, now.JSON):
			n.Change.Add(rbac.On(now), "the change alters "+now.String(), "patch")
		}
	}
}
