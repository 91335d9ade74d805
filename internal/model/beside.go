package model

// Beside answers questions about the files of a revision that its roots do not
// deliver. Analysis reads no files, so it asks here. Each kind of question reads
// what it needs once, when it is first asked. Paths are relative to the top of
// the repository, as those of a Position are.
//
// A Beside is safe for concurrent use. The nil and the zero Beside know no files.
type Beside struct{ reader BesideReader }

// A BesideReader does the reading for a Beside, whose methods describe it.
type BesideReader interface {
	Exists(path string) bool
	Lists(kustomization string) []string
	Defining(name string) []*Object
	Omissions() []*Omission
	Mentions(name string) []Mention
	CreatingNamespace(name string) (Place, bool)
	NamesPath(path string) bool
	GitIgnores(path string) bool
}

// NewBeside returns the view that reader provides.
func NewBeside(reader BesideReader) *Beside { return &Beside{reader} }

func (b *Beside) isEmpty() bool { return b == nil || b.reader == nil }

// Exists reports whether the revision has a file or directory, delivered or not.
func (b *Beside) Exists(path string) bool { return !b.isEmpty() && b.reader.Exists(path) }

// Lists returns the paths that a kustomization file lists as its resources and
// components. It returns nil for any other file.
func (b *Beside) Lists(kustomization string) []string {
	if b.isEmpty() {
		return nil
	}
	return b.reader.Lists(kustomization)
}

// Defining returns the objects of a kind and name in manifests that nothing
// delivers, as they are written: their namespace may be empty. Patches, the
// inputs of generators and the templates of charts do not count.
func (b *Beside) Defining(kind GroupKind, name string) []*Object {
	if b.isEmpty() {
		return nil
	}
	var objects []*Object
	for _, o := range b.reader.Defining(name) {
		if o.GroupKind == kind {
			objects = append(objects, o)
		}
	}
	return objects
}

// Omissions lists, in the order of their paths, what the delivered
// kustomizations leave out although it lies beside them.
func (b *Beside) Omissions() []*Omission {
	if b.isEmpty() {
		return nil
	}
	return b.reader.Omissions()
}

// Mentions returns where Terraform, Helmfile or a script has a name as a whole
// word outside comment lines: the first such line of each file.
func (b *Beside) Mentions(name string) []Mention {
	if b.isEmpty() {
		return nil
	}
	return b.reader.Mentions(name)
}

// CreatingNamespace returns the first command, in a script or in a page of
// Markdown, that creates a namespace with kubectl or Helm.
func (b *Beside) CreatingNamespace(name string) (Place, bool) {
	if b.isEmpty() {
		return nil, false
	}
	return b.reader.CreatingNamespace(name)
}

// NamesPath reports whether a path field in any YAML file, delivered or not,
// leads to a file or directory. It searches anew each time, so it suits few paths.
func (b *Beside) NamesPath(path string) bool { return !b.isEmpty() && b.reader.NamesPath(path) }

// GitIgnores reports whether a .gitignore of the revision matches a file, which need not exist.
func (b *Beside) GitIgnores(path string) bool { return !b.isEmpty() && b.reader.GitIgnores(path) }

// An Omission is a manifest, or a directory with a kustomization, that lies
// beside a delivered kustomization. Nothing delivers it, and no kustomization
// lists it for any purpose.
type Omission struct {
	Path  string
	IsDir bool
	// Entry is the line that the kustomization's resources would need.
	Entry string
	// Kustomization is the path of the file that leaves it out, Resources is
	// that file's list, and Deliveries are those that read the file.
	Kustomization string
	Resources     Place
	Deliveries    []*Delivery
	// Commented is true if a comment in the kustomization names it, which is
	// how people switch things off.
	Commented bool
	// At is the first line of the manifest, or of the directory's kustomization.
	At Place
	// Objects returns what it defines, as written but for the namespace that a
	// kustomization sets. The files are parsed on the first call.
	Objects func() []*Object
}

// A Tool is a way to make objects that synclint does not evaluate.
type Tool string

// The tools, as messages call them.
const (
	Terraform Tool = "Terraform"
	Helmfile  Tool = "Helmfile"
	// Script covers shell scripts, Make, Task, just, Ansible and workflows.
	Script Tool = "a script"
)

// A Mention is a line of a tool's file that holds a name.
type Mention struct {
	Tool Tool
	File string
	At   Place
}
