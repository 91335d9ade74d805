package roots

import (
	"fmt"
	"slices"

	"github.com/synclint/synclint/internal/model"
)

// An EvidenceKind is a sort of reason to believe or to doubt that a candidate is applied.
type EvidenceKind uint8

// The evidence that a candidate is applied.
const (
	// Configured means that the configuration lists the candidate under roots.
	Configured EvidenceKind = iota
	// Named means that the user asked about exactly this path.
	Named
	// Recorded means that a controller's own record points at the candidate.
	Recorded
	// SelfManaged means that one of its deliveries applies it again.
	SelfManaged
	// Nested means that its deliveries deliver other deliveries.
	Nested
	// Published means that a workflow pushes its directory as an artifact.
	Published
	// Sourced means that it brings the source by which its Kustomizations read this
	// repository, so that it needs no other root.
	Sourced
	// Instructed means that a script, a README or Terraform applies it.
	Instructed
	// Needed means that a stronger root depends on it.
	Needed
	// Unrivalled means that nothing else speaks for or against it.
	Unrivalled
)

// The evidence that makes a candidate a guess.
const (
	// NotReached means that a stronger root exists and does not deliver it.
	NotReached EvidenceKind = iota + Unrivalled + 1
	// Replaced means that a stronger root delivers something of the same name.
	Replaced
	// LeftOut means that a kustomization lists the files beside it, and not it.
	LeftOut
	// CommentedOut means that a kustomization of Applications has it in a comment.
	CommentedOut
	// Dependent means that it needs a source or a dependency of another root.
	Dependent
	// Unbootstrapped means that it is a cluster's directory which lacks the bootstrap that one beside it has.
	Unbootstrapped
	// ByHand means that it lies within a cluster's directory, and is written so
	// that only a person can apply it.
	ByHand
	// OtherRevision means that its directory is read at another revision.
	OtherRevision
	// Templated means that an ApplicationSet whose generators could not be run,
	// or a chart that lacks its values, has its directory as the path in a template,
	// that an Application hands the directory to a plugin, or that its Application
	// is made by a command.
	Templated
	// Scattered means that it is one of many single Applications.
	Scattered
	// Offered means that it is one entry of a catalogue.
	Offered
	// Part means that it is offered to other repositories, which may complete it.
	Part
	// Undelivered means that no root reaches it, nor most other kustomizations and charts.
	Undelivered
	// Unbuilt means that it is a kustomization which cannot be built, so that its deliveries are not known.
	Unbuilt
	// Dangling means that none of the paths which it asks of this repository exists.
	Dangling
	// Overlooked means that it was no candidate before a change which leaves its files as they are.
	Overlooked
	// Hinted means that its path has a word such as "sample".
	Hinted
)

// Evidence is one reason to believe or to doubt that a candidate is applied.
type Evidence struct {
	Kind EvidenceKind
	// Detail is the root, file, object, revision or word that the evidence is about.
	Detail string
	// File is set if the evidence holds for only that file of the candidate.
	File string
}

// IsAgainst reports whether the evidence makes a candidate a guess.
func (e Evidence) IsAgainst() bool { return e.Kind > Unrivalled }

