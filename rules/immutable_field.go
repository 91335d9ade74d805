package rules

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apply"
	"github.com/synclint/synclint/internal/cluster/change"
	"github.com/synclint/synclint/internal/model"
)

//go:embed immutable-field.md
var immutableFieldDoc string

var immutableField = &analyzer.Rule{
	Name: "immutable-field",
	Doc:  immutableFieldDoc,
	Run:  checkImmutableField,
}

func checkImmutableField(p *analyzer.Pass) {
	if p.Base == nil {
		return
	}
	diff := change.NewDiff(p.Base, p.Cluster)
	for _, u := range diff.Updates() {
		for _, refused := range apiserver.JudgeUpdate(p.Base, p.Cluster, u) {
			switch {
			case refused.Escape != apply.NoEscape:
			case refused.Undecided():
				listUndecidedChange(p, u.After, refused)
			default:
				p.Report(refusedChangeFinding(diff, u, refused))
			}
		}
	}
}

func refusedChangeFinding(diff *change.Diff, u change.Update, refused apiserver.RefusedChange) analyzer.Finding {
	o := u.After
	f := analyzer.Finding{
		Severity: model.Error,
		Doubts:   refused.Doubts,
		Subject:  o.ID,
		Key:      refused.Field.String(),
		Message:  fmt.Sprintf("The update of %s will be refused: %s", o.ID, describeRefusedChange(o, refused)),
		At:       o.At(refused.Path...),
		Help:     refusedChangeHelp(o, refused),
		Via:      o.Delivery,
	}
	if deletion := diff.Deletion(u.Before); deletion != nil {
		f.Doubts = append(f.Doubts, model.Unless("%s deletes it first", u.Before.Delivery))
	}
	if former := diff.UnchangedCopy(u); former != nil {
		f.Doubts = append(f.Doubts, model.Unless("the cluster holds this copy already, which %s applied beside the other", former.Delivery))
	}
	if refused.ClassObject != nil {
		f.Related = relatedAt(refused.ClassObject.At("metadata", "name"), "its class, which lacks allowVolumeExpansion: true")
		f.With = []*model.Delivery{refused.ClassObject.Delivery}
	}
	if old, now, ok := causingUpgrade(u, f.At.Locate()); ok {
		f.At = now.VersionAt
		f.Message += fmt.Sprintf(", as chart %s goes from %s to %s", now.Name, old.Version, now.Version)
		f.Label = "this version changes " + fault.Spell(refused.Field)
	}
	return f
}

func describeRefusedChange(o *model.Object, refused apiserver.RefusedChange) string {
	text := strings.TrimSpace(fault.Spell(refused.Field) + " " + refused.Detail)
	if len(refused.Field) == 0 {
		text = "it " + text
	}
	if refused.Depends == fault.OnExpansion {
		return text + ", because class " + refused.Class + " does not allow expansion"
	}
	subject := "it"
	if len(refused.Path) > len(refused.Field) {
		subject = fault.Spell(refused.Path[len(refused.Field):])
	}
	if strings.HasPrefix(subject, "[") {
		subject = fault.Spell(refused.Path[max(len(refused.Field)-1, 0):])
	}
	isShort := func(value string) bool { return value != "" && len(value) <= longestShownValue }
	showable := !holdsSecret(o, refused.Path) && isShort(refused.From) && isShort(refused.To)
	switch {
	case refused.Added:
		return fmt.Sprintf("%s (%s is added)", text, subject)
	case refused.Removed:
		return fmt.Sprintf("%s (%s is removed)", text, subject)
	case showable:
		return fmt.Sprintf("%s (%s goes from %s to %s)", text, subject, shownValue(refused.From), shownValue(refused.To))
	case subject != "it":
		return fmt.Sprintf("%s (%s differs)", text, subject)
	}
	return text
}

// causingUpgrade returns the only chart of a delivery whose version changes,
// unless the field is traced to a line that is a better place to edit: a
// manifest, patch or template of the repository, or one of the chart's values
// if those change too.
func causingUpgrade(u change.Update, site model.Site) (old, now model.Chart, ok bool) {
	formerCharts := u.Before.Delivery.Charts
	upgrades := 0
	for _, chart := range u.After.Delivery.Charts {
		i := slices.IndexFunc(formerCharts, func(c model.Chart) bool { return c.Name == chart.Name && c.Release == chart.Release })
		// A chart is listed before its dependencies, which its version decides.
		if i >= 0 && formerCharts[i].Version != chart.Version && (upgrades == 0 || chart.Release != now.Release) {
			old = formerCharts[i]
			now = chart
			upgrades++
		}
	}
	if upgrades != 1 || slices.Contains(strings.Split(site.File, "/"), "templates") {
		return old, now, false
	}
	if site.Field == nil {
		return old, now, true
	}
	return old, now, site.InValues && bytes.Equal(old.Values.JSON, now.Values.JSON)
}

func refusedChangeHelp(o *model.Object, refused apiserver.RefusedChange) string {
	d := o.Delivery
	switch {
	case refused.Depends == fault.OnExpansion:
		return "set allowVolumeExpansion: true on the class if its provisioner can grow volumes, or move the data to a new claim"
	case refused.Leftover:
		return "first write out the fields of rollingUpdate in a change of its own, then remove them when you change the type"
	case o.Kind == "PersistentVolumeClaim" || o.Kind == "PersistentVolume" || o.GroupKind == model.CRDKind:
		return "keep the old value, or move the data to a new object: deleting this one may lose it"
	case o.GroupKind == model.StatefulSetKind:
		return "keep the old value, or delete the StatefulSet with --cascade=orphan when the change is merged"
	case d.Flux != nil:
		return "keep the old value, rename the object, or annotate it with kustomize.toolkit.fluxcd.io/force: enabled to have it recreated"
	case d.App != nil:
		return "keep the old value, rename the object, or annotate it with argocd.argoproj.io/sync-options: Force=true,Replace=true to have it recreated"
	}
	return "keep the old value, rename the object, or delete it when the change is merged"
}

func listUndecidedChange(p *analyzer.Pass, o *model.Object, refused apiserver.RefusedChange) {
	field := fault.Spell(refused.Field)
	gap := model.Gap{Kind: model.Outside, Remedy: "list the StorageClass under existing in the configuration"}
	what := fmt.Sprintf("whether %s can grow", o.ID)
	switch {
	case refused.Unknown != "":
		gap = p.Cluster.Why(refused.Unknown)
		gap.Remedy = "give the field a value that the repository shows"
		what = fmt.Sprintf("whether the immutable %s of %s changes", field, o.ID)
	case refused.Depends == fault.OnDefaultClass:
		gap.Reason = "the claim took the cluster's default class, which is not known"
		what = fmt.Sprintf("whether the immutable %s of %s changes", field, o.ID)
	case refused.Class == "":
		gap.Reason = "it has the cluster's default class, which may not allow expansion"
	default:
		gap.Reason = fmt.Sprintf("StorageClass %s, which must allow expansion, is not in the repository", refused.Class)
	}
	gap.At = o.At(refused.Path...)
	p.CannotCheck(o.ID, what, gap)
}
