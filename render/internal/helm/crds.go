package helm

import (
	"path"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
	"github.com/synclint/synclint/render/internal/worker"
)

// The files in a chart's crds directory are no templates, and are often most of
// its size. So a worker only names those that a release installs. The parent reads
// each once for all releases, and does so while the worker renders.

// nameCRDFiles lists the files of CRDs that the release installs.
func (a *attempt) nameCRDFiles() []worker.NamedFile {
	var named []worker.NamedFile
	for _, c := range withDependencies(a.chart) {
		reader := a.readerOf(c)
		for _, name := range reader.names("crds/**") {
			if holdsCRDs(name) {
				named = append(named, worker.NamedFile{Source: path.Join(c.ChartFullPath(), name), Chart: reader.chart, Name: name})
			}
		}
	}
	return named
}

// holdsCRDs follows CRDObjects in helm's pkg/chart.
func holdsCRDs(name string) bool {
	return strings.HasPrefix(name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// leavesCRDsToParent reports whether the worker is to name the CRDs' files.
func (rn *rendering) leavesCRDsToParent() bool {
	return rn.release.CRDs && rn.release.Route != Inflated && !rn.hasFaultyCRDs
}

// readCRDsAhead starts to read the CRDs of a chart that the release uses.
func (rn *rendering) readCRDsAhead(c *Chart) {
	if !rn.leavesCRDsToParent() || !slices.ContainsFunc(c.others, holdsCRDs) {
		return
	}
	env := rn.job.Env
	rn.reading.Go(func() {
		for _, name := range c.others {
			if holdsCRDs(name) {
				readCRDs(env, c.files[name])
			}
		}
	})
}

// A crdFile is the objects of one file, and the engine's name for it.
type crdFile struct {
	source string
	*worker.Result
}

// crdFilesOf reads the files that a result names. It returns false if one has a
// fault, which is for a worker to explain.
func (rn *rendering) crdFilesOf(result *worker.Result) ([]crdFile, bool) {
	defer rn.reading.Wait()
	if len(result.CRDFiles) == 0 {
		return nil, true
	}
	charts := map[string]*Chart{}
	rn.root.reference(charts)
	var files []crdFile
	for _, named := range result.CRDFiles {
		read := readCRDs(rn.job.Env, charts[named.Chart].files[named.Name])
		if read == nil {
			return nil, false
		}
		files = append(files, crdFile{named.Source, read})
	}
	return files, true
}

type crdsKey struct{ file *tree.File }

// readCRDs returns nil if the file has a fault.
func readCRDs(env *job.Env, f *tree.File) *worker.Result {
	return job.Memo(env, crdsKey{f}, func() *worker.Result {
		digest := f.Digest()
		docs, err := env.Pool.Remember("crds", digest[:], func() ([][]byte, error) { return decodeCRDs(f) })
		if err != nil {
			return nil
		}
		result := &worker.Result{}
		for _, data := range docs {
			result.Docs = append(result.Docs, worker.Doc{Data: data})
		}
		return result
	})
}

func decodeCRDs(f *tree.File) ([][]byte, error) {
	data, err := f.Read()
	if err != nil {
		return nil, err
	}
	var docs [][]byte
	for _, chunk := range yamldoc.Split(withoutBOM(data)) {
		if isBlank(chunk.Text) {
			continue
		}
		decoded := readAsKubectl(chunk.Text)
		if decoded.err != nil {
			return nil, decoded.err
		}
		docs = append(docs, decoded.docs...)
	}
	return docs, nil
}
