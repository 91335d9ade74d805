package testrepo

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// A Form is a way in which editors save a text, leaving its lines and columns
// as they are.
type Form struct {
	Name string
	Save func(text string) string
}

const byteOrderMark = "\ufeff"

// Forms lists those that occur in practice.
func Forms() []Form {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	return []Form{
		{"crlf", crlf},
		{"mixed-line-ends", func(text string) string { return strings.Replace(text, "\n", "\r\n", 2) }},
		{"no-final-newline", func(text string) string { return strings.TrimSuffix(text, "\n") }},
		{"trailing-spaces", func(text string) string { return strings.ReplaceAll(text, "\n", "  \n") }},
		{"bom", func(text string) string { return byteOrderMark + crlf(text) }},
		{"utf-16le", func(text string) string { return encode(binary.LittleEndian, crlf(text)) }},
		{"utf-16be", func(text string) string { return encode(binary.BigEndian, text) }},
	}
}

func encode(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}
