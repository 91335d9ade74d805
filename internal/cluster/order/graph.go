package order

import "slices"

// components returns the strongly connected components, by Tarjan's algorithm.
func (g *graph) components() [][]state {
	var (
		components [][]state
		stack      []state
		visit      func(state)
	)
	// number counts from 1 in the order of visits. lowest is the least number on
	// the stack that a state reaches.
	number := map[state]int{}
	lowest := map[state]int{}
	onStack := map[state]bool{}
	visit = func(s state) {
		number[s] = len(number) + 1
		lowest[s] = number[s]
		bottom := len(stack)
		stack = append(stack, s)
		onStack[s] = true
		for _, e := range g.edges[s] {
			if number[e.to] == 0 {
				visit(e.to)
			}
			if onStack[e.to] {
				lowest[s] = min(lowest[s], lowest[e.to])
			}
		}
		if lowest[s] < number[s] {
			return
		}
		component := slices.Clone(stack[bottom:])
		stack = stack[:bottom]
		for _, member := range component {
			onStack[member] = false
		}
		components = append(components, component)
	}
	for _, s := range g.states {
		if number[s] == 0 {
			visit(s)
		}
	}
	return components
}

// shortestCircle returns the waits on a shortest way from the first state of a
// component back to it.
func (g *graph) shortestCircle(component []state) []Wait {
	inside := map[state]bool{}
	for _, s := range component {
		inside[s] = true
	}
	type step struct {
		from state
		wait *Wait
	}
	start := component[0]
	reachedBy := map[state]step{}
	for queue := []state{start}; len(queue) > 0; queue = queue[1:] {
		for _, e := range g.edges[queue[0]] {
			if _, reached := reachedBy[e.to]; !reached && inside[e.to] {
				reachedBy[e.to] = step{queue[0], e.wait}
				queue = append(queue, e.to)
			}
		}
	}
	var waits []Wait
	for last := reachedBy[start]; ; last = reachedBy[last.from] {
		if last.wait != nil {
			waits = append(waits, *last.wait)
		}
		if last.from == start {
			break
		}
	}
	slices.Reverse(waits)
	return waits
}
