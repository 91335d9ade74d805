// Generate writes the table of Flux's and Argo CD's fields from their
// CustomResourceDefinitions. Each argument is a release and a directory of that
// release's manifests, as in flux@2.9=DIR. Give the releases of a product in
// ascending order: the last one that serves a version supplies its fields.
//
//	go run ./internal/cluster/apiserver/custom/generate flux@2.8=a flux@2.9=b > internal/cluster/apiserver/custom/table.jsonl
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// An entry is what the first line of the table says of one kind in one version.
type entry struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Product    string `json:"product"`
	Since      string `json:"since,omitempty"`
	Last       string `json:"last"`
	Line       int    `json:"line"`

	schema *apiextensionsv1.JSONSchemaProps
}

func main() {
	entries := map[string]*entry{}
	seenProducts := map[string]bool{}
	for _, argument := range os.Args[1:] {
		label, dir, _ := strings.Cut(argument, "=")
		product, release, _ := strings.Cut(label, "@")
		definitions, err := readDefinitions(dir)
		if err != nil {
			log.Fatal(err)
		}
		since := ""
		if seenProducts[product] {
			since = release
		}
		seenProducts[product] = true
		for _, d := range definitions {
			for _, v := range d.Spec.Versions {
				if !v.Served {
					continue
				}
				apiVersion := d.Spec.Group + "/" + v.Name
				key := apiVersion + " " + d.Spec.Names.Kind
				if entries[key] == nil {
					entries[key] = &entry{APIVersion: apiVersion, Kind: d.Spec.Names.Kind, Product: product, Since: since}
				}
				entries[key].Last = release
				entries[key].schema = v.Schema.OpenAPIV3Schema
			}
		}
	}

	t := table{numbers: map[string]int{}}
	var index []*entry
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		e := entries[key]
		e.schema.Properties["status"] = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		e.Line = t.add(*e.schema)
		index = append(index, e)
	}
	fmt.Println(encode(index))
	fmt.Println(strings.Join(t.lines, "\n"))
}

func readDefinitions(dir string) ([]apiextensionsv1.CustomResourceDefinition, error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil {
		return nil, err
	}
	var definitions []apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(text)))
		for {
			var d apiextensionsv1.CustomResourceDefinition
			err := decoder.Decode(&d)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", name, err)
			}
			if d.Kind == "CustomResourceDefinition" {
				definitions = append(definitions, d)
			}
		}
	}
	return definitions, nil
}

// A table holds each distinct mapping once, on a line of its own.
type table struct {
	lines   []string
	numbers map[string]int
}

// add returns the number of the line that describes a mapping. The index is line 0.
func (t *table) add(s apiextensionsv1.JSONSchemaProps) int {
	line := encode(t.shorten(s))
	if t.numbers[line] == 0 {
		t.lines = append(t.lines, line)
		t.numbers[line] = len(t.lines)
	}
	return t.numbers[line]
}

// shorten drops descriptions, and replaces nested mappings by references.
func (t *table) shorten(s apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	s.Description = ""
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		s.Properties[name] = t.nested(s.Properties[name])
	}
	if s.Items != nil {
		s.Items.Schema = new(t.nested(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties.Schema = new(t.nested(*s.AdditionalProperties.Schema))
	}
	return s
}

func (t *table) nested(s apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	if len(s.Properties) == 0 {
		return t.shorten(s)
	}
	return apiextensionsv1.JSONSchemaProps{Ref: new(strconv.Itoa(t.add(s)))}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}
