// Package model holds the values that every stage shares: rendered objects,
// the deliveries that apply them, the places they were written, and what is
// unknown about them. It imports no other package of this module.
package model
