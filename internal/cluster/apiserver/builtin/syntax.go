package builtin

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"

	"github.com/synclint/synclint/internal/cluster/apiserver/fault"
	"github.com/synclint/synclint/internal/cluster/apiserver/shape"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/model"
)

// A syntax is a rule for strings, with the words that state it.
type syntax struct {
	problems func(string) []string
	detail   string
}

// The syntaxes.
var (
	dnsLabel = syntax{validation.IsDNS1123Label,
		"must have at most 63 lower-case letters, digits and hyphens, with no hyphen at either end"}
	dnsName = syntax{validation.IsDNS1123Subdomain,
		"must have at most 253 lower-case letters, digits, hyphens and dots, with a letter or digit at each end"}
	qualifiedName = syntax{validation.IsQualifiedName,
		`must be a name of at most 63 letters, digits and "-_.", after an optional DNS name and a slash`}
	labelValue = syntax{validation.IsValidLabelValue,
		`must have at most 63 letters, digits and "-_.", with a letter or digit at each end`}
	portName = syntax{validation.IsValidPortName,
		"must have at most 15 lower-case letters, digits and single hyphens, with at least one letter"}
	dataKey    = syntax{validation.IsConfigMapKey, `must have at most 253 letters, digits and "-_."`}
	headerName = syntax{validation.IsHTTPHeaderName, "must have only letters, digits and hyphens"}
	envName    = syntax{validation.IsRelaxedEnvVarName, `must be printable ASCII without "="`}

	pathSegment  = syntax{problemUnless(isPathSegment), `must not be "." or "..", nor hold "/" or "%"`}
	relativePath = syntax{problemUnless(isDescendingPath), `must be a relative path without ".."`}
	ipAddress    = syntax{problemUnless(isIP), "must be an IP address"}
	cidr         = syntax{problemUnless(isCIDR), "must be a CIDR range, such as 10.0.0.0/8"}
)

func problemUnless(valid func(string) bool) func(string) []string {
	return func(text string) []string {
		if valid(text) {
			return nil
		}
		return []string{"invalid"}
	}
}

func (s syntax) allows(text string) bool { return len(s.problems(text)) == 0 }

func (s syntax) check(at *fault.Field, text string) {
	if !s.allows(text) {
		at.Invalid(text, s.detail)
	}
}

func (s syntax) checkEach(at *fault.Field, texts []string) {
	for i, text := range texts {
		s.check(at.Item(i), text)
	}
}

func isPathSegment(name string) bool {
	return name != "." && name != ".." && !strings.ContainsAny(name, "/%")
}

func climbs(path string) bool { return slices.Contains(strings.Split(path, "/"), "..") }

func isDescendingPath(path string) bool { return !strings.HasPrefix(path, "/") && !climbs(path) }

// isIP allows leading zeros, as the API server does.
func isIP(text string) bool { return netutils.ParseIPSloppy(text) != nil }

func isCIDR(text string) bool {
	_, _, err := netutils.ParseCIDRSloppy(text)
	return err == nil
}

// contains reports whether one range lies strictly within another. It gives
// the benefit of the doubt to ranges that are not in the usual form.
func contains(outer, inner string) bool {
	outerRange, outerErr := netip.ParsePrefix(outer)
	innerRange, innerErr := netip.ParsePrefix(inner)
	if outerErr != nil || innerErr != nil {
		return true
	}
	return outerRange.Contains(innerRange.Addr()) && outerRange.Bits() < innerRange.Bits()
}

type integer interface{ ~int32 | ~int64 }

func checkAtLeast[T integer](at *fault.Field, value, minimum T) {
	if value < minimum {
		at.Invalid(value, fmt.Sprintf("must be at least %d", minimum))
	}
}

func checkRange[T integer](at *fault.Field, value, minimum, maximum T) {
	if value < minimum || value > maximum {
		at.Invalid(value, fmt.Sprintf("must be from %d to %d", minimum, maximum))
	}
}

func checkPort(at *fault.Field, port int32) { checkRange(at, port, 1, 65535) }

