package worker

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// A disk keeps results between runs. It is only a cache: what cannot be read is
// rendered again, and what cannot be written is not kept. A nil *disk keeps nothing.
//
// A task has at most two files, one for its public results and one for its
// private ones. A file is named and encrypted by a key made from the task, and
// each result in it is encrypted again by a key made from all that the task
// read. So only someone who has the inputs can read the output. The key of a
// private file also includes the repository's key, without which a guess at a
// short password could be tested against the file.
type disk struct {
	dir string
	// build identifies this program, since another build may give other results.
	build []byte
	// repositoryKey returns nil if there is none.
	repositoryKey func() []byte
}

const (
	maxVariants = 4
	maxAge      = 14 * day
	day         = 24 * time.Hour
)

func openDisk(dir string) *disk {
	if dir == "" {
		return nil
	}
	build, err := ownBuildID()
	if err != nil {
		return nil
	}
	return &disk{dir: dir, build: build, repositoryKey: func() []byte { return nil }}
}

// exists reports whether an earlier run has written to the cache.
func (d *disk) exists() bool {
	if d == nil {
		return false
	}
	_, err := os.Stat(d.dir)
	return err == nil
}

// fileKey returns the key of a task's file for results of one privacy. The
// second result is false if no such results are kept.
func (d *disk) fileKey(task key, p privacy) (key, bool) {
	if d == nil || p == memoryOnly {
		return key{}, false
	}
	if p == public {
		return derive(task[:], d.build), true
	}
	secret := d.repositoryKey()
	return derive(task[:], d.build, secret), secret != nil
}

// load returns a task's variants of one privacy. Their results are still encrypted.
func (d *disk) load(task key, p privacy) []*variant {
	k, kept := d.fileKey(task, p)
	if !kept {
		return nil
	}
	var variants []*variant
	for _, data := range unpack(d.read(k)) {
		if r, ok := decodeRecord(data); ok {
			variants = append(variants, &variant{record: r, privacy: p})
		}
	}
	return variants
}

// store writes the newest of a task's variants of one privacy.
func (d *disk) store(task key, p privacy, variants []*variant) {
	k, kept := d.fileKey(task, p)
	if !kept {
		return
	}
	var records [][]byte
	for _, v := range variants {
		if v.privacy != p {
			continue
		}
		if v.sealed == nil {
			v.sealed = seal(v.inputs, v.result.encode())
		}
		records = append(records, v.encode())
	}
	newest := records[max(0, len(records)-maxVariants):]
	d.write(k, pack(newest...))
}

func (d *disk) path(k key) string {
	name := derive(k[:], []byte("name"))
	return filepath.Join(d.dir, hex.EncodeToString(name[:20]))
}

// read returns what write stored under a key, or nil if that is absent or damaged.
func (d *disk) read(k key) []byte {
	path := d.path(k)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	// A file that is in use must not be trimmed.
	if olderThan(path, day) {
		now := time.Now()
		_ = os.Chtimes(path, now, now)
	}
	return unseal(data[:0], k, data)
}

func (d *disk) write(k key, data []byte) { d.replace(d.path(k), seal(k, data)) }

// replace writes a file atomically, so that runs can share the cache. Unlike
// package atomicfile it does not wait for the disk: decryption detects a torn file.
func (d *disk) replace(path string, data []byte) {
	temp, err := os.CreateTemp(d.dir, "partial-")
	if errors.Is(err, os.ErrNotExist) {
		_ = os.MkdirAll(d.dir, 0o700) // Creating the file reports the fault.
		temp, err = os.CreateTemp(d.dir, "partial-")
	}
	if err != nil {
		return
	}
	_, err = temp.Write(data)
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
}

// trim removes the files that have not been used for maxAge, at most once a day.
func (d *disk) trim() {
	if d == nil {
		return
	}
	stamp := filepath.Join(d.dir, "trimmed")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < day {
		return
	}
	entries, _ := os.ReadDir(d.dir)
	for _, e := range entries {
		if path := filepath.Join(d.dir, e.Name()); olderThan(path, maxAge) {
			_ = os.Remove(path)
		}
	}
	if len(entries) > 0 {
		d.replace(stamp, nil)
	}
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > age
}
