//go:build oracle

package differential

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/synclint/synclint/render"
)

// errNoProgram marks a delivery that none of the programs can render.
var errNoProgram = errors.New("no program renders this delivery")

type (
	object  = unstructured.Unstructured
	mapping = map[string]any
)

// A checkout is a scratch Git repository, which programs may edit.
type checkout struct {
	t         *testing.T
	top, home string
	// controllers are the versions to render for, unless the repository shows its own.
	controllers render.Controllers
	// helm is the program for the delivery that is being compared.
	helm string
}

func (c checkout) path(elements ...string) string {
	return filepath.Join(append([]string{c.top}, elements...)...)
}

func (c checkout) has(elements ...string) bool {
	_, err := os.Stat(c.path(elements...))
	return err == nil
}

// kustomization returns the path of a directory's kustomization file, or "".
func (c checkout) kustomization(dir string) string {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if c.has(dir, name) {
			return c.path(dir, name)
		}
	}
	return ""
}

// scratch writes a file outside the repository, and returns its path.
func (c checkout) scratch(data []byte) string {
	name := filepath.Join(c.t.TempDir(), "scratch.yaml")
	require.NoError(c.t, os.WriteFile(name, data, 0o600))
	return name
}

func (c checkout) marshal(v any) []byte {
	data, err := yaml.Marshal(v)
	require.NoError(c.t, err)
	return data
}

// run runs a program in a directory. It sees no cluster and no credentials.
func (c checkout) run(dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home, "KUBECONFIG=" + os.DevNull}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %.300s: %w: %s", program, strings.Join(args, " "), err, &stderr)
	}
	return out, nil
}

func (c checkout) git(args ...string) string {
	out, err := c.run(c.top, "git", args...)
	require.NoError(c.t, err)
	return string(out)
}

// restore undoes what programs have written.
func (c checkout) restore() {
	c.git("checkout", "--", ".")
	c.git("clean", "-dfx")
}

// objects runs a program that prints manifests.
func (c checkout) objects(dir, program string, args ...string) ([]object, error) {
	out, err := c.run(dir, program, args...)
	if err != nil {
		return nil, err
	}
	return decodeAll(out)
}

func (c checkout) kustomizeBuild(dir string, options ...string) ([]object, error) {
	args := []string{"build", "--enable-helm", option("helm-command", c.helm), "--load-restrictor", "LoadRestrictionsNone"}
	return c.objects(dir, "kustomize", append(args, options...)...)
}

// helmTemplate prints a chart, once its dependencies are in place. These are
// all local: a delivery that needs a remote one has a gap, and is not compared.
func (c checkout) helmTemplate(chart string, args ...string) ([]byte, error) {
	args = append([]string{"template", "."}, args...)
	out, err := c.run(c.path(chart), c.helm, args...)
	if err == nil || !strings.Contains(err.Error(), "missing in charts/ directory") {
		return out, err
	}
	if _, err := c.run(c.path(chart), c.helm, "dependency", "build", "--skip-refresh"); err != nil {
		return nil, err
	}
	return c.run(c.path(chart), c.helm, args...)
}

// decodeAll reads manifests as kubectl does, flattening lists.
func decodeAll(data []byte) ([]object, error) {
	var objects []object
	documents := kyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var o object
		if err := errors.Join(err, yaml.Unmarshal(document, &o.Object)); err != nil {
			return nil, err
		}
		if items, isList := o.Object["items"].([]any); isList {
			for _, item := range items {
				fields, _ := item.(mapping)
				objects = append(objects, object{Object: fields})
			}
		} else if len(o.Object) > 0 {
			objects = append(objects, o)
		}
	}
}

// annotation tolerates neighbours that are not strings, as GetAnnotations does not.
func annotation(o object, key string) string {
	value, _, _ := unstructured.NestedString(o.Object, "metadata", "annotations", key)
	return value
}
