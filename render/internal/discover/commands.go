package discover

import (
	"bytes"
	"iter"
)

// Commands yields the lines of a script or a README, with each continued line
// joined to the next, and the number of each one's last line. A command is valid
// only until the next is yielded.
func Commands(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var command []byte
		number := 0
		for line := range bytes.Lines(text) {
			number++
			part, continues := bytes.CutSuffix(bytes.TrimSpace(line), []byte(`\`))
			command = append(command, ' ')
			command = append(command, part...)
			if continues {
				continue
			}
			if !yield(number, command) {
				return
			}
			command = command[:0]
		}
	}
}
