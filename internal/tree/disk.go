package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Checkout returns the tree of the named files beneath dir, as the repository
// under review. A name that is not on disk is taken from fallback, which holds
// what a sparse checkout leaves out, or else is dropped.
func Checkout(dir string, names []string, fallback map[string]*File) *Tree {
	files := make(map[string]*File, len(names))
	// A listed file may since have come to lie beneath a link, which must not
	// be followed on the repository's word.
	plain := map[string]bool{".": true}
	var isPlainDir func(name string) bool
	isPlainDir = func(name string) bool {
		ok, seen := plain[name]
		if !seen {
			info, err := os.Lstat(filepath.Join(dir, name))
			ok = err == nil && info.IsDir() && isPlainDir(filepath.Dir(name))
			plain[name] = ok
		}
		return ok
	}
	for _, name := range names {
		full := filepath.Join(dir, name)
		info, err := os.Lstat(full)
		switch {
		case err != nil || !isPlainDir(filepath.Dir(filepath.FromSlash(name))):
			if f := fallback[name]; f != nil {
				files[name] = f
			}
		case info.IsDir():
			addSubmodule(files, full, name)
		default:
			addFile(files, name, name, full, info)
		}
	}
	return New(files)
}

// addSubmodule adds a directory that Git lists as one entry.
func addSubmodule(files map[string]*File, full, name string) {
	inner, err := List(full)
	if err != nil || len(inner) == 0 {
		files[name] = Submodule(name)
		return
	}
	for _, rel := range inner {
		member := filepath.Join(full, rel)
		if info, err := os.Lstat(member); err == nil {
			// Its lines belong to another repository, so no finding may point there.
			addFile(files, name+"/"+rel, "", member, info)
		}
	}
}

// Foreign returns the tree of all files beneath dir, as a source other than
// the repository under review.
func Foreign(dir string) (*Tree, error) {
	files := map[string]*File{}
	err := walk(dir, func(name string) {
		full := filepath.Join(dir, name)
		if info, err := os.Lstat(full); err == nil {
			addFile(files, name, "", full, info)
		}
	})
	if err != nil {
		return nil, err
	}
	return New(files), nil
}

// List names the files and links beneath dir, except Git's own.
func List(dir string) ([]string, error) {
	var names []string
	err := walk(dir, func(name string) { names = append(names, name) })
	return names, err
}

func walk(dir string, visit func(name string)) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			visit(name)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("list %s: %w", dir, err)
	}
	return nil
}

// addFile adds a regular file or a link. Devices and pipes could block a read.
func addFile(files map[string]*File, name, source, full string, info fs.FileInfo) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		files[name] = NewLink(source, func() ([]byte, error) {
			target, err := os.Readlink(full)
			return []byte(filepath.ToSlash(target)), err
		})
	case info.Mode().IsRegular():
		size := info.Size()
		files[name] = NewFile(source, func() ([]byte, error) { return readLimited(name, full, size) })
	}
}

func readLimited(name, full string, size int64) ([]byte, error) {
	if size > MaxFileSize {
		return nil, fmt.Errorf("%s %w", name, ErrTooLarge)
	}
	data, err := os.ReadFile(full)
	if err != nil {
		return nil, err
	}
	return Plain(name, data)
}
