package git

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/tree"
)

// A status tells how the working tree differs from the index.
type status struct {
	// touched are the tracked files that may have been edited. Git judges by
	// their times and sizes.
	touched map[string]bool
	// onlyIntended are the files added with --intent-to-add, which no commit holds.
	onlyIntended map[string]bool
	// ids holds the IDs that touched and untracked files would get if they were
	// added, as far as they have been needed. An empty one matches no blob.
	ids map[string]string
}

func (c *Checkout) readStatus(ctx context.Context) error {
	if c.status != nil {
		return nil
	}
	out, err := c.repo.run(ctx, "diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules")
	if err != nil {
		return err
	}
	c.status = &status{touched: maps.Clone(c.index.unwatched), onlyIntended: map[string]bool{}, ids: map[string]string{}}
	for fields := records(out); len(fields) >= 2; fields = fields[2:] {
		name := fields[1]
		c.status.touched[name] = true
		c.status.onlyIntended[name] = fields[0] == "A"
	}
	for _, name := range c.index.sparse {
		if c.Working.Entry(name) == c.store.file(c.index.entries[name], tree.ErrSparse) {
			delete(c.status.touched, name) // It is not on disk, and was read from the index.
		}
	}
	return nil
}

// isClean reports whether a file on disk is known to be what the index holds.
func (c *Checkout) isClean(name string) bool {
	_, tracked := c.index.entries[name]
	return tracked && !c.status.touched[name]
}

// holds reports whether the working tree has the content of an entry, under its
// name. identify must have seen the entry.
func (c *Checkout) holds(e Entry) bool {
	onDisk := c.Working.Entry(e.Name)
	isLink := e.Mode == LinkMode
	switch {
	case onDisk == nil:
		return false
	case c.isClean(e.Name):
		indexed := c.index.entries[e.Name]
		return indexed.ID == e.ID && isLink == (indexed.Mode == LinkMode)
	case isLink && onDisk.IsLink():
		now, nowErr := onDisk.Read()
		then, thenErr := c.store.file(e, tree.ErrNotCloned).Read()
		return nowErr == nil && thenErr == nil && bytes.Equal(now, then)
	default:
		return !isLink && c.status.ids[e.Name] == e.ID
	}
}

// identify works out the IDs of the files on disk that holds will need for the
// entries. Git does it, so that line endings are converted as on git add.
func (c *Checkout) identify(ctx context.Context, entries []Entry) {
	var names []string
	for _, e := range entries {
		onDisk := c.Working.Entry(e.Name)
		isRegular := onDisk != nil && !onDisk.IsLink() && !onDisk.IsSubmodule()
		_, known := c.status.ids[e.Name]
		if isRegular && !known && !c.isClean(e.Name) {
			names = append(names, e.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	ids := c.repo.hashFiles(ctx, names)
	var differing []string
	for i, name := range names {
		c.status.ids[name] = ids[i]
		if indexed, tracked := c.index.entries[name]; tracked && indexed.ID != ids[i] {
			differing = append(differing, name)
		}
	}
	c.excuseFiltered(ctx, differing)
}

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// hashFiles returns the ID of each file, or "" for one that cannot be read.
func (r *Repo) hashFiles(ctx context.Context, names []string) []string {
	var input strings.Builder
	for _, name := range names {
		input.WriteString(`"` + pathQuoter.Replace(name) + "\"\n")
	}
	out, err := r.offline(ctx).pipe(ctx, input.String(), "hash-object", "--stdin-paths")
	if ids := strings.Fields(out); err == nil && len(ids) == len(names) {
		return ids
	}
	if len(names) == 1 || ctx.Err() != nil {
		return make([]string, len(names))
	}
	// One unreadable file stops Git, and must not spoil the others.
	half := len(names) / 2
	return append(r.hashFiles(ctx, names[:half]), r.hashFiles(ctx, names[half:])...)
}

// excuseFiltered takes a file under a clean filter for unchanged if it has the
// size that it had when Git last saw it. Only the filter could tell for sure.
func (c *Checkout) excuseFiltered(ctx context.Context, names []string) {
	filtered := c.repo.filtered(ctx, names)
	if len(filtered) == 0 {
		return
	}
	sizes := c.repo.indexedSizes(ctx)
	var excused []string
	for _, name := range filtered {
		data, err := c.Working.Entry(name).Read()
		if err != nil || len(data) != sizes[name] {
			continue
		}
		c.status.ids[name] = c.index.entries[name].ID
		if isManifest(name) {
			excused = append(excused, name)
		}
	}
	if len(excused) > 0 {
		slices.Sort(excused)
		c.notify("took %s for unchanged, by size alone: synclint runs no Git filter; git add whatever you edited", display.And(excused))
	}
}

// filtered returns those of the files that have a filter which is configured.
func (r *Repo) filtered(ctx context.Context, names []string) []string {
	filters := r.configuration(ctx).filters
	if len(names) == 0 || len(filters) == 0 {
		return nil
	}
	// On a failure no file has a filter, and each counts as changed.
	out, _ := r.offline(ctx).pipe(ctx, strings.Join(names, "\x00")+"\x00", "check-attr", "-z", "--stdin", "filter")
	var filtered []string
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		// NAME, "filter", VALUE
		if slices.Contains(filters, fields[2]) {
			filtered = append(filtered, fields[0])
		}
	}
	return filtered
}

// indexedStat matches a file in the output of git ls-files -z --debug.
var indexedStat = regexp.MustCompile(`([^\x00]*)\x00(?:  .*\n)*?  size: (\d+)\t.*\n`)

// indexedSizes returns the size that each file had on disk when it was last
// added or checked out.
func (r *Repo) indexedSizes(ctx context.Context) map[string]int {
	out, _ := r.run(ctx, "ls-files", "-z", "--debug") // Without sizes, each file counts as changed.
	sizes := map[string]int{}
	for _, match := range indexedStat.FindAllStringSubmatch(out, -1) {
		sizes[match[1]], _ = strconv.Atoi(match[2])
	}
	return sizes
}
