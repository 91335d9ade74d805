package source

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Untar unpacks a tar archive as a source of the given kind. A Chart must be
// gzipped, and loses the directory that Helm packages it in.
func Untar(kind Kind, r io.Reader) (*Content, error) {
	unzipped, err := decompress(kind, r)
	if err != nil {
		return nil, fmt.Errorf("is not a gzipped tar archive: %w", err)
	}
	content := NewContent(kind)
	// Headers and skipped entries escape the count of files and their bytes.
	archive := tar.NewReader(io.LimitReader(unzipped, 2*content.maxBytes))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("is a damaged archive: %w", err)
		}
		name := header.Name
		if kind == Chart {
			// As Helm's pkg/chart/loader/archive.go, which allows for charts packaged on Windows.
			_, name, _ = strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/")
			if name == "" {
				continue
			}
		}
		switch header.Typeflag {
		case tar.TypeReg:
			err = content.AddFile(name, header.Size, archive)
		case tar.TypeSymlink:
			err = content.AddLink(name, header.Linkname)
		}
		if err != nil {
			return nil, err
		}
	}
	if kind == Chart && !content.Has("Chart.yaml") {
		return nil, errors.New("is not a chart: the archive has no Chart.yaml")
	}
	return content, nil
}

// decompress returns the tar archive in r. An artifact's layer may be one as it is.
func decompress(kind Kind, r io.Reader) (io.Reader, error) {
	const magic, magicOffset = "ustar", 257
	buffered := bufio.NewReader(r)
	header, _ := buffered.Peek(magicOffset + len(magic)) // Less is no tar archive.
	isPlainTar := len(header) == magicOffset+len(magic) && string(header[magicOffset:]) == magic
	if kind == OCI && isPlainTar {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}
