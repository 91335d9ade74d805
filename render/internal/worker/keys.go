package worker

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
)

type key = [sha256.Size]byte

// derive hashes a list of byte strings. Each is preceded by its length, so that
// no two lists give the same key.
func derive(parts ...[]byte) key {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write(part)
	}
	return key(hash.Sum(nil))
}

func newCipher(k key) cipher.AEAD {
	// Neither call fails for an AES key of 32 bytes.
	block, _ := aes.NewCipher(k[:])
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

func seal(k key, plain []byte) []byte { return newCipher(k).Seal(nil, nil, plain, nil) }

// unseal decrypts into a buffer, which may be nil or sealed[:0]. It returns nil
// if the data is damaged, or was sealed with another key.
func unseal(into []byte, k key, sealed []byte) []byte {
	plain, err := newCipher(k).Open(into, nil, sealed, nil)
	if err != nil {
		return nil
	}
	return plain
}

// findRepositoryKey returns a random key that only someone with the repository
// can recover. The cache holds it encrypted by the tree ID of each commit that
// was linted, which is a hash of every file in that commit. trees are those of
// HEAD and of the commits before it.
func (d *disk) findRepositoryKey(trees iter.Seq[string]) []byte {
	wrapper := func(tree string) key { return derive([]byte("repository key"), []byte(tree)) }
	var head, holder string
	var secret []byte
	for tree := range trees {
		head = cmp.Or(head, tree)
		secret = d.read(wrapper(tree))
		if secret != nil {
			holder = tree
			break
		}
	}
	if holder == head {
		return secret // It is nil if there is no commit.
	}
	if secret == nil {
		secret = []byte(rand.Text())
	}
	d.write(wrapper(head), secret)
	return secret
}

// goBuildID matches the ID that the go command writes near the start of a
// program. Its last part is a hash of the program's content.
var goBuildID = regexp.MustCompile(`(?:/[\w-]{20}){2}/([\w-]{20})`)

func ownBuildID() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	f, err := os.Open(self)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // It was only read.
	return buildID(f)
}

// buildID identifies a program by its content, so that copies share a cache. It
// reads all of the program only if that was linked without an ID.
func buildID(program io.Reader) ([]byte, error) {
	const searched = 32 << 10 // as much as go tool buildid reads
	start, err := io.ReadAll(io.LimitReader(program, searched))
	if err != nil {
		return nil, err
	}
	if m := goBuildID.FindSubmatch(start); m != nil {
		return m[1], nil
	}
	hash := sha256.New()
	hash.Write(start)
	_, err = io.Copy(hash, program)
	return hash.Sum(nil), err
}
