package action

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
)

// A marker is the hidden first line of all that the Action posts, and its only
// memory between runs:
//
//	<!-- synclint:v1 KIND scope=HASH digest=HASH ids=HASH,HASH -->
//
// It is a stored format, described in docs/action.md. Comments written by one
// release are read by the next.
type marker struct {
	kind markerKind
	// scope keeps the shards of one pull request apart.
	scope string
	// digest changes when the text needs to be written again.
	digest string
	// ids are the hashed fingerprints of a finding.
	ids []string
}

type markerKind string

const (
	openMarker    markerKind = "finding"
	mendedMarker  markerKind = "fixed"
	reviewMarker  markerKind = "review"
	summaryMarker markerKind = "summary"
)

// markerRoom is more than the marker of a summary takes.
const markerRoom = 200

// A marker counts only at the very start: further down, it could be text that
// was quoted from the repository.
var markerPattern = regexp.MustCompile(`\A<!-- synclint:v1 ([a-z]+) scope=([0-9a-f]+) digest=([0-9a-f]+)(?: ids=([0-9a-f,]+))? -->`)

// parseMarker splits a comment into its marker and its text. The marker is
// zero if there is none.
func parseMarker(body string) (marker, string) {
	match := markerPattern.FindStringSubmatch(body)
	if match == nil {
		return marker{}, body
	}
	ids := strings.FieldsFunc(match[4], func(r rune) bool { return r == ',' })
	return marker{kind: markerKind(match[1]), scope: match[2], digest: match[3], ids: ids}, strings.TrimSpace(body[len(match[0]):])
}

// on returns the comment that has this marker and text.
func (m marker) on(text string) string {
	ids := ""
	if len(m.ids) > 0 {
		ids = " ids=" + strings.Join(m.ids, ",")
	}
	return fmt.Sprintf("<!-- synclint:v1 %s scope=%s digest=%s%s -->\n\n%s", m.kind, m.scope, m.digest, ids, text)
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
