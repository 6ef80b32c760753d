// Package setting gives each hardware value its provenance (Value), and lets a struct of such
// values be reached by the key paths of a scenario file (Find, All).
//
// A field is a setting, or a group of them, when it has a `key` tag. A Value's other tags are
// `min` and `max` (its range), `oneof` (its words), `zero` (a word for the zero value, such as
// none) and `bare` (the unit of a number written without one).
package setting

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
)

// A Value is a setting and where it came from. T is a bool, an integer, a string of fixed words, or
// a type that reads itself from text.
type Value[T comparable] struct {
	V      T
	Origin source.Origin
}

// IsSet reports whether a profile, a config or a key has given the value.
func (v Value[T]) IsSet() bool { return v.Origin.Provenance != "" }

// Documented returns a value taken from the named source.
func Documented[T comparable](v T, document string) Value[T] {
	return Value[T]{v, source.Origin{Provenance: source.Documented, Basis: document}}
}

// Assumed returns a value that no source backs, with the reason for choosing it.
func Assumed[T comparable](v T, reason string) Value[T] {
	return Value[T]{v, source.Origin{Provenance: source.Assumed, Basis: reason}}
}

// FromConfig returns a value typed on a line of a device's config.
func FromConfig[T comparable](v T, at source.Position) Value[T] {
	return Value[T]{v, source.Origin{Provenance: source.Configured, At: at, InDevice: true}}
}

// anyValue is a *Value of any type.
type anyValue interface {
	set(text string, tag reflect.StructTag, origin source.Origin) error
	text(tag reflect.StructTag) string
	origin() source.Origin
}

func (v *Value[T]) origin() source.Origin { return v.Origin }

func (v *Value[T]) text(tag reflect.StructTag) string {
	var zero T
	if word := tag.Get("zero"); word != "" && v.V == zero {
		return word
	}
	return fmt.Sprint(v.V)
}

func (v *Value[T]) set(text string, tag reflect.StructTag, origin source.Origin) error {
	var parsed T
	text = strings.TrimSpace(text)
	if word := tag.Get("zero"); word == "" || !strings.EqualFold(text, word) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += tag.Get("bare")
		}
		if err := Parse(text, &parsed); err != nil {
			return err
		}
		if err := checkChoice(parsed, text, tag); err != nil {
			return err
		}
	}
	*v = Value[T]{parsed, origin}
	return nil
}

// Parse reads text as a setting of the target's type would.
func Parse[T comparable](text string, target *T) error {
	if reader, ok := any(target).(encoding.TextUnmarshaler); ok {
		return reader.UnmarshalText([]byte(text))
	}
	switch value := reflect.ValueOf(target).Elem(); {
	case value.Kind() == reflect.String:
		value.SetString(strings.ToLower(text))
	case value.Kind() == reflect.Bool:
		word := slices.Index([]string{"false", "true", "no", "yes", "off", "on", "0", "1"}, strings.ToLower(text))
		if word < 0 {
			return fmt.Errorf("%q is neither true nor false: write one of those", text)
		}
		value.SetBool(word%2 == 1)
	case value.CanUint():
		number, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, value.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 to %d", text, ^uint64(0)>>(64-value.Type().Bits()))
		}
		value.SetUint(number)
	default:
		number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("%q is not a whole number: write digits only", text)
		}
		if err != nil || value.OverflowInt(number) {
			return fmt.Errorf("%s is out of range: write a smaller number", text)
		}
		value.SetInt(number)
	}
	return nil
}

func checkChoice[T comparable](parsed T, text string, tag reflect.StructTag) error {
	if words := strings.Fields(tag.Get("oneof")); len(words) > 0 {
		if !slices.ContainsFunc(words, func(word string) bool { return mustParse[T](word) == parsed }) {
			return fmt.Errorf("%q is not a choice here: %s", text, source.Suggest(text, words))
		}
	}
	least, most := tag.Get("min"), tag.Get("max")
	if least != "" && magnitude(parsed) < magnitude(mustParse[T](least)) {
		if word := tag.Get("zero"); word != "" {
			return fmt.Errorf("%s is too low: write %s or more, or %s", text, least, word)
		}
		return fmt.Errorf("%s is too low: write %s or more", text, least)
	}
	if most != "" && magnitude(parsed) > magnitude(mustParse[T](most)) {
		return fmt.Errorf("%s is too high: write %s or less", text, most)
	}
	return nil
}

func mustParse[T comparable](tagText string) (parsed T) {
	if err := Parse(tagText, &parsed); err != nil {
		panic(fmt.Sprintf("setting: bad struct tag: %v", err))
	}
	return parsed
}

func magnitude[T comparable](number T) float64 {
	return reflect.ValueOf(number).Convert(reflect.TypeFor[float64]()).Float()
}
