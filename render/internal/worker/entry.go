package worker

import (
	"strings"
	"sync"
)

// An entry holds the results of one task under different inputs.
type entry struct {
	task key

	mu sync.Mutex
	// loaded tells which of the task's files have been read.
	loaded   [memoryOnly]bool
	variants []*variant
}

// A variant is a task's result under one set of answers.
type variant struct {
	record
	privacy privacy
	// inputs is a hash of the task and of all the answers. Like result, it is
	// not known for a variant from the disk until its facts have been checked.
	inputs key
	result *Result
}

// A fact is a question that the task asked, and the start of its answer's
// digest. That is enough to tell that the answer has changed, and too little to
// make the key of the result from.
type fact struct {
	query Query
	check [checkSize]byte
}

const checkSize = 8

func digest(a Answer) key {
	if !a.Found {
		return key{}
	}
	return derive(a.Digest[:], []byte(a.Path), []byte(strings.Join(a.Names, "\x00")))
}

// find returns the result that holds for a host's answers, or nil.
func (e *entry) find(d *disk, host Host) *Result {
	if result := e.firstValid(e.variants, host); result != nil {
		return result
	}
	for _, p := range []privacy{public, private} {
		if e.loaded[p] {
			continue
		}
		e.loaded[p] = true
		stored := d.load(e.task, p)
		e.variants = append(e.variants, stored...)
		if result := e.firstValid(stored, host); result != nil {
			return result
		}
	}
	return nil
}

func (e *entry) firstValid(variants []*variant, host Host) *Result {
	for _, v := range variants {
		inputs, same := v.askAgain(e.task, host)
		if !same {
			continue
		}
		if v.result == nil {
			v.open(inputs)
		}
		if v.result != nil && v.inputs == inputs {
			return v.result
		}
	}
	return nil
}

// askAgain returns the hash of a task and of today's answers to its questions.
// It stops at the first answer that differs, because the task might not ask the
// later questions any more, and a host records what it is asked.
func (v *variant) askAgain(task key, host Host) (inputs key, same bool) {
	inputs = task
	for _, f := range v.facts {
		answer := digest(host(f.query))
		if [checkSize]byte(answer[:]) != f.check {
			return key{}, false
		}
		inputs = derive(inputs[:], answer[:])
	}
	return inputs, true
}

// open decrypts the result of a variant from the disk, if inputs is its key.
func (v *variant) open(inputs key) {
	v.inputs = inputs
	v.result = decodeResult(unseal(nil, inputs, v.sealed))
}

// recording returns a host that notes its answers as v's inputs. It looks for
// Secrets in them only if the result is for the disk.
func (v *variant) recording(host Host, forDisk bool) Host {
	return func(q Query) Answer {
		a := host(q)
		if q.Op == Chart { // A chart's digest is part of the task.
			return a
		}
		answer := digest(a)
		v.facts = append(v.facts, fact{query: q, check: [checkSize]byte(answer[:])})
		v.inputs = derive(v.inputs[:], answer[:])
		if forDisk && v.privacy == public && holdsSecret(a.Data) {
			v.privacy = private
		}
		return a
	}
}
