package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

func problemMessage(o *model.Object, problem apiserver.Problem, siblings []string) string {
	field := fault.Spell(problem.Path)
	if len(siblings) > 0 {
		field += " (nor " + display.And(siblings) + ")"
	}
	var message string
	switch {
	case problem.Outcome == fault.Dropped && problem.Path.HasPrefix("sops"):
		message = fmt.Sprintf("%s will be stored with its ciphertext: it has a key sops, and %s does not decrypt it", o.ID, o.Delivery)
	case problem.Outcome == fault.Dropped:
		message = fmt.Sprintf("%s has no field %s, so it will be dropped and have no effect", o.ID, field)
	case problem.Required && problem.Meant == nil:
		message = fmt.Sprintf("%s will be refused: it has no field %s, and lacks %s", o.ID, field, fault.Spell(problem.MeantPath()))
	case problem.Kind == fault.UnknownField:
		message = fmt.Sprintf("%s will be refused: it has no field %s", o.ID, field)
	case field == "":
		message = fmt.Sprintf("%s will be refused: it %s", o.ID, problem.Detail)
	case problem.Value == "" || problem.Kind == fault.UnknownResource:
		message = fmt.Sprintf("%s will be refused: %s %s", o.ID, field, problem.Detail)
	default:
		message = fmt.Sprintf("%s will be refused: %s (%s) %s", o.ID, field, shownValue(problem.Value), problem.Detail)
	}
	if problem.Kind == fault.Unserved && problem.Meant == nil && len(problem.Served) == 1 {
		message += "; use " + problem.Served[0]
	}
	if problem.Meant != nil && !needsOnlyOtherQuotes(problem) {
		message += fmt.Sprintf(" (did you mean %s?)", problem.Meant.Text)
	}
	return message
}

// longestShownValue bounds the values in messages. A value is shown whole or not
// at all, because a part of a Secret's value could not be masked.
const longestShownValue = 80

// shownValue gives the length of a long value, and quotes one whose ends would be unclear.
func shownValue(value string) string {
	if len(value) > longestShownValue {
		return display.Count(len(value), "character")
	}
	if strings.ContainsAny(value, " \t\n()") {
		return strconv.Quote(value)
	}
	return value
}

func needsOnlyOtherQuotes(problem apiserver.Problem) bool {
	return problem.Meant != nil && problem.Meant.Text == problem.Value
}

func problemPlace(o *model.Object, problem apiserver.Problem) model.Place {
	switch {
	case len(problem.Path) == 0:
		return o.At("metadata", "name")
	case problem.Value == "" || problem.Kind == fault.UnknownResource:
		return o.At(problem.Path...).Key()
	}
	return o.At(problem.Path...)
}

// problemReason explains a verdict that depends on the way of applying.
func problemReason(o *model.Object, verdict apiserver.Verdict, problem apiserver.Problem) string {
	switch {
	case problem.Required:
		return fault.Spell(problem.MeantPath()) + " is required"
	case problem.Outcome == fault.Dropped && verdict.Way.DropsUnknownFields:
		return "Flux removes the unknown fields of a built-in kind before it applies the object"
	case problem.Outcome == fault.Dropped:
		return "the API server stores only the fields that it knows"
	case problem.ClientSide != fault.Refused && verdict.Way.ServerSide == model.Holds:
		return fmt.Sprintf("%s applies server-side, which is stricter than kubectl's client-side apply", o.Delivery)
	}
	return ""
}

// problemRemedy returns the advice, and the edit if exactly one is right.
func problemRemedy(o *model.Object, problem apiserver.Problem) (string, []model.Edit) {
	at := o.At(problem.Path...)
	ofKey := problem.Kind == fault.UnknownField || problem.Kind == fault.UnknownResource
	switch {
	case problem.Meant != nil && ofKey:
		return "rename it to " + problem.Meant.Text, []model.Edit{{Op: model.Rename, At: at, Value: *problem.Meant}}
	case needsOnlyOtherQuotes(problem) && problem.Meant.Type == model.String:
		return quoteHelp(o.Delivery), []model.Edit{{Op: model.Quote, At: at}}
	case needsOnlyOtherQuotes(problem):
		return "remove the quotes", []model.Edit{{Op: model.Set, At: at, Value: *problem.Meant}}
	case problem.Meant != nil:
		return "write " + problem.Meant.Text, []model.Edit{{Op: model.Set, At: at, Value: *problem.Meant}}
	case problem.Required:
		return "move it under " + fault.Spell(problem.BelongsIn), nil
	case problem.BelongsIn != nil:
		return "move it under " + fault.Spell(problem.BelongsIn) + ", or remove it", nil
	case problem.Kind == fault.Unserved && len(problem.Served) > 0:
		return "move to " + display.Or(problem.Served) + ", whose fields may differ", nil
	}
	switch problem.Kind {
	case fault.UnknownField:
		if problem.Path.HasPrefix("sops") {
			return decryptionHelp(o.Delivery), nil
		}
		return "remove it, or correct its name or its indentation", nil
	case fault.Ciphertext:
		return decryptionHelp(o.Delivery), nil
	case fault.Null:
		return "give it a value, or remove the key", nil
	case fault.Repeated:
		return "keep one of the items", nil
	case fault.Missing:
		if problem.Value != "" {
			return "add a volume of that name, or correct the mount", nil
		}
		return "add what is missing", nil
	case fault.Unserved:
		return "correct apiVersion and kind, or remove the object", nil
	case fault.TooLarge:
		return "add the sync option ServerSideApply=true, to the Application or in the object's annotation argocd.argoproj.io/sync-options", nil
	}
	return "correct the field", nil
}

func decryptionHelp(d *model.Delivery) string {
	if d.Flux != nil {
		return "add spec.decryption with provider sops to " + d.String()
	}
	return "decrypt it with a plugin, as " + d.String() + " does not"
}
