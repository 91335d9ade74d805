package apiserver

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"

	"github.com/synclint/synclint/internal/model"
)

// RecordLimit is the most that the Secret with a Helm release's record can hold.
const RecordLimit = corev1.MaxSecretSize

// OversizedRecord returns the least size of a HelmRelease's record, if that
// exceeds the limit. A record holds the rendered manifest, gzipped and in base64
// (helm v4.2.2 pkg/storage/driver/util.go). It also holds the chart, which is not
// counted here, so a release may pass this check and still be too large.
func OversizedRecord(d *model.Delivery) (size int, oversized bool) {
	if d.Release == nil {
		return 0, false
	}
	var documents [][]byte
	total := 0
	for _, o := range d.Objects {
		// Schemas shrink to a tenth, and would make most of the work.
		if !o.Implied && o.GroupKind != model.CRDKind {
			documents = append(documents, o.JSON)
			total += len(o.JSON)
		}
	}
	if base64.StdEncoding.EncodedLen(total) <= RecordLimit {
		return 0, false
	}
	// Quick compression settles nearly every release.
	for _, level := range []int{gzip.BestSpeed, gzip.BestCompression} {
		size = base64.StdEncoding.EncodedLen(compressedSize(documents, level))
		if size <= RecordLimit {
			return 0, false
		}
	}
	return size, true
}

func compressedSize(documents [][]byte, level int) int {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, level) // The level is valid, and a buffer takes all.
	for _, document := range documents {
		_, _ = writer.Write(document)
	}
	_ = writer.Close()
	return compressed.Len()
}
