package python

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	name tokenKind = iota
	number
	text   // a string, already unescaped
	opaque // a string whose value is not a plain text: bytes, or an f-string
	symbol
)

type token struct {
	kind  tokenKind
	value string
	// depth counts the brackets around the token. A bracket is outside itself.
	depth int
}

func (t token) is(sym string) bool { return t.kind == symbol && t.value == sym }

// A statement is one logical line, which brackets and strings may spread over
// several lines of text.
type statement struct {
	indented bool
	tokens   []token
}

// maxDepth is CPython's own limit (MAXLEVEL in Parser/lexer/state.h).
const maxDepth = 200

var (
	stringStart = regexp.MustCompile(`^(?i)(?:[ubf]|r[bf]?|[bf]r)?(?:'''|"""|'|")`)
	numberStart = regexp.MustCompile(`^(?:0[xXoObB][0-9a-fA-F_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?[jJ]?)`)
	nameStart   = regexp.MustCompile(`^[\pL_][\pL\pN\pM_]*`)
	// Only operators that could be mistaken for "=" or ":" need to be whole.
	symbolStart = regexp.MustCompile(`^(?:\.\.\.|[-+*/%&|^@<>=!:]=|[-+*/%&|^@<>=~:;,.])`)
)

type scanner struct {
	rest       string
	brackets   []byte // the closing brackets that are due
	current    statement
	statements []statement
}

// scan splits source into statements.
func scan(source string) ([]statement, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	s := scanner{rest: strings.ReplaceAll(source, "\r\n", "\n")}
	for s.rest != "" {
		if err := s.step(); err != nil {
			return nil, err
		}
	}
	if len(s.brackets) > 0 {
		return nil, SyntaxError("a bracket is never closed")
	}
	s.endStatement()
	return s.statements, nil
}

func (s *scanner) step() error {
	switch c := s.rest[0]; {
	case c == ' ' || c == '\t' || c == '\f':
		s.current.indented = s.current.indented || len(s.current.tokens) == 0
		s.rest = s.rest[1:]
	case c == '\n' || c == '\r':
		if len(s.brackets) == 0 {
			s.endStatement()
		}
		s.rest = s.rest[1:]
	case c == '#':
		line, _, _ := strings.Cut(s.rest, "\n")
		s.rest = s.rest[len(line):]
	case strings.HasPrefix(s.rest, "\\\n"):
		s.rest = s.rest[2:]
	case strings.IndexByte("()[]{}", c) >= 0:
		return s.bracket(c)
	default:
		return s.word()
	}
	return nil
}

func (s *scanner) endStatement() {
	if len(s.current.tokens) > 0 {
		s.statements = append(s.statements, s.current)
	}
	s.current = statement{}
}

func (s *scanner) emit(kind tokenKind, value string, width int) {
	s.current.tokens = append(s.current.tokens, token{kind, value, len(s.brackets)})
	s.rest = s.rest[width:]
}

func (s *scanner) bracket(c byte) error {
	open := len(s.brackets)
	if i := strings.IndexByte("([{", c); i >= 0 {
		if open == maxDepth {
			return SyntaxError("brackets are nested too deeply")
		}
		s.emit(symbol, string(c), 1)
		s.brackets = append(s.brackets, ")]}"[i])
		return nil
	}
	if open == 0 || s.brackets[open-1] != c {
		return SyntaxError("a closing bracket matches no opening one")
	}
	s.brackets = s.brackets[:open-1]
	s.emit(symbol, string(c), 1)
	return nil
}

func (s *scanner) word() error {
	if start := stringStart.FindString(s.rest); start != "" {
		return s.quoted(start)
	}
	if word := nameStart.FindString(s.rest); word != "" {
		s.emit(name, word, len(word))
	} else if word := numberStart.FindString(s.rest); word != "" {
		s.emit(number, word, len(word))
	} else if word := symbolStart.FindString(s.rest); word != "" {
		s.emit(symbol, word, len(word))
	} else {
		return SyntaxError("a character outside quotes has no meaning")
	}
	return nil
}

// quoted scans a string that begins with start, its prefix and opening quote.
func (s *scanner) quoted(start string) error {
	quote := strings.TrimLeftFunc(start, unicode.IsLetter)
	prefix := strings.ToLower(strings.TrimSuffix(start, quote))
	end := len(start)
	for ; end < len(s.rest) && !strings.HasPrefix(s.rest[end:], quote); end++ {
		if s.rest[end] == '\\' {
			end++
		} else if s.rest[end] == '\n' && len(quote) == 1 {
			return SyntaxError("a string is not closed on its line")
		}
	}
	if end >= len(s.rest) {
		return SyntaxError("a string is never closed")
	}
	body := s.rest[len(start):end]
	plain := !strings.ContainsAny(prefix, "bf")
	if plain && prefix != "r" {
		body, plain = unescape(body)
	}
	kind := opaque
	if plain {
		kind = text
	}
	s.emit(kind, body, end+len(quote))
	return nil
}

// unescape resolves backslashes. It gives up on named characters and on
// malformed numeric escapes.
func unescape(body string) (string, bool) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(body, `\`)
		out.WriteString(before)
		if !found {
			return out.String(), true
		}
		// The scanner lets no string end in a lone backslash.
		body = after[1:]
		switch c := after[0]; {
		case c == '\n':
		case c == '\'' || c == '"':
			out.WriteByte(c)
		case c >= '0' && c <= '7':
			head := after[:min(3, len(after))]
			digits := len(head) - len(strings.TrimLeft(head, "01234567"))
			code, _ := strconv.ParseInt(after[:digits], 8, 32) // At most three octal digits.
			out.WriteRune(rune(code))
			body = after[digits:]
		case strings.IndexByte(`\abfnrtvxuUN`, c) >= 0:
			r, _, tail, err := strconv.UnquoteChar(`\`+after[:min(9, len(after))], 0)
			if err != nil || !utf8.ValidRune(r) {
				return "", false
			}
			out.WriteRune(r)
			body = after[min(9, len(after))-len(tail):]
		default:
			out.WriteByte('\\')
			out.WriteByte(c)
		}
	}
}
