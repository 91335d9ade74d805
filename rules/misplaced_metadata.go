package rules

import (
	_ "embed"
	"fmt"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/cluster/readers"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

//go:embed misplaced-metadata.md
var misplacedMetadataDoc string

var misplacedMetadata = &analyzer.Rule{
	Name: "misplaced-metadata",
	Doc:  misplacedMetadataDoc,
	Run:  checkMisplacedMetadata,
}

func checkMisplacedMetadata(p *analyzer.Pass) {
	strays := readers.Strays(p.Cluster)
	for len(strays) > 0 {
		// One reader's keys in one wrong place are one mistake.
		n := 1
		first := strays[0]
		for first.Moves && n < len(strays) && strays[n].Subject.Metadata == first.Subject.Metadata && strays[n].Why == first.Why {
			n++
		}
		p.Report(strayFinding(p.Cluster, strays[:n]))
		strays = strays[n:]
	}
}

func strayFinding(c *cluster.Cluster, group []readers.Stray) analyzer.Finding {
	first := group[0]
	impact := model.Warning
	why := ""
	if readers.LeftOut(c, first.Reader) {
		impact = model.Note
		why = "nothing in the repository installs " + first.Reader + ", so the key may do nothing wherever it stands"
	}
	f := keyFinding(first.Subject, first.Key, impact)
	f.Why = why
	f.Help = first.Help
	what := keyAndValue(c, first.Key, first.Text)
	if first.Moves {
		what = first.Key.String()
		if at, ok := first.At.(model.Ref); ok {
			f.At = at.Key()
		}
	}
	if len(group) > 1 {
		what += ", like " + display.Count(len(group)-1, "other") + " beside it,"
	}
	f.Message = fmt.Sprintf("The %s does nothing on %s: %s", what, first.Subject, first.Why)

	if len(first.Homes) > 0 {
		f.Causes = nil
	}
	for _, s := range group {
		for _, home := range s.Homes {
			f.Causes = append(f.Causes, analyzer.Cause{Object: home.ID(), Key: s.Right})
		}
		f.Fix = append(f.Fix, strayEdits(s)...)
	}
	return f
}

// strayEdits mends a key only within one manifest, where its meaning is plain.
func strayEdits(s readers.Stray) []model.Edit {
	switch {
	case s.Instead != "":
		return setKeyEdit(s.Subject, s.Key, s.Instead)
	case s.Moves && len(s.Homes) == 1 && s.Homes[0].AddAt.Object == s.Subject.AddAt.Object:
		return moveKeyEdits(s.At, s.Homes[0], s.Right, s.Text)
	}
	return nil
}
