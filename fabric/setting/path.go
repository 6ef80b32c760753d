package setting

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/fabric/source"
)

// A Field is one Value inside a struct of settings.
type Field struct {
	Path  string // such as classes.3.ecn.kmin
	value anyValue
	tag   reflect.StructTag
}

// FieldOf returns the Field for an addressable struct field with the given tag, if it is a Value.
func FieldOf(value reflect.Value, tag reflect.StructTag) (Field, bool) {
	leaf, isValue := member{value: value}.leaf()
	return Field{tag.Get("key"), leaf, tag}, isValue
}

// Set reads text into the value. The error gives the cause and the fix.
func (f Field) Set(text string, origin source.Origin) error { return f.value.set(text, f.tag, origin) }

// Text spells the value so that Set reads it back.
func (f Field) Text() string { return f.value.text(f.tag) }

// Origin returns where the value came from.
func (f Field) Origin() source.Origin { return f.value.origin() }

// A PathError says which step of a path is not a key.
type PathError struct {
	Step  int      // index into the path; its length when the path ends at a group
	Known []string // the keys at that step; none when the step before is already a value
}

func (e *PathError) Error() string {
	return fmt.Sprintf("step %d is not one of %s", e.Step, strings.Join(e.Known, ", "))
}

// Find returns the value at path, or a *PathError. Letter case is ignored.
func Find[S any](settings *S, path []string) (Field, error) {
	at := member{value: reflect.ValueOf(settings).Elem()}
	keys := make([]string, 0, len(path))
	for step, key := range path {
		members := at.members()
		i := slices.IndexFunc(members, func(m member) bool { return strings.EqualFold(m.key, key) })
		if i < 0 {
			return Field{}, &PathError{step, keysOf(members)}
		}
		at = members[i]
		keys = append(keys, at.key)
	}
	value, isValue := at.leaf()
	if !isValue {
		return Field{}, &PathError{len(path), keysOf(at.members())}
	}
	return Field{strings.Join(keys, "."), value, at.tag}, nil
}

// All yields every value of settings, in declaration order.
func All[S any](settings *S) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		member{value: reflect.ValueOf(settings).Elem()}.walk("", yield)
	}
}

// A member is a value or a group of values.
type member struct {
	key   string
	value reflect.Value
	tag   reflect.StructTag
}

func (m member) leaf() (anyValue, bool) {
	value, ok := m.value.Addr().Interface().(anyValue)
	return value, ok
}

func (m member) members() (members []member) {
	if m.value.Kind() == reflect.Array {
		for i := range m.value.Len() {
			members = append(members, member{strconv.Itoa(i), m.value.Index(i), m.tag})
		}
		return members
	}
	fields := keyedFields(m.value.Type())
	members = make([]member, len(fields))
	for i, field := range fields {
		members[i] = member{field.key, m.value.Field(field.index), field.tag}
	}
	return members
}

type keyedField struct {
	key   string
	index int
	tag   reflect.StructTag
}

// fieldsOfTypes spares reading the tags again for each value of each device.
var fieldsOfTypes sync.Map

func keyedFields(group reflect.Type) (fields []keyedField) {
	if known, ok := fieldsOfTypes.Load(group); ok {
		return known.([]keyedField)
	}
	for field := range group.Fields() {
		if key := field.Tag.Get("key"); key != "" {
			fields = append(fields, keyedField{key, field.Index[0], field.Tag})
		}
	}
	fieldsOfTypes.Store(group, fields)
	return fields
}

func (m member) walk(prefix string, yield func(Field) bool) bool {
	for _, inner := range m.members() {
		if value, isValue := inner.leaf(); isValue {
			if !yield(Field{prefix + inner.key, value, inner.tag}) {
				return false
			}
		} else if !inner.walk(prefix+inner.key+".", yield) {
			return false
		}
	}
	return true
}

func keysOf(members []member) []string {
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	return keys
}
