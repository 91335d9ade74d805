package worker

import (
	"bytes"
	"encoding/gob"

	"google.golang.org/protobuf/encoding/protowire"
)

// A file of the cache is a list of byte strings, some of which are such lists
// themselves. Reading one copies nothing. Package gob, which costs more to set up
// than most files take to read, serves only for the parts that results rarely have.

// pack joins byte strings, each preceded by its length.
func pack(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += protowire.SizeBytes(len(part))
	}
	packed := make([]byte, 0, size)
	for _, part := range parts {
		packed = protowire.AppendBytes(packed, part)
	}
	return packed
}

// unpack undoes pack. It returns nil for anything else.
func unpack(packed []byte) [][]byte {
	var parts [][]byte
	for len(packed) > 0 {
		part, size := protowire.ConsumeBytes(packed)
		if size < 0 {
			return nil
		}
		parts = append(parts, part[:len(part):len(part)])
		packed = packed[size:]
	}
	return parts
}

// A record is a variant as its file holds it.
type record struct {
	facts []fact
	// sealed is the result, encrypted by the key of its inputs.
	sealed []byte
}

// encode gives the sealed result, and then each fact as its check, its kind and its name.
func (r record) encode() []byte {
	parts := [][]byte{r.sealed}
	for _, f := range r.facts {
		part := append(f.check[:], byte(f.query.Op))
		parts = append(parts, append(part, f.query.Name...))
	}
	return pack(parts...)
}

func decodeRecord(data []byte) (record, bool) {
	parts := unpack(data)
	if len(parts) == 0 {
		return record{}, false
	}
	r := record{sealed: parts[0]}
	for _, part := range parts[1:] {
		if len(part) <= checkSize {
			return record{}, false
		}
		query := Query{Op: Op(part[checkSize]), Name: string(part[checkSize+1:])}
		r.facts = append(r.facts, fact{query: query, check: [checkSize]byte(part)})
	}
	return r, true
}

// encode gives all but the documents, and then the source and the data of each document.
func (r *Result) encode() []byte {
	var rest bytes.Buffer
	if r.Problem != nil || len(r.CRDFiles)+len(r.Caveats)+len(r.Derived) > 0 {
		_ = gob.NewEncoder(&rest).Encode(&Result{CRDFiles: r.CRDFiles, Problem: r.Problem, Caveats: r.Caveats, Derived: r.Derived}) // A worker has sent the same.
	}
	parts := [][]byte{rest.Bytes()}
	for _, doc := range r.Docs {
		parts = append(parts, []byte(doc.Source), doc.Data)
	}
	return pack(parts...)
}

// decodeResult returns nil for what is no result.
func decodeResult(data []byte) *Result {
	parts := unpack(data)
	if len(parts)%2 != 1 {
		return nil
	}
	r := &Result{}
	if rest := parts[0]; len(rest) > 0 && gob.NewDecoder(bytes.NewReader(rest)).Decode(r) != nil {
		return nil
	}
	for i := 1; i < len(parts); i += 2 {
		r.Docs = append(r.Docs, Doc{Source: string(parts[i]), Data: parts[i+1]})
	}
	return r
}
