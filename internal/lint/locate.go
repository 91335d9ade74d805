package lint

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/model"
)

// An instance is a finding about one object in one cluster, traced to its line.
type instance struct {
	analyzer.Finding
	site        model.Site
	fingerprint string
	// formerly is the base's version of Via, if it has one.
	formerly *model.Delivery
	// isNewlyJoined is true if a guess puts Via's root in this cluster, and did not in the base.
	isNewlyJoined bool
}

func (r *revision) place(f analyzer.Finding) instance {
	in := instance{Finding: f, site: siteOf(f.At)}
	// What has no line of its own is blamed on what delivers it.
	for d := f.Via; in.site.File == "" && d != nil; d = d.Parent {
		if d.Spec != nil {
			in.site = model.Site{Position: d.Spec.At("metadata", "name").Locate().Position}
		} else if len(d.Inputs) > 0 {
			in.site.File = d.Inputs[0]
			in.site.Line = 1
		}
	}
	for _, related := range f.Related {
		if in.site.File == "" {
			in.site = model.Site{Position: siteOf(related.At).Position}
		}
	}
	in.fingerprint = fingerprint(f.Rule, f.Subject.Group, f.Subject.Kind, r.rendered.Show(f.Subject.Namespace+"/"+f.Subject.Name), r.rendered.Show(f.Key))
	return in
}

func siteOf(p model.Place) model.Site {
	if p == nil {
		return model.Site{}
	}
	return p.Locate()
}

func fingerprint(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}
