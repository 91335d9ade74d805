package model

// A ChartBlock is one map of labels or annotations in a chart's output, such as
// the labels of a Deployment's pod template.
type ChartBlock struct {
	// Probe is shared by all the blocks of one release.
	Probe ChartProbe
	// Name tells the block from the release's others.
	Name string
}

// A ChartProbe finds out where the values of a release put labels and annotations.
type ChartProbe interface {
	// Routes renders the release once more, with a marker in each value that
	// may take keys of the section, and returns the values that are safe to add
	// a key to. hints are values to try beside those that the chart declares.
	// The result is false if the chart does not render with the markers.
	Routes(section Section, hints []Path) ([]ValueRoute, bool)
}

// A ValueRoute is a chart's value whose entries arrive as labels or annotations.
type ValueRoute struct {
	Value Path
	// Blocks holds, by ChartBlock.Name, each block that the entries arrive in.
	Blocks map[string]ReachedBlock
	// Entry returns where a key of the value is written in the repository.
	Entry func(key string) Site
}

// A ReachedBlock is a block that a ValueRoute leads to.
type ReachedBlock struct {
	// Keys are those that the block has already.
	Keys Values
	// OfPod is false for an object's own metadata.
	OfPod bool
}
