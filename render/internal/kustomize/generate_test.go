package kustomize

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A generator writes a small repository of bases, overlays and components. It
// draws from few names, so that objects refer to and collide with each other,
// and it favours the spellings on which Kustomize's results depend.
type generator struct {
	*rand.Rand
	archive txtar.Archive
	// made holds the head of each object so far, for patches to name.
	made []head
}

type head struct{ apiVersion, kind, name, namespace string }

func generateRepository(seed uint64) *txtar.Archive {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.kustomization("base", "", nil, 2+g.IntN(4))
	g.kustomization("part", "kind: Component\n", nil, g.IntN(2))
	g.kustomization("left", g.maybe(3, "components: [../part]\n"), []string{"../base"}, g.IntN(2))
	g.kustomization("right", "nameSuffix: -r\n", []string{"../base"}, g.IntN(2))
	g.kustomization("top", "", strings.Fields(g.pick("../left", "../left", "../left ../right")), g.IntN(2))
	return &g.archive
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe returns text once in n times.
func (g *generator) maybe(n int, text string) string {
	if g.IntN(n) > 0 {
		return ""
	}
	return text
}

// fill replaces each NAME, VALUE and so on in a text by a draw of its own.
func (g *generator) fill(text string) string {
	for _, slot := range []struct {
		word    string
		choices []string
	}{
		{"NAME", []string{"web", "db", "cache", "default", "a.b"}},
		{"SPACE", []string{"shop", "bank", "default"}},
		{"KEY", []string{"app", "tier", "team"}},
		{"TEXT", []string{"x", "z", `"1"`, `"true"`, `""`, `'q'`}},
		{"VALUE", []string{"x", "z", "x", "1", "2", `"1"`, "true", `"true"`, "yes", "null", "~", "1.50", "0x10", "2000000", "2024-01-02", `""`, `'q'`, `"a<b"`}},
		{"IMAGE", []string{"nginx", "nginx:1", "example.com/app:2", "example.com/app@sha256:ab", "redis"}},
		{"PORT", []string{"80", "443", "53", "8080"}},
		{"PROTOCOL", []string{"", "", ", protocol: TCP", ", protocol: TCP", ", protocol: UDP"}},
	} {
		for strings.Contains(text, slot.word) {
			text = strings.Replace(text, slot.word, g.pick(slot.choices...), 1)
		}
	}
	return text
}

// some joins a few of the choices, in any order.
func (g *generator) some(separator string, choices ...string) string {
	choices = slices.Clone(choices)
	g.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return strings.Join(choices[:1+g.IntN(min(len(choices), 3))], separator)
}

func (g *generator) add(dir, name, text string) string {
	g.archive.Files = append(g.archive.Files, txtar.File{Name: path.Join(dir, name), Data: []byte(g.fill(text) + "\n")})
	return name
}

func (g *generator) container(name string, inPatch bool) string {
	if inPatch && g.IntN(6) == 0 {
		return "{name: " + name + ", $patch: " + g.pick("delete", "delete", "replace") + "}"
	}
	return "{name: " + name + ", " + g.some(", ",
		"image: IMAGE", "args: [VALUE]", "envFrom: [{configMapRef: {name: NAME}}, {secretRef: {name: NAME}}]",
		"env: ["+g.some(", ", "{name: A, value: VALUE}", "{name: B, value: VALUE}", "{name: C, valueFrom: {secretKeyRef: {name: NAME}}}")+"]",
		"ports: ["+g.some(", ", "{containerPort: PORTPROTOCOL}", "{containerPort: PORTPROTOCOL, name: NAME}")+"]",
	) + "}"
}

func (g *generator) pod(inPatch bool) string {
	return "{" + g.some(", ",
		"containers: ["+g.some(", ", g.container("main", inPatch), g.container("side", inPatch), g.container("third", inPatch))+"]",
		"initContainers: ["+g.container("init", inPatch)+"]", "serviceAccountName: NAME", "imagePullSecrets: [{name: NAME}]",
		"volumes: "+g.pick("[{name: v, configMap: {name: NAME}}]", "[{name: w, secret: {secretName: NAME}}, {name: v, emptyDir: {}}]", "[]", "null"),
		"nodeSelector: "+g.pick("{KEY: VALUE}", "{KEY: VALUE}", "{}", "null"),
	) + "}"
}

// body returns the fields of an object, or of a patch for it, beside its head.
func (g *generator) body(kind string, inPatch bool) string {
	template := "{" + g.maybe(2, "metadata: {labels: {KEY: TEXT}}, ") + "spec: " + g.pod(inPatch) + "}"
	switch kind {
	case "Deployment", "StatefulSet":
		return "spec:\n  template: " + template + g.maybe(2, "\n  replicas: VALUE") + g.maybe(2, "\n  selector: {matchLabels: {KEY: TEXT}}") + g.maybe(4, "\n  paused:")
	case "CronJob":
		return "spec: {jobTemplate: {spec: {template: " + template + "}}}"
	case "Service":
		return "spec: {ports: [" + g.some(", ", "{port: PORTPROTOCOL}", "{port: PORTPROTOCOL, targetPort: VALUE}") + "]}"
	case "ConfigMap", "Secret":
		return "data: {" + g.some(", ", "a: VALUE", "b: VALUE", "c: TEXT") + "}"
	case "RoleBinding", "ClusterRoleBinding":
		return "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: " + g.pick("Role", "ClusterRole") + ", name: NAME}\nsubjects: [" +
			g.some(", ", "{kind: ServiceAccount, name: NAME}", "{kind: ServiceAccount, name: NAME, namespace: SPACE}", "{kind: User, name: NAME}") + "]"
	case "Role", "ClusterRole":
		return "rules: [{resourceNames: [NAME, NAME]}]"
	case "ValidatingWebhookConfiguration":
		return "webhooks: [{name: hook, clientConfig: {service: {name: NAME, namespace: SPACE}}}]"
	case "Widget":
		directive := ""
		if inPatch {
			directive = g.maybe(3, g.pick("$patch: replace, ", "$patch: delete, "))
		}
		return "spec:\n  " + g.some("\n  ",
			"a: VALUE", "b: "+g.pick("VALUE", "VALUE", "", "[VALUE]"), "text: "+g.pick("|", ">", ">+")+"\n    one\n      two\n    three\n", "from: [{name: NAME}]",
			"values: {"+directive+"KEY: VALUE, deep: {KEY: VALUE}}", "template: "+template,
			"inner: {apiVersion: v1, kind: Pod, spec: "+g.pod(inPatch)+"}",
			"anchor: &a {KEY: VALUE}\n  alias: "+g.pick("*a", "{<<: *a, KEY: VALUE}"))
	}
	return ""
}

func (g *generator) document(h head, inPatch bool) string {
	metadata := "  name: " + h.name
	if h.namespace != "" {
		metadata += "\n  namespace: " + h.namespace
	}
	metadata += g.maybe(3, "\n  labels: "+g.pick("{KEY: TEXT}", "{KEY: TEXT}", "{KEY: VALUE}", "{}", ""))
	metadata += g.maybe(3, "\n  annotations: "+g.pick("{KEY: VALUE}", "{KEY: VALUE}", "{KEY: TEXT}", "{}", "", `{config.kubernetes.io/local-config: "true"}`))
	metadata += g.maybe(8, "\n  finalizers: ["+g.some(", ", "one", "two", "three")+"]")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n%s\n%s", h.apiVersion, h.kind, metadata, g.body(h.kind, inPatch))
}

func (g *generator) object() string {
	const rbac = "rbac.authorization.k8s.io/v1 "
	apiVersion, kind, _ := strings.Cut(g.pick(
		"apps/v1 Deployment", "apps/v1 Deployment", "apps/v1 Deployment", "apps/v1 StatefulSet", "batch/v1 CronJob",
		"v1 Service", "v1 ConfigMap", "v1 Secret", "v1 ServiceAccount", "v1 ServiceAccount", "v1 Namespace",
		rbac+"Role", rbac+"ClusterRole", rbac+"RoleBinding", rbac+"ClusterRoleBinding",
		"admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "example.com/v1 Widget", "example.com/v1 Widget",
	), " ")
	h := head{apiVersion, kind, g.fill("NAME"), g.fill(g.maybe(3, "SPACE"))}
	if slices.Contains(g.made, h) && g.IntN(5) > 0 {
		return g.object() // Most builds should succeed.
	}
	g.made = append(g.made, h)
	return g.document(h, false)
}

func (g *generator) operations() string {
	return g.some("\n",
		"- {op: add, path: /metadata/annotations/KEY, value: VALUE}",
		"- {op: "+g.pick("add", "replace")+", path: /metadata/"+g.pick("labels", "annotations")+", value: {KEY: VALUE}}",
		"- {op: replace, path: /metadata/"+g.pick("name, value: NAME}", "namespace, value: SPACE}"),
		"- {op: add, path: /extra, value: [VALUE, {a~1b: VALUE}]}\n"+g.pick(
			"- {op: add, path: /extra/-, value: VALUE}", "- {op: add, path: /extra/1, value: VALUE}", "- {op: remove, path: /extra/0}",
			"- {op: replace, path: /extra/1/a~01b, value: VALUE}", "- {op: replace, path: /extra/2, value: VALUE}",
			"- {op: test, path: /extra/0, value: "+g.pick("x", "1")+"}", "- {op: move, from: /extra/0, path: /extra/1}",
			"- {op: copy, from: /extra/1, path: /copy}\n- {op: add, path: a/copy/c, value: VALUE}"),
		g.pick("- {op: add, path: /spec/replicas, value: VALUE}", "- {op: add, path: /status, value: {}}", "- {op: add, path: /status, value: {}}"),
	)
}

func (g *generator) patches(dir string) string {
	lists := map[string][]string{}
	for i := range g.IntN(3) {
		h := g.made[g.IntN(len(g.made))]
		name := fmt.Sprintf("patch-%d.yaml", i)
		target := ", target: {kind: " + h.kind + g.pick("", ", name: "+h.name, ", name: '.*b.*'", ", namespace: SPACE", ", labelSelector: KEY", ", annotationSelector: '!KEY'") + "}"
		merge := g.document(h, true) + g.maybe(20, "\n$patch: delete")
		field := "patches"
		var entry string
		switch g.IntN(8) {
		case 0, 1:
			entry = "{path: " + g.add(dir, name, g.operations()) + target + "}"
		case 2:
			field = "patchesJson6902"
			entry = "{path: " + g.add(dir, name, g.operations()) + ", target: {kind: " + h.kind + ", name: " + h.name + "}}"
		case 3:
			field = "patchesStrategicMerge"
			entry = g.add(dir, name, merge)
		case 4:
			entry = fmt.Sprintf("{patch: %q%s}", g.fill(merge), target)
		default:
			entry = "{path: " + g.add(dir, name, merge) + g.maybe(2, target) + "}"
		}
		lists[field] = append(lists[field], entry)
	}
	var text string
	for _, field := range []string{"patches", "patchesStrategicMerge", "patchesJson6902"} {
		if len(lists[field]) > 0 {
			text += field + ": [" + strings.Join(lists[field], ", ") + "]\n"
		}
	}
	return text
}

func (g *generator) kustomization(dir, text string, resources []string, objects int) {
	for i := range objects {
		resources = append(resources, g.add(dir, fmt.Sprintf("object-%d.yaml", i), g.object()+g.maybe(4, "\n---\n"+g.object())))
	}
	generated := "[{name: NAME, literals: [KEY=z]" + g.maybe(4, ", files: ["+g.add(dir, "file.txt", "a: 1\n  b")+"]") +
		g.maybe(6, ", envs: ["+g.add(dir, "vars.env", "A=1")+"]") + g.maybe(4, ", namespace: SPACE") +
		g.maybe(5, ", behavior: "+g.pick("merge", "replace")) + g.maybe(4, ", options: {disableNameSuffixHash: true, labels: {KEY: TEXT}}") + "}]\n"
	references := "nameReference: [{kind: ConfigMap, version: v1, fieldSpecs: [{kind: Widget, path: spec/from/name}]}]"
	text += "resources: [" + strings.Join(resources, ", ") + "]\n" +
		g.maybe(3, "namespace: SPACE\n") +
		g.maybe(5, "namePrefix: "+dir+"-\n") +
		g.maybe(6, "commonLabels: {KEY: TEXT}\n") +
		g.maybe(6, "commonAnnotations: {KEY: TEXT}\n") +
		g.maybe(5, "labels: [{pairs: {KEY: TEXT}"+g.pick("", ", includeTemplates: true", ", includeSelectors: true")+"}]\n") +
		g.maybe(4, "images: ["+g.some(", ", "{name: nginx, newTag: '3'}", "{name: example.com/app, newName: redis}", "{name: redis, digest: 'sha256:cd'}", "{name: 'ng.*', newName: other}")+"]\n") +
		g.maybe(30, "replicas: [{name: NAME, count: 3}]\n") +
		g.maybe(4, "configMapGenerator: "+generated) +
		g.maybe(8, "secretGenerator: "+generated) +
		g.maybe(8, "generatorOptions: {annotations: {KEY: TEXT}}\n") +
		g.maybe(8, "configurations: ["+g.add(dir, "references.yaml", references)+"]\n") +
		g.patches(dir)
	g.add(dir, "kustomization.yaml", text)
}
