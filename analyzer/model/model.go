// Package model names the values that a rule works with. They are synclint's
// own types, which have more fields and methods than are listed here. Those
// that are listed keep working in later versions, and the others may change.
package model

import (
	"github.com/synclint/synclint/internal/cluster"
	"github.com/synclint/synclint/internal/model"
)

// A Cluster is a predicted cluster.
//
//	Name    string     // as reports call it
//	Objects []*Object  // all that is delivered
//	Pods    []*Pod     // one for each pod template
//
//	OfKind(GroupKind) []*Object  // delivered objects, then existing ones
//	Object(ID) *Object           // or nil
//	Why(string) Gap              // explains a string for which IsUnknown is true
type Cluster = cluster.Cluster

// An Object is a rendered Kubernetes object.
//
//	ID                  // embedded: Group, Kind, Namespace and Name
//	Delivery *Delivery  // what applies it; nil if it exists without Git
//
//	Label(key string) string
//	Annotation(key string) string
//	Decode(v any) error       // fills a struct, as encoding/json would
//	At(path ...string) Ref    // refers to a field, for Finding.At
type Object = model.Object

// A Pod stands for all the pods that are made from one template.
//
//	Owner    *Object          // the workload
//	Template Ref              // the block of Owner that holds metadata and spec
//	Spec     *corev1.PodSpec  // nil if an operator writes it
//
//	ID() ID
//	String() string  // "pods of Deployment shop/web"
type Pod = cluster.Pod

// A Delivery is a set of objects that are applied together: an Application, a
// Flux Kustomization, a HelmRelease, or a root that someone applies by hand.
//
//	Namespace, Name string
//	Spec    *Object    // what declares it; nil for a root
//	Objects []*Object
//
//	String() string  // "HelmRelease shop/cart"
type Delivery = model.Delivery

// A GroupKind names a type of object by its fields Group and Kind. Its method
// ID(namespace, name) identifies one object of that type.
type GroupKind = model.GroupKind

// An ID identifies an object in a cluster, by Group, Kind, Namespace and Name.
type ID = model.ID

// A Ref refers to a field of an object, present or not. Reports trace it to the
// line where the field was written, through patches and values. Its method
// At(path...) descends further, and Key() refers to the key in place of the value.
type Ref = model.Ref

// Index returns the element of a Ref's path for the i-th item of a list.
func Index(i int) string { return model.Index(i) }

// A Severity grades a finding.
type Severity = model.Severity

// The severities.
const (
	Note    = model.Note    // advice
	Warning = model.Warning // true or likely, but not proven to break anything
	Error   = model.Error   // a sync fails, data is lost or a requirement is unmet
)

// A Doubt is something that a finding relies on and that the repository does
// not prove. A finding with any doubt is at most a warning.
type Doubt = model.Doubt

// Unless returns a doubt. Its clause, which is formatted as by fmt.Sprintf,
// follows the word "unless" in the message.
func Unless(format string, args ...any) Doubt { return model.Unless(format, args...) }

// A Gap is something that the repository does not reveal, for Pass.Unverified.
// Its fields are At, Reason and Remedy.
type Gap = model.Gap

// IsUnknown reports whether a string holds something that the repository does
// not determine, such as an undefined variable or ciphertext. Such a string
// proves nothing.
func IsUnknown(s string) bool { return model.IsUnknown(s) }

// A Policy is what a configuration tells analyzer.Predict. The zero value is
// that of a repository without one.
type Policy = model.Policy
