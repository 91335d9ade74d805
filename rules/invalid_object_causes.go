package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/apiserver"
	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// This file makes one finding of the problems of an object that one slip causes.

// reportProblems makes one finding of the unknown fields of a mapping that has
// several with no near match: a whole block then stands in the wrong place.
func reportProblems(p *analyzer.Pass, o *model.Object, verdict apiserver.Verdict, problems []apiserver.Problem) {
	strays := map[string][]string{} // the unknown keys of each mapping
	for _, problem := range problems {
		if isStrayField(problem) {
			mapping, key := splitField(problem.Path)
			strays[mapping] = append(strays[mapping], key)
		}
	}
	const block = 3
	report := func(problem apiserver.Problem, siblings []string) {
		f := problemFinding(o, verdict, problem, siblings)
		f.Series = droppedSeries(o, problem, len(problems))
		p.Report(f)
	}
	lists, others := splitMisplacedItems(problems, strays)
	for _, items := range lists {
		p.Report(misplacedItemsFinding(o, verdict, items, strays[items[0].Path.String()]))
	}
	for _, problem := range others {
		if !isStrayField(problem) {
			report(problem, nil)
			continue
		}
		mapping, key := splitField(problem.Path)
		switch keys := strays[mapping]; {
		case len(keys) < block:
			report(problem, nil)
		case key == keys[0]:
			report(problem, keys[1:])
		}
	}
}

// splitMisplacedItems returns, list by list, the refusals of items that stand in the wrong
// list, such as entries of env under envFrom. others holds the remaining problems, except
// for the dropped fields of those items.
func splitMisplacedItems(problems []apiserver.Problem, strays map[string][]string) (lists [][]apiserver.Problem, others []apiserver.Problem) {
	byList := map[string][]apiserver.Problem{}
	isMisplaced := map[string]bool{} // by the path of an item
	for _, problem := range problems {
		if !isLackingItem(problem) || strays[problem.Path.String()] == nil {
			others = append(others, problem)
			continue
		}
		list, _ := splitField(problem.Path)
		byList[list] = append(byList[list], problem)
		isMisplaced[problem.Path.String()] = true
	}
	for _, list := range slices.Sorted(maps.Keys(byList)) {
		lists = append(lists, byList[list])
	}
	return lists, slices.DeleteFunc(others, func(problem apiserver.Problem) bool {
		if !isStrayField(problem) || problem.Outcome != fault.Dropped {
			return false
		}
		item, _ := splitField(problem.Path)
		return isMisplaced[item]
	})
}

// misplacedItemsFinding words the refusal of some items of one list. keys are the unknown ones of the first.
func misplacedItemsFinding(o *model.Object, verdict apiserver.Verdict, items []apiserver.Problem, keys []string) analyzer.Finding {
	f := problemFinding(o, verdict, items[0], nil)
	f.Help = fmt.Sprintf("an item of this list takes no %s: move it to the list that it belongs in, or correct it", display.Or(keys))
	for _, item := range items[1:] {
		f.Related = append(f.Related, analyzer.Related{At: o.At(item.Path...), Message: "likewise"})
	}
	return f
}

// overwrittenFinding words the loss of the manifest that stands before an object, in the same document.
func overwrittenFinding(o *model.Object) analyzer.Finding {
	lost := o.Overwrites
	return analyzer.Finding{
		Severity: model.Warning,
		Subject:  o.ID,
		Key:      "overwrites",
		Message:  fmt.Sprintf("%s %s will not be applied: %s follows it in the same document, and overwrites its keys", lost.Kind, lost.Name, o),
		At:       lost.NextAt,
		Why:      "of repeated keys, the last wins",
		Help:     "put a line with --- above this one",
		Via:      o.Delivery,
	}
}

// isLeftOver reports whether a problem is a dropped key that an overwritten manifest may have left.
func isLeftOver(problem apiserver.Problem) bool {
	return problem.Kind == fault.UnknownField && problem.Outcome == fault.Dropped && len(problem.Path) == 1
}

// isStrayField reports whether a field is unknown, and no slip for a known one.
func isStrayField(problem apiserver.Problem) bool {
	return problem.Kind == fault.UnknownField && problem.Meant == nil && !problem.Required
}

// isLackingItem reports whether an item of a list is refused as a whole, for want of a field.
func isLackingItem(problem apiserver.Problem) bool {
	isItem := len(problem.Path) > 0 && fault.IsIndex(problem.Path[len(problem.Path)-1])
	return isItem && problem.Kind == fault.Missing && problem.Outcome == fault.Refused
}

func splitField(path model.Path) (mapping, key string) {
	return path[:len(path)-1].String(), path[len(path)-1]
}
