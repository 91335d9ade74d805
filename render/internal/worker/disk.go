package worker

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// A disk keeps results between runs, one file for each task. It is only a
// cache: what cannot be read is rendered again, and what cannot be written is
// not kept. A nil *disk keeps nothing.
type disk struct {
	dir   string
	build string // results of another build of this program may differ
}

const (
	maxVariants = 4
	maxAge      = 14 * 24 * time.Hour
)

func openDisk(dir string) *disk {
	self, err := os.Executable()
	if dir == "" || err != nil {
		return nil
	}
	info, err := os.Stat(self)
	if err != nil {
		return nil
	}
	return &disk{dir, fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
}

func (d *disk) path(k key) string {
	sum := sha256.Sum256(append(k[:], d.build...))
	return filepath.Join(d.dir, hex.EncodeToString(sum[:20]))
}

// A record is a variant in a file's first line. The documents follow that line
// as they are, and a checksum follows them.
type record struct {
	Queries []Query
	Digests []byte
	Sources []string
	Sizes   []int
	Caveats []Caveat
}

func (d *disk) load(k key) []variant {
	if d == nil {
		return nil
	}
	data, err := os.ReadFile(d.path(k))
	end := len(data) - sha256.Size
	if err != nil || end < 0 || sha256.Sum256(data[:end]) != key(data[end:]) {
		return nil
	}
	head, body, _ := bytes.Cut(data[:end], []byte("\n"))
	var records []record
	if json.Unmarshal(head, &records) != nil {
		return nil
	}
	var variants []variant
	for _, r := range records {
		v := variant{Result: &Result{Caveats: r.Caveats}}
		if len(r.Digests) != len(r.Queries)*sha256.Size || len(r.Sources) != len(r.Sizes) {
			return nil
		}
		for i, q := range r.Queries {
			v.Facts = append(v.Facts, fact{q, key(r.Digests[i*sha256.Size:])})
		}
		for i, size := range r.Sizes {
			if size < 0 || size > len(body) {
				return nil
			}
			v.Result.Docs = append(v.Result.Docs, Doc{r.Sources[i], body[:size:size]})
			body = body[size:]
		}
		variants = append(variants, v)
	}
	return variants
}

func (d *disk) store(k key, variants []variant) {
	if d == nil {
		return
	}
	variants = slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return v.transient })
	var records []record
	var body []byte
	for _, v := range variants[max(0, len(variants)-maxVariants):] {
		r := record{Caveats: v.Result.Caveats}
		for _, f := range v.Facts {
			r.Queries, r.Digests = append(r.Queries, f.Query), append(r.Digests, f.Digest[:]...)
		}
		for _, doc := range v.Result.Docs {
			r.Sources, r.Sizes = append(r.Sources, doc.Source), append(r.Sizes, len(doc.Data))
			body = append(body, doc.Data...)
		}
		records = append(records, r)
	}
	head, err := json.Marshal(records)
	if err != nil {
		return
	}
	data := slices.Concat(head, []byte("\n"), body)
	sum := sha256.Sum256(data)
	d.write(d.path(k), append(data, sum[:]...))
}

// write replaces a file atomically, so that runs can share the cache. Unlike
// package atomicfile it does not wait for the disk: the checksum covers a crash.
func (d *disk) write(path string, data []byte) {
	temp, err := os.CreateTemp(d.dir, "partial-")
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(d.dir, 0o700) == nil {
		temp, err = os.CreateTemp(d.dir, "partial-")
	}
	if err != nil {
		return
	}
	_, err = temp.Write(data)
	if errors.Join(err, temp.Close()) != nil || os.Rename(temp.Name(), path) != nil {
		_ = os.Remove(temp.Name())
	}
}

// trim removes old entries, at most once a day.
func (d *disk) trim() {
	if d == nil {
		return
	}
	stamp := filepath.Join(d.dir, "trimmed")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	entries, _ := os.ReadDir(d.dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(d.dir, e.Name()))
		}
	}
	if len(entries) > 0 {
		d.write(stamp, nil)
	}
}

// secretKind matches a Secret in JSON or YAML, also within a string. A
// reference to one has a name beside it where a Secret has its metadata, and is
// told apart only in the sorted JSON that renderers return.
var secretKind = regexp.MustCompile(`^kind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b(","name")?`)

// storable reports whether a result can go to disk. An error may quote
// anything, so only output without a Secret can.
func storable(r *Result) bool {
	for _, doc := range r.Docs {
		for rest := doc.Data; ; rest = rest[1:] {
			i := bytes.Index(rest, []byte("kind"))
			if i < 0 {
				break
			}
			rest = rest[i:]
			if m := secretKind.FindSubmatch(rest[:min(len(rest), 200)]); m != nil && m[1] == nil {
				return false
			}
		}
	}
	return r.Problem == nil
}
