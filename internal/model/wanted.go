package model

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
)

// Most callers of Decode want a few fields of an object, and the decoder is slow
// to pass over the others, such as a CRD's schema. So they are cut out first.

// A wanted holds the keys that a struct declares, each with what is wanted of its
// value. A nil wanted stands for all of a value. It applies to each item of a list.
type wanted map[string]wanted

var wantedByType sync.Map

// onlyWanted returns JSON that decodes into v as data does. data must be valid.
func onlyWanted(data []byte, v any) []byte {
	const worthCutting = 256
	if len(data) < worthCutting || v == nil {
		return data
	}
	t := reflect.TypeOf(v)
	keys, known := wantedByType.Load(t)
	if !known {
		keys, _ = wantedByType.LoadOrStore(t, wantedOf(t, 0))
	}
	if keys.(wanted) == nil {
		return data
	}
	c := cutter{rest: data, out: make([]byte, 0, worthCutting)}
	if !c.value(keys.(wanted)) || len(c.rest) > 0 {
		return data
	}
	return c.out
}

func wantedOf(t reflect.Type, depth int) wanted {
	const maxDepth = 4 // Types may be recursive, and little is gained further down.
	for !decodesItself(t) && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || decodesItself(t) || depth > maxDepth {
		return nil
	}
	keys := wanted{}
	add := func(key string, beneath wanted) {
		if _, taken := keys[key]; taken {
			beneath = nil // The decoder knows which of the two fields wins.
		}
		keys[key] = beneath
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name != "":
			add(name, wantedOf(field.Type, depth+1))
		case !field.Anonymous:
			add(field.Name, wantedOf(field.Type, depth+1))
		default:
			embedded := wantedOf(field.Type, depth+1)
			if embedded == nil || field.Type.Kind() == reflect.Slice {
				return nil
			}
			for key, beneath := range embedded {
				add(key, beneath)
			}
		}
	}
	return keys
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// A cutter copies the wanted parts of compact JSON. Its methods consume one value,
// and return false if the text is not as they expect.
type cutter struct{ rest, out []byte }

func (c *cutter) value(keys wanted) bool {
	switch {
	case keys != nil && c.take('{'):
		return c.members(keys)
	case keys != nil && c.take('['):
		for !c.take(']') {
			if !c.value(keys) {
				return false
			}
			c.take(',')
		}
		return true
	}
	text := c.skip()
	c.out = append(c.out, text...)
	return len(text) > 0
}

func (c *cutter) members(keys wanted) bool {
	empty := true
	for !c.take('}') {
		n := stringLength(c.rest)
		if n == 0 || n == len(c.rest) || c.rest[n] != ':' || bytes.IndexByte(c.rest[:n], '\\') >= 0 {
			return false
		}
		key := c.rest[:n+1]
		c.rest = c.rest[n+1:]
		if beneath, isWanted := keys[string(key[1:n-1])]; isWanted {
			if !empty {
				c.out = append(c.out, ',')
			}
			empty = false
			c.out = append(c.out, key...)
			if !c.value(beneath) {
				return false
			}
		} else if len(c.skip()) == 0 {
			return false
		}
		c.rest = bytes.TrimPrefix(c.rest, []byte(","))
	}
	return true
}

// take copies the next byte, if it is b.
func (c *cutter) take(b byte) bool {
	if len(c.rest) == 0 || c.rest[0] != b {
		return false
	}
	c.out = append(c.out, b)
	c.rest = c.rest[1:]
	return true
}

// skip consumes a value within a map or list and returns it, or nil if it does not end.
func (c *cutter) skip() []byte {
	depth := 0
	for i := 0; i < len(c.rest); i++ {
		switch b := c.rest[i]; {
		case b == '"':
			n := stringLength(c.rest[i:])
			if n == 0 {
				return nil
			}
			i += n - 1
		case b == '{' || b == '[':
			depth++
		case depth == 0 && (b == ',' || b == '}' || b == ']'):
			text := c.rest[:i]
			c.rest = c.rest[i:]
			return text
		case b == '}' || b == ']':
			depth--
		}
	}
	return nil
}

// stringLength returns the length of the string at the start of text, with its
// quotes, or 0 if there is none.
func stringLength(text []byte) int {
	if len(text) == 0 || text[0] != '"' {
		return 0
	}
	for end := 1; ; {
		i := bytes.IndexByte(text[end:], '"')
		if i < 0 {
			return 0
		}
		end += i + 1
		backslashes := 0
		for text[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}
