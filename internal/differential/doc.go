// Package differential holds tests that compare what synclint renders with what
// the kustomize, helm and flux programs print for the same deliveries.
//
// They need those programs on PATH, and the build tag oracle. The commands are
// worked out here afresh from each delivery's spec, sharing no code with the
// renderer.
package differential