// checkPortOrName checks a field that takes a port's number or its name.
func checkPortOrName(at *fault.Field, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		checkPort(at, port.IntVal)
		return
	}
	if number, err := strconv.ParseUint(port.StrVal, 10, 16); err == nil && number > 0 {
		meant := &model.Value{Text: strconv.FormatUint(number, 10), Type: model.Number}
		at.Add(fault.Fault{Value: port.StrVal, Detail: "is a string, and so must be a port's name", Meant: meant})
		return
	}
	portName.check(at, port.StrVal)
}

// checkAmount checks a number of pods, or a percentage of them.
func checkAmount(at *fault.Field, amount *intstr.IntOrString, mayExceedAll bool) {
	if amount == nil {
		return
	}
	if amount.Type == intstr.Int {
		checkAtLeast(at, amount.IntVal, 0)
		return
	}
	if len(validation.IsValidPercent(amount.StrVal)) > 0 {
		at.Invalid(amount.StrVal, "must be an integer without quotes, or a percentage")
		return
	}
	percent, _ := strconv.Atoi(strings.TrimSuffix(amount.StrVal, "%"))
	if percent > 100 && !mayExceedAll {
		at.Invalid(amount.StrVal, "must not exceed 100%")
	}
}

func isNone(amount *intstr.IntOrString) bool {
	return amount != nil && (amount.String() == "0" || amount.String() == "0%")
}

// checkLabels checks a map that is spelt like labels, such as a node selector.
func checkLabels(at *fault.Field, labels map[string]string) {
	for key, value := range labels {
		qualifiedName.check(at.In(key), key)
		labelValue.check(at.In(key), value)
	}
}

// unique records each item of a list whose key an earlier one has. A key is the
// text of the field with the given name, or more; an empty one is not compared.
func unique[T any](list *fault.Field, items []T, name string, key func(T) string) {
	findRepeats(list, items, name, key, fault.Fault{})
}

// uniqueOnCreation is unique for the key by which a client-side update merges the list.
func uniqueOnCreation[T any](list *fault.Field, items []T, name string, key func(T) string) {
	findRepeats(list, items, name, key, fault.Fault{Merges: true})
}

// uniqueServerSide is unique for the lists that only server-side apply keys.
func uniqueServerSide[T any](list *fault.Field, items []T, name string, key func(T) string) {
	findRepeats(list, items, name, key, fault.Fault{ClientSide: fault.Accepted})
}

// findRepeats completes repeat for each repeated item, and records it.
func findRepeats[T any](list *fault.Field, items []T, name string, key func(T) string, repeat fault.Fault) {
	if len(items) < 2 {
		return
	}
	repeat.Kind = fault.Repeated
	repeat.Detail = "repeats an earlier item"
	firstWith := make(map[string]int, len(items))
	for i, item := range items {
		repeat.Value = key(item)
		first, seen := firstWith[repeat.Value]
		if !seen || repeat.Value == "" {
			firstWith[repeat.Value] = i
			continue
		}
		at := list.Item(i)
		if name != "" {
			at = at.In(name)
		}
		repeat.Identical = reflect.DeepEqual(items[first], item)
		at.Add(repeat)
	}
}

func itself[T ~string](text T) string { return string(text) }

// choices returns the keys of a struct's pointer fields: all, or those that are set.
func choices(union any, onlySet bool) []string {
	var names []string
	value := reflect.ValueOf(union).Elem()
	for i := range value.NumField() {
		member := value.Field(i)
		if member.Kind() == reflect.Pointer && (!onlySet || !member.IsNil()) {
			names = append(names, shape.JSONName(value.Type().Field(i)))
		}
	}
	return names
}

// atMostOne checks a struct whose pointer fields exclude each other.
func atMostOne[T any](at *fault.Field, union *T) {
	if set := choices(union, true); len(set) > 1 {
		at.In(set[1]).Forbid(true, "cannot stand beside "+set[0])
	}
}

// exactlyOne is atMostOne for a struct that also needs one of its fields.
func exactlyOne[T any](at *fault.Field, union *T) {
	if len(choices(union, true)) > 0 {
		atMostOne(at, union)
		return
	}
	const longestList = 5
	all := choices(union, false)
	if len(all) > longestList {
		at.Lacks("needs a source, such as csi or nfs") // Only a PersistentVolume has so many.
		return
	}
	at.Lacks("needs one of " + display.Or(all))
}

// isKnown reports whether a value can decide the verdict on another field.
func isKnown[T ~string](text T) bool { return !model.IsUnknown(string(text)) }