// String returns a clause that calls the candidate "it".
func (e Evidence) String() string {
	switch e.Kind {
	case Configured:
		return "the configuration lists it under roots"
	case Named:
		return "it is the path that was asked about"
	case Recorded:
		return "Flux's own record points at it, in " + e.Detail
	case SelfManaged:
		return "one of its deliveries applies it again"
	case Nested:
		return "it delivers other deliveries"
	case Published:
		return e.Detail + " pushes it as an artifact"
	case Sourced:
		return "it brings its own source for this repository, " + e.Detail
	case Instructed:
		return e.Detail + " applies it"
	case Needed:
		return fmt.Sprintf("root %s depends on it", e.Detail)
	case Unrivalled:
		return "there is no stronger root"
	case NotReached:
		return fmt.Sprintf("root %s does not reach it", e.Detail)
	case Replaced:
		return fmt.Sprintf("root %s delivers something of the same name", e.Detail)
	case LeftOut:
		return fmt.Sprintf("the kustomization in %s lists the files beside it, but not it", e.Detail)
	case CommentedOut:
		return fmt.Sprintf("the kustomization in %s has it commented out", e.Detail)
	case Dependent:
		return fmt.Sprintf("it needs %s, which another root applies", e.Detail)
	case Unbootstrapped:
		return fmt.Sprintf("Flux is bootstrapped for %s, and nothing shows that for it", e.Detail)
	case ByHand:
		return fmt.Sprintf("root %s does not reach it, but it syncs its own directory, so someone may apply it by hand", e.Detail)
	case OtherRevision:
		return "its directory is read at revision " + e.Detail
	case Templated:
		return fmt.Sprintf("%s points at it, and may give it other values", e.Detail)
	case Scattered:
		return "it is one of many single Applications that nothing lists"
	case Offered:
		return "it is one of dozens that nothing lists, as in a catalogue"
	case Part:
		return "it may be a base that another repository completes"
	case Undelivered:
		return "the other roots reach little of the repository, so something outside it may deliver this"
	case Unbuilt:
		return "it cannot be built, so nothing shows that it holds deliveries"
	case Dangling:
		return "no path that it names exists"
	case Overlooked:
		return "it was no root before the change, which does not touch it"
	case Hinted:
		return fmt.Sprintf("its path has the word %q", e.Detail)
	}
	return ""
}

// Has reports whether the candidate has evidence of any of the given kinds.
func (c *Candidate) Has(kinds ...EvidenceKind) bool {
	return slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return slices.Contains(kinds, e.Kind) })
}

// IsGuess reports whether any evidence is against the candidate.
func (c *Candidate) IsGuess() bool { return slices.ContainsFunc(c.Evidence, Evidence.IsAgainst) }

// IsPassedOver reports whether the candidate is a guess because other roots, or
// a kustomization, could deliver it and do not.
func (c *Candidate) IsPassedOver() bool {
	return c.Has(NotReached, Replaced, LeftOut, CommentedOut, Undelivered, Hinted)
}

// WinsByDefault reports whether the candidate is applied, and its former version a
// guess, only because of other candidates: nothing new speaks for the candidate itself.
func (c *Candidate) WinsByDefault(former *Candidate) bool {
	isOwnFlaw := func(e Evidence) bool {
		return e.IsAgainst() && !slices.Contains([]EvidenceKind{NotReached, Replaced, Unbootstrapped, Scattered, Offered, Overlooked, Hinted}, e.Kind)
	}
	isNew := func(e Evidence) bool { return e.Kind != Unrivalled && !former.Has(e.Kind) }
	isPromoted := former.IsGuess() && !c.IsGuess()
	return isPromoted && !slices.ContainsFunc(former.Evidence, isOwnFlaw) && !slices.ContainsFunc(c.Evidence, isNew)
}

// AsOverlooked returns the candidate as it stood in a revision whose search did not find
// it. It keeps only the evidence that its own files give.
func (c *Candidate) AsOverlooked() *Candidate {
	former := c.With(Evidence{Kind: Overlooked})
	former.Evidence = slices.DeleteFunc(former.Evidence, func(e Evidence) bool { return e.Kind != Nested && e.Kind != Overlooked })
	return former
}

// Standing returns the evidence as reports show it.
func (c *Candidate) Standing() model.Standing {
	standing := model.Standing{Guessed: c.IsGuess()}
	for _, e := range c.Evidence {
		if standing.Guessed && e.Kind == Unrivalled {
			continue // Evidence against it came later, when it joined a cluster.
		}
		standing.Evidence = append(standing.Evidence, e.String())
	}
	return standing
}

// Doubts returns the doubt that all findings beneath a guessed root inherit.
func (c *Candidate) Doubts() []model.Doubt {
	i := slices.IndexFunc(c.Evidence, Evidence.IsAgainst)
	if i < 0 {
		return nil
	}
	name := c.Name
	if c.Form == Applications && len(c.Files) == 1 {
		name = c.Files[0] // Other files of its directory may well be applied.
	}
	doubt := model.Unless("%s is unused", name)
	doubt.Ground = fmt.Sprintf("%s may be unused: %s", name, c.Evidence[i])
	doubt.Likely = c.IsPassedOver() || c.Has(Unbootstrapped, OtherRevision, Offered, Part, Dangling)
	return []model.Doubt{doubt}
}
