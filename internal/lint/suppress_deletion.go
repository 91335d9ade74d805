package lint

import (
	"slices"
	"strings"
	"unicode"

	"github.com/synclint/synclint/internal/model"
)

// deletionRules are the rules whose findings a comment in any file can acknowledge.
var deletionRules = []string{"resource-deleted", "namespace-deleted"}

func (s *suppression) mayAcknowledge() bool {
	return s.reason != "" && slices.Contains(deletionRules, s.rule)
}

// names reports whether the comment's reason has a name as a whole word, so that
// "data" is not acknowledged by "metadata" or "data-old".
func (s *suppression) names(name string) bool {
	isBetweenNames := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-._", r)
	}
	words := func(text string) string {
		fields := strings.FieldsFunc(strings.ToLower(text), isBetweenNames)
		for i, field := range fields {
			fields[i] = strings.Trim(field, ".") // It may end a sentence.
		}
		return " " + strings.Join(fields, " ") + " "
	}
	return strings.Contains(words(s.reason), words(name))
}

// acknowledge drops the findings about deletions that a comment names. Only the
// comments that the change adds count: an old one must not excuse the deletion
// of a later object with the same name.
func (s *session) acknowledge(head *judgement, base judgement) {
	added := s.addedSuppressions(head.suppressions, base.suppressions)
	head.instances = slices.DeleteFunc(head.instances, func(f instance) bool {
		if !f.Acknowledgeable {
			return false
		}
		for _, comment := range added {
			namesIt := func(id model.ID) bool { return comment.names(s.head.rendered.Show(id.Name)) }
			if comment.rule != f.Rule || !slices.ContainsFunc(deletedObjects(f), namesIt) {
				continue
			}
			subject := s.head.rendered.Show(f.Subject.String())
			if !slices.Contains(comment.acknowledged, subject) {
				comment.acknowledged = append(comment.acknowledged, subject)
			}
			return true
		}
		return false
	})
}

// deletedObjects lists a finding's subject, and the other definitions that it
// covers if it is about those of one delivery.
func deletedObjects(f instance) []model.ID {
	ids := []model.ID{f.Subject}
	for _, cause := range f.Causes {
		if f.Subject.GroupKind == model.CRDKind && cause.Object.GroupKind == model.CRDKind {
			ids = append(ids, cause.Object)
		}
	}
	return ids
}

// addedSuppressions lists the comments that the head has and the base lacks. Of
// several that are alike, those in changed files are taken for the new ones.
func (s *session) addedSuppressions(head, base []*suppression) []*suppression {
	had := map[string]int{}
	for _, old := range base {
		had[old.identity()]++
	}
	var inUnchanged, inChanged []*suppression
	for _, comment := range head {
		if _, changed := slices.BinarySearch(s.changed, comment.at.File); changed {
			inChanged = append(inChanged, comment)
		} else {
			inUnchanged = append(inUnchanged, comment)
		}
	}
	var added []*suppression
	for _, comment := range slices.Concat(inUnchanged, inChanged) {
		had[comment.identity()]--
		if had[comment.identity()] < 0 {
			added = append(added, comment)
		}
	}
	return added
}
