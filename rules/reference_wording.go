package rules

import (
	"fmt"
	"path"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/references"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// A needWording tells what happens to a referrer that lacks its target.
type needWording struct {
	// outcome follows the referrer's name, and verb leads from "it" to the target.
	outcome, verb string
	why           string
}

var needWordings = map[references.Role]needWording{
	references.Dependency:  {"will wait for ever", "depends on", "Flux applies nothing of it until each dependency exists and is ready"},
	references.Source:      {"will not be applied", "reads", "Flux has nothing to apply without the source"},
	references.Values:      {"will not be installed or upgraded", "takes values from", "Flux fails on a valuesFrom entry that is not optional"},
	references.Input:       {"will not be applied", "needs", "Flux reads it before it applies anything"},
	references.HealthCheck: {"will never be ready", "checks the health of", "the check times out, and whatever depends on the Kustomization waits"},
	references.Project:     {"will not sync", "belongs to", "Argo CD refuses an Application whose project does not exist"},
	references.PodInput:    {"will start no pod", "needs", "a pod does not start until all that it requires exists"},
	references.Destination: {"cannot deploy", "names the destination", "Argo CD finds a destination by the name in its cluster Secret"},
	references.Scaled:      {"scales nothing", "names", "the sync succeeds, and the workload keeps its number of replicas"},
	references.Backend:     {"has no backend", "sends traffic to", "the sync succeeds, and requests fail"},
	references.Parent:      {"will get no traffic", "attaches to", "the sync succeeds, and no Gateway accepts the route"},
	references.Grant:       {"grants nothing", "binds", "the API server accepts a binding to a role that does not exist"},
	references.Provider:    {"will not become ready", "relies on", "the sync succeeds, and its controller keeps waiting"},
}

// describeOutcome begins a message, up to the target: "Deployment shop/web will
// start no pod: it needs".
func describeOutcome(r *references.Reference) string {
	wording := needWordings[r.Role]
	if r.Role.Blocks() && !r.Blocks {
		wording.outcome = "will fail once it runs"
	}
	referrer := r.From.String()
	if r.From.GroupKind == model.ApplicationKind {
		referrer = r.From.Kind + " " + r.From.Name
	}
	return fmt.Sprintf("%s %s: it %s", referrer, wording.outcome, wording.verb)
}

func describeNeed(r *references.Reference) string {
	return describeOutcome(r) + " " + r.Target.String()
}

// referenceImpact returns how grave it is that a reference resolves to nothing.
func referenceImpact(r *references.Reference) model.Severity {
	if r.Blocks {
		return model.Error
	}
	return model.Warning
}

// missingFinding starts the finding of a name at the first of its uses.
func missingFinding(m *references.Missing, uses []*references.Reference) analyzer.Finding {
	r := uses[0]
	f := analyzer.Finding{
		Severity: referenceImpact(r),
		Doubts:   mutationDoubts(r),
		Subject:  m.Target,
		Causes:   []analyzer.Cause{{Object: m.Target}},
		Message:  describeNeed(r) + ", which nothing delivers",
		At:       r.At,
		Why:      needWordings[r.Role].why,
		Help:     "correct the name or add the object; if it is made outside Git, list it under existing in the configuration",
		Via:      r.From.Delivery,
	}
	const shown = 3
	for _, other := range uses[1:min(shown+1, len(uses))] {
		f.Related = append(f.Related, analyzer.Related{At: other.At, Message: other.From.String() + " names it too"})
	}
	return f
}

// describeUndelivered points at a manifest of the missing object that no root
// reaches, if the repository has one.
func describeUndelivered(f *analyzer.Finding, c *cluster.Cluster, id model.ID) {
	for _, o := range c.Rendering.Beside.Defining(id.GroupKind, id.Name) {
		if o.Namespace == "" || o.Namespace == id.Namespace {
			f.Related = append(f.Related, analyzer.Related{At: o.At("metadata", "name"), Message: "defined here, but nothing delivers this file"})
			f.Help = "deliver its file; if that is applied by hand, list it under existing in the configuration"
			return
		}
	}
}

// mutationDoubts returns a doubt if a policy may rewrite the pod that holds a reference.
func mutationDoubts(r *references.Reference) []model.Doubt {
	if r.Pod == nil || r.Pod.SpecMutator == nil {
		return nil
	}
	return []model.Doubt{model.Unless("%s rewrites the pod", r.Pod.SpecMutator.ID)}
}

// describeSign adds to a finding what shows the name to be a mistake, and the
// edit that follows if there is only one.
func describeSign(f *analyzer.Finding, c *cluster.Cluster, m *references.Missing, uses []*references.Reference) {
	r := uses[0]
	sign := m.Sign
	if sign.Kind == references.Unlisted {
		f.Message += fmt.Sprintf(": %s defines it, and its kustomization leaves that out", sign.Omission.Path)
		f.Related = append(f.Related, analyzer.Related{At: sign.Omission.Resources, Message: "not listed here"})
		f.Help = listingHelp(sign.Omission)
		f.Series = "left out " + sign.Omission.Path
		return
	}

	var names []string
	for _, id := range sign.Meant {
		names = append(names, distinguish(id, m.Target))
	}
	meant := sign.Meant[0]
	if suppliers := references.Suppliers(c, meant); suppliers[0].Object != nil {
		o := suppliers[0].Object
		f.With = append(f.With, o.Delivery)
		f.Related = append(f.Related, analyzer.Related{At: o.At("metadata", "name"), Message: "this supplies " + meant.String()})
	}
	if sign.Kind == references.Hashed {
		f.Message += fmt.Sprintf(": a generator has renamed it %s, and Kustomize did not update this field", meant.Name)
		f.Help = "set options.disableNameSuffixHash on the generator, or give it this object's namespace and list the field under nameReference in a Kustomize configuration"
		return
	}

	const shown = 3
	suggestion := display.Or(names[:min(shown, len(names))])
	f.Message += fmt.Sprintf(" (did you mean %s?)", suggestion)
	f.Label = fmt.Sprintf("did you mean %s?", suggestion)
	f.Help = signHelp(r, meant)
	if r.Role == references.Project && sign.Kind == references.OtherNamespace && references.DeliveryOf(c, r.From.ID).App.Instance == nil {
		f.Doubts = append(f.Doubts, model.Unless("Argo CD runs in namespace %s", meant.Namespace))
	}
	f.NoFix = obstacleToFix(r, sign.Meant)
	if f.NoFix == "" {
		f.Fix = redirect(uses, meant)
	}
}

// obstacleToFix says why no edit of a reference is sure to be right, or returns "".
func obstacleToFix(r *references.Reference, meant []model.ID) string {
	changesKind := meant[0].Kind != r.Target.Kind
	switch {
	case len(meant) > 1:
		return "several objects may be meant"
	case r.Role == references.Grant:
		return "the API server refuses any change to a binding's roleRef"
	case changesKind && r.IsFluxObject():
		return "an object of that kind needs other fields"
	case changesKind && meant[0].Kind == "ClusterSecretStore":
		return "a ClusterSecretStore may not admit this namespace"
	}
	return ""
}

func signHelp(r *references.Reference, meant model.ID) string {
	switch {
	case meant.Name != r.Target.Name:
		return "correct the name"
	case meant.Kind != r.Target.Kind && r.Role == references.Dependency:
		return fmt.Sprintf("a %s can depend only on another %s: name one of those", r.From.Kind, r.From.Kind)
	case meant.Kind != r.Target.Kind:
		return fmt.Sprintf("refer to it as a %s", meant.Kind)
	case r.NamespaceAt.Object != nil:
		return fmt.Sprintf("set namespace: %s beside the name", meant.Namespace)
	}
	return fmt.Sprintf("the name is looked up in namespace %s only: deliver the %s there", r.Target.Namespace, meant.Kind)
}

func listingHelp(omission *model.Omission) string {
	return fmt.Sprintf("add %s to the resources of %s", omission.Entry, omission.Kustomization)
}

// redirect returns the edits that make every use name another object, or nil if
// some use has no field for what differs.
func redirect(uses []*references.Reference, to model.ID) []model.Edit {
	var edits []model.Edit
	for _, r := range uses {
		fields := []struct {
			at        model.Ref
			now, want string
		}{
			{r.At, r.Target.Name, to.Name},
			{r.KindAt, r.Target.Kind, to.Kind},
			{r.NamespaceAt, r.Target.Namespace, to.Namespace},
		}
		for _, field := range fields {
			if field.want == field.now || field.want == "" {
				continue
			}
			if field.at.Object == nil {
				return nil
			}
			edits = append(edits, model.Edit{Op: model.Set, At: field.at, Value: model.Value{Text: field.want}})
		}
	}
	return edits
}

// distinguish names an object by no more than tells it from another.
func distinguish(id, other model.ID) string {
	switch {
	case id.Kind != other.Kind:
		return id.String()
	case id.Namespace != other.Namespace:
		return qualifiedName(id)
	}
	return id.Name
}

func qualifiedName(id model.ID) string { return path.Join(id.Namespace, id.Name) }

// joinNames lists names in full, so that a reader can search a report for one.
func joinNames(names []string) string { return strings.Join(names, ", ") }
