package fetch

import (
	"cmp"
	"context"
	_ "crypto/sha256" // for go-digest
	_ "crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/synclint/synclint/internal/source"
)

// The media types of a chart's layer, today's and that of Helm before 3.7.
const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
)

// isRegistry also accepts a URL without a scheme, which is how Argo CD spells it.
func isRegistry(url string) bool {
	return strings.HasPrefix(url, "oci://") || !strings.Contains(url, "://")
}

// artifact fetches a chart or another artifact from a registry.
func (f *Fetcher) artifact(ctx context.Context, ref source.Ref, have string) (result, error) {
	name := strings.TrimRight(strings.TrimPrefix(ref.URL, "oci://"), "/")
	if ref.Kind == source.Chart && ref.Name != "" {
		name += "/" + ref.Name
	}
	repo, err := remote.NewRepository(name)
	if err != nil {
		return result{}, errors.New("the URL is not of the form oci://HOST/REPOSITORY, in lower case")
	}
	repo.PlainHTTP = ref.PlainHTTP
	repo.Client = f.registryClient(repo)
	attempt := func() (result, error) { return pull(ctx, repo, ref, have) }
	r, err := retry(ctx, f.opts.Backoff, attempt)
	// Like Docker, expect no TLS of a registry on this machine.
	if errors.Is(err, http.ErrSchemeMismatch) && isThisMachine(hostOf(repo)) {
		repo.PlainHTTP = true
		r, err = retry(ctx, f.opts.Backoff, attempt)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		err = &statusError{host: repo.Reference.Host(), code: http.StatusUnauthorized, remedy: registryRemedy}
	}
	return r, err
}

func isThisMachine(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || addr.IsLoopback()
}

func pull(ctx context.Context, repo *remote.Repository, ref source.Ref, have string) (result, error) {
	reference, err := chooseTag(ctx, repo, ref)
	if err != nil {
		return result{}, err
	}
	layers, err := layersOf(ctx, repo, reference)
	absent := errors.Is(err, errManifestUnknown) || errors.Is(err, errdef.ErrNotFound)
	if absent && ref.Kind == source.Chart && isComplete(ref.Version) {
		// Helm takes 1.2.3 to match the tag v1.2.3 as well.
		other, tagErr := highestTag(ctx, repo, ref, ref.Version)
		if tagErr == nil && other != reference {
			layers, err = layersOf(ctx, repo, other)
		}
	}
	switch {
	case errors.Is(err, errManifestUnknown):
		return result{}, unpublishedError{fmt.Errorf("the registry has no %s:%s", repo.Reference.Repository, reference)}
	case errors.Is(err, errdef.ErrNotFound):
		return result{}, fmt.Errorf("the registry has no %s:%s, or hides it; %s", repo.Reference.Repository, reference, registryRemedy)
	case err != nil:
		return result{}, err
	}
	layer, err := chooseLayer(layers, ref)
	if err != nil {
		return result{}, err
	}
	r := result{version: reference, revision: layer.Digest.String()}
	if r.revision == have {
		return r, nil
	}
	body, err := repo.Blobs().Fetch(ctx, layer)
	if err != nil {
		return result{}, err
	}
	defer body.Close()
	archive, err := readAtMost(body, source.MaxBytes)
	if err == nil {
		err = verify(archive, layer.Digest)
	}
	if err == nil {
		r.content, err = untar(ref.Kind, archive)
	}
	return r, err
}

// chooseTag returns the tag or digest that ref stands for today.
func chooseTag(ctx context.Context, repo *remote.Repository, ref source.Ref) (string, error) {
	version := cmp.Or(ref.Version, repo.Reference.Reference)
	pinned := digestEnd.FindStringSubmatch(version)
	switch {
	case ref.Range != "":
		return highestTag(ctx, repo, ref, ref.Range)
	case pinned != nil:
		return pinned[1], nil
	case ref.Kind == source.Chart && !isComplete(version):
		return highestTag(ctx, repo, ref, version)
	case ref.PartialTags && isRange(version):
		// Argo CD takes a range wherever it takes a tag.
		return highestTag(ctx, repo, ref, version)
	}
	// A tag cannot hold a plus sign, so Helm writes an underscore.
	return strings.ReplaceAll(cmp.Or(version, "latest"), "+", "_"), nil
}

func highestTag(ctx context.Context, repo *remote.Repository, ref source.Ref, wanted string) (string, error) {
	const maxTags = 200_000
	var tags []string
	err := repo.Tags(ctx, "", func(page []string) error {
		tags = append(tags, page...)
		if len(tags) > maxTags {
			return fmt.Errorf("the repository exceeds the limit of %d tags", maxTags)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	tag, err := pickTag(tags, ref, wanted)
	// A registry that shows other versions is not hiding this one.
	if missing, ok := errors.AsType[*noVersionError](err); ok && missing.highest != "" {
		return "", unpublishedError{err}
	}
	return tag, err
}

// layersOf reads a manifest or, given an index of them, the first.
func layersOf(ctx context.Context, repo *remote.Repository, reference string) ([]ocispec.Descriptor, error) {
	const maxManifest = 4 << 20
	const maxDepth = 2
	for range maxDepth {
		descriptor, body, err := repo.FetchReference(ctx, reference)
		if err != nil {
			return nil, err
		}
		data, err := readAtMost(body, maxManifest)
		err = errors.Join(err, body.Close())
		if err != nil {
			return nil, err
		}
		if err := verify(data, descriptor.Digest); err != nil {
			return nil, err
		}
		var manifest struct{ Layers, Manifests []ocispec.Descriptor }
		if err := json.Unmarshal(data, &manifest); err != nil {
			return nil, fmt.Errorf("read the manifest: %w", err)
		}
		if len(manifest.Manifests) == 0 {
			return manifest.Layers, nil
		}
		reference = manifest.Manifests[0].Digest.String()
	}
	return nil, errors.New("the artifact is an index of indexes")
}

func chooseLayer(layers []ocispec.Descriptor, ref source.Ref) (ocispec.Descriptor, error) {
	i := slices.IndexFunc(layers, func(layer ocispec.Descriptor) bool {
		if ref.Kind == source.Chart {
			return layer.MediaType == chartLayer || layer.MediaType == legacyChartLayer
		}
		if ref.MediaType != "" {
			return layer.MediaType == ref.MediaType
		}
		// Helm sorts a chart's layers by digest, so its signature may come first.
		return !strings.HasSuffix(layer.MediaType, ".prov")
	})
	if i < 0 {
		return ocispec.Descriptor{}, fmt.Errorf("the artifact has no layer of type %s", cmp.Or(ref.MediaType, chartLayer))
	}
	return layers[i], layers[i].Digest.Validate()
}
