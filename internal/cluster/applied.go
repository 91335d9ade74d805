package cluster

import "github.com/synclint/synclint/internal/model"

// A Document is an object of any kind, or a map within one, decoded from JSON.
type Document = map[string]any

// Applied returns an object as its controller sends it, with the namespace, the
// labels and the annotations that the controller adds. Secret values are not masked.
func Applied(o *model.Object) Document {
	doc := Document{}
	_ = o.Decode(&doc) // A rendered object is always a JSON object.
	metadata, ok := doc["metadata"].(Document)
	if !ok {
		return doc
	}
	delete(metadata, "namespace")
	if o.Namespace != "" {
		metadata["namespace"] = o.Namespace
	}
	for _, section := range model.Sections {
		values := o.Section(section)
		if _, malformed := values[model.NotAMap]; malformed {
			continue
		}
		written, _ := metadata[string(section)].(Document)
		entries := Document{}
		for key, value := range values {
			entries[key] = value.Text
			if value.Type != model.String && written != nil {
				entries[key] = written[key]
			}
		}
		delete(metadata, string(section))
		if len(entries) > 0 {
			metadata[string(section)] = entries
		}
	}
	return doc
}
