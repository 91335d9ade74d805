package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/analyzer/model"
)

var imageUnpinned = &analyzer.Rule{
	Name: "image-unpinned",
	Doc: `# image-unpinned

A container whose image has no tag, or the tag latest.

Each restart may then run other code than was reviewed. Name a version or a digest.
`,
	Run: checkImages,
}

func checkImages(p *analyzer.Pass) {
	for _, pod := range p.Cluster.Pods {
		if pod.Spec == nil {
			continue // An operator writes the spec.
		}
		for i, container := range pod.Spec.Containers {
			at := pod.Template.At("spec", "containers", model.Index(i), "image")
			switch {
			case model.IsUnknown(container.Image):
				gap := p.Cluster.Why(container.Image)
				gap.At = at
				p.CannotCheck(pod.ID(), "the image of "+pod.String(), gap)
			case !isPinned(container.Image):
				p.Report(analyzer.Finding{
					Severity: model.Error,
					Subject:  pod.ID(),
					Key:      container.Name,
					Message:  fmt.Sprintf("Container %s of %s runs %s, which is not pinned", container.Name, pod.Owner, container.Image),
					At:       at,
					Help:     "name a version or a digest",
					Via:      pod.Owner.Delivery,
				})
			}
		}
	}
}

func isPinned(image string) bool {
	_, tag, hasTag := strings.Cut(path.Base(image), ":")
	return hasTag && tag != "latest"
}
