package kustomize

import "github.com/synclint/synclint/internal/yamldoc"

// warnOfUTF16 finds the resources of which Kustomize drops all but the first
// document, without a word: it looks for separators before it decodes the text.
func (p *plan) warnOfUTF16() {
	mark := p.job.Mark()
	for _, n := range p.nodes {
		for _, f := range n.files {
			data, err := f.file.Read()
			if err != nil || !yamldoc.IsUTF16(data) {
				continue
			}
			if docs, _ := p.job.Files.Docs(f.file); len(docs) > 1 {
				p.job.Fail(docs[1], "save the file as UTF-8",
					"%s is in UTF-16, so Kustomize reads only its first document", f.name)
			}
		}
	}
	p.job.Doubt(mark, "the other documents are not meant to be applied")
}
