// Package yamldoc reads YAML as people save it, within limits, and finds the
// lines of its fields and of its faults.
package yamldoc

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Text returns data as UTF-8 without a byte-order mark.
func Text(data []byte) ([]byte, error) {
	if !IsUTF16(data) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	if err != nil {
		return nil, newError(1, "the file is not valid UTF-16")
	}
	return text, nil
}

// IsUTF16 reports whether data begins with a UTF-16 byte-order mark.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// Lines splits a file into lines without their ends. Line n is at index n-1.
func Lines(data []byte) []string {
	text, _ := Text(data) // An undecodable file has no lines to show.
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
	return lines
}

// A Chunk is the text between two document separators.
type Chunk struct {
	Line int // of its first line in the file
	Text []byte
}

// Split cuts text at its document separators, as Kubernetes' tools do before
// they parse it.
func Split(text []byte) []Chunk {
	var chunks []Chunk
	var start, offset, number int
	firstLine := 1
	for line := range bytes.Lines(text) {
		number++
		if isSeparator(line) {
			if offset > start {
				chunks = append(chunks, Chunk{firstLine, text[start:offset]})
			}
			start = offset + len(line)
			firstLine = number + 1
		}
		offset += len(line)
	}
	if offset > start {
		chunks = append(chunks, Chunk{firstLine, text[start:]})
	}
	return chunks
}

func isSeparator(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	if !ok {
		return false
	}
	rest = bytes.TrimSpace(rest)
	return len(rest) == 0 || rest[0] == '#'
}
