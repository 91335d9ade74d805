package model

// An EditOp is a way to change a field.
type EditOp uint8

// The operations.
const (
	Set    EditOp = iota // write Value, adding the keys that lead to it
	Append               // add Value to a list, creating the list if need be
	Remove               // delete the key and its value
	Quote                // make a plain scalar a string, spelt as it is written
	Rename               // give the key the name Value.Text, keeping its value
)

// An Edit changes one field of a rendered object, wherever it was written.
type Edit struct {
	Op    EditOp
	At    Place
	Value Value
}
