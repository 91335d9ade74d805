package helm

import (
	"bytes"
	"errors"
	"slices"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
	"github.com/synclint/synclint/render/internal/job"
)

// A valuesFile is a decoded values file. Helm 3 reads its first document, and
// Helm 4 merges the later ones over that. Its maps must not be changed.
type valuesFile struct {
	first map[string]any
	later []valuesDocument
	// err is a fault in the first document, and laterFault one in another.
	err        error
	laterFault *yamldoc.Error
}

type valuesDocument struct {
	line   int
	values map[string]any
}

type valuesKey struct{ file *tree.File }

func readValues(env *job.Env, f *tree.File) valuesFile {
	return job.Memo(env, valuesKey{f}, func() valuesFile {
		data, err := f.Read()
		if err != nil {
			return valuesFile{err: err}
		}
		return parseValuesFile(data)
	})
}

func parseValuesFile(data []byte) valuesFile {
	var file valuesFile
	file.first, file.err = parseValues(data)
	if file.err != nil {
		return file
	}
	text, _ := yamldoc.Text(data) // It has been decoded.
	chunks := slices.DeleteFunc(yamldoc.Split(text), func(c yamldoc.Chunk) bool { return isBlank(c.Text) })
	if file.first != nil && len(chunks) > 0 {
		chunks = chunks[1:]
	}
	for _, chunk := range chunks {
		values, err := parseValues(chunk.Text)
		if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
			fault.Line += chunk.Line - 1
			file.laterFault = fault
			break
		}
		file.later = append(file.later, valuesDocument{chunk.Line, values})
	}
	return file
}

// parseValues decodes the first document of a values file.
func parseValues(data []byte) (map[string]any, error) {
	encoded, err := yamldoc.ToJSON(data)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if model.DecodeUntypedJSON(encoded, &values) != nil {
		return nil, &yamldoc.Error{Line: 1, Cause: "values must be a map"}
	}
	return values, nil
}

// defaults returns the chart's own values, with all their documents.
func (c *Chart) defaults(env *job.Env) *Values {
	own := &Values{}
	if f := c.files["values.yaml"]; f != nil {
		own.addFile(env, f) // Loading the chart has checked it.
	}
	return own
}

// checkForHelm4 finds the values files that Helm 3 reads and Helm 4 does not.
func (r Release) checkForHelm4(j *job.Job) {
	if r.isHelm3() {
		return
	}
	files := r.Values.files
	if own := r.Chart.files["values.yaml"]; own != nil && r.Defaults == nil {
		files = append([]*tree.File{own}, files...)
	}
	mark := j.Mark()
	for _, f := range files {
		data, _ := f.Read() // It has been read before.
		fault := readValues(j.Env, f).laterFault
		switch {
		case f.Source == "":
		case bytes.HasPrefix(data, []byte("\xff\xfe")):
			// Helm 4 cuts a file into lines first, which breaks little-endian UTF-16.
			j.Fail(j.Files.Line(f, 1), "save the file as UTF-8", "%s is in UTF-16, which Helm 4 cannot read", f.Source)
		case fault != nil:
			j.FileError(r.At, "values file", f.Source, f, fault)
		}
	}
	if !r.Helm.Stated {
		j.Doubt(mark, runs(helm3))
	}
}
