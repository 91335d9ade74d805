package worker

// Remember keeps on disk the documents of a render that runs in this process.
// inputs must be a digest of all that render reads. The documents are kept as if
// they held a Secret, and an error is not kept.
func (p *Pool) Remember(kind string, inputs []byte, render func() ([][]byte, error)) ([][]byte, error) {
	k := derive([]byte(kind), inputs)
	e := &entry{task: k}
	e.loaded[public] = true
	if result := e.find(p.disk, nil); result != nil {
		p.reused.Add(1)
		docs := make([][]byte, len(result.Docs))
		for i, doc := range result.Docs {
			docs[i] = doc.Data
		}
		return docs, nil
	}

	docs, err := render()
	if err != nil {
		return nil, err
	}
	p.ran.Add(1)
	if p.disk != nil {
		v := &variant{inputs: k, privacy: private, result: &Result{}}
		for _, data := range docs {
			v.result.Docs = append(v.result.Docs, Doc{Data: data})
		}
		p.disk.store(k, private, []*variant{v})
	}
	return docs, nil
}

// Recall returns what an earlier run of this build has kept under a name, or nil.
// The second result is false if nothing can be kept.
func (p *Pool) Recall(name string) ([]byte, bool) {
	k, kept := p.disk.fileKey(derive([]byte(name)), private)
	if !kept {
		return nil, false
	}
	return p.disk.read(k), true
}

// Keep stores data that is derived from this run's results, as if it held a Secret.
// It stores nothing if one of those results must not reach the disk.
func (p *Pool) Keep(name string, data []byte) {
	k, kept := p.disk.fileKey(derive([]byte(name)), private)
	if kept && !p.hadSensitive.Load() {
		p.disk.write(k, data)
	}
}
