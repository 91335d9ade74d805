package rules

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cluster/podsecurity"
	"github.com/synclint/synclint/internal/model"
)

//go:embed pod-security.md
var podSecurityDoc string

var podSecurity = &analyzer.Rule{
	Name: "pod-security",
	Doc:  podSecurityDoc,
	Run:  checkPodSecurity,
}

func checkPodSecurity(p *analyzer.Pass) {
	for _, pod := range p.Cluster.Pods {
		switch d := podsecurity.Decide(p.Cluster, pod); d.Verdict {
		case model.Holds:
		case model.Unknown:
			if d.Gap.At == nil {
				d.Gap.At = pod.Template
			}
			p.CannotCheck(pod.ID(), pod.String()+" against Pod Security", d.Gap)
		case model.Fails:
			p.Report(analyzer.Finding{
				Severity: model.Error,
				Doubts:   d.Doubts,
				Subject:  pod.ID(),
				Key:      d.Level,
				At:       d.At,
				Message: fmt.Sprintf("%s will be refused by Pod Security level %s: %s",
					subjectPhrase(pod.Subject()), d.Level, strings.Join(d.Violations, "; ")),
				Related: relatedAt(d.LevelAt, "enforced on namespace "+pod.Namespace+" here"),
				Why:     "only pods are refused, so the sync of a workload succeeds and its pods never start",
				Help:    "change the pod spec as the message says, or give the namespace a level that allows it",
				Via:     pod.Owner.Delivery,
			})
		}
	}
}
