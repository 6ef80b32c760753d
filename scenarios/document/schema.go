package document

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Schema is the part of JSON Schema (draft 7, which editors know best) that documents need. It
// takes all that a Decoder does, and refuses the faults that show in a key or a value alone.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	// ByPattern and Others are for keys that are not among the Properties.
	ByPattern   map[string]*Schema `json:"patternProperties,omitempty"`
	Others      *Schema            `json:"additionalProperties,omitempty"`
	Names       *Schema            `json:"propertyNames,omitempty"`
	Required    []string           `json:"required,omitempty"`
	If          *Schema            `json:"if,omitempty"`
	Then        *Schema            `json:"then,omitempty"`
	Else        *Schema            `json:"else,omitempty"`
	Not         *Schema            `json:"not,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`
}

// unusual matches the keys and words that a schema cannot follow: dotted, or with capitals.
const unusual = `[.A-Z]`

// Group takes the keys of the given schemas and no others.
func Group(of ...*Schema) *Schema {
	group := &Schema{
		Type: []string{"object", "null"}, Properties: map[string]*Schema{},
		ByPattern: map[string]*Schema{unusual: {}}, Others: &Schema{Not: &Schema{}},
	}
	for _, s := range of {
		maps.Copy(group.Properties, s.Properties)
	}
	return group
}

// Named takes keys of the user's choice.
func Named(each *Schema) *Schema {
	return &Schema{Type: []string{"object", "null"}, ByPattern: map[string]*Schema{`(^|[^.])\.[^.]`: {}}, Others: each}
}

// ListOf takes a list, or one item in its place.
func ListOf(item *Schema) *Schema {
	byIndex := &Schema{Type: []string{"object"}, Names: &Schema{Pattern: `^\d`}}
	return &Schema{If: &Schema{AnyOf: []*Schema{{Type: []string{"array", "null"}}, byIndex}}, Then: &Schema{Items: item}, Else: item}
}

// OneOf takes the given words, in any letter case.
func OneOf(words ...string) *Schema {
	return &Schema{AnyOf: []*Schema{{Enum: words}, {Type: []string{"string"}, Pattern: `[A-Z]`}}}
}

// SchemaOf describes a struct with `key` tags. Nodes gives the schema of each key that is left as a Node.
func SchemaOf[T any](nodes map[string]*Schema) *Schema {
	return schemaOf(reflect.TypeFor[T](), "", nodes)
}

func schemaOf(t reflect.Type, tag reflect.StructTag, nodes map[string]*Schema) *Schema {
	if _, isSetting := setting.FieldOf(reflect.New(t).Elem(), tag); isSetting {
		return valueSchema(t.Field(0).Type, tag)
	}
	switch {
	case t == reflect.TypeFor[Text]():
		return &Schema{Type: []string{"string", "number", "boolean"}}
	case t == reflect.TypeFor[*Node]():
		if nodes[tag.Get("key")] == nil {
			panic("document: no schema was given for " + tag.Get("key"))
		}
		return nodes[tag.Get("key")]
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag, nodes)
	case t.Kind() == reflect.Slice:
		return ListOf(schemaOf(t.Elem(), tag, nodes))
	case t.Kind() == reflect.Array:
		item := schemaOf(t.Elem(), tag, nodes)
		indices := make([]string, t.Len())
		for i := range indices {
			indices[i] = strconv.Itoa(i)
		}
		s := Group()
		s.Type, s.Items, s.ByPattern["^("+strings.Join(indices, "|")+")$"] = append(s.Type, "array"), item, item
		return s
	}
	s, l := Group(), layoutOf(t)
	for i, key := range l.keys {
		s.Properties[key] = schemaOf(l.fields[i].Type, l.fields[i].Tag, nodes)
		if l.fields[i].Tag.Get("need") != "" {
			if s.Then == nil {
				s.If, s.Then = &Schema{Names: &Schema{Not: &Schema{Pattern: unusual}}}, &Schema{}
			}
			s.Then.Required = append(s.Then.Required, key)
		}
	}
	if l.short != "" {
		s.Type = append(s.Type, "string", "number")
	}
	return s
}

var quantities = map[reflect.Type]string{
	reflect.TypeFor[unit.Time](): "A time, such as 55us", reflect.TypeFor[unit.Bytes](): "A size, such as 150KB or 2MiB",
	reflect.TypeFor[unit.Rate](): "A rate, such as 100Gbps", reflect.TypeFor[unit.Length](): "A length, such as 3m",
}

func valueSchema(t reflect.Type, tag reflect.StructTag) *Schema {
	s := &Schema{Type: []string{"string", "number"}}
	switch words := strings.Fields(tag.Get("oneof")); {
	case quantities[t] != "":
		s.Description = quantities[t]
		if tag.Get("bare") == "" { // only zero needs no unit
			s.Maximum, s.Pattern = new(0.0), `[^\d\s._]\s*$|^[0.]+$`
		}
	case t == reflect.TypeFor[unit.Fraction]() || t == reflect.TypeFor[unit.Factor]():
		s.Description, s.Minimum, s.Pattern = "A number, such as 0.125, 1/8 or 12.5%", new(0.0), `\d`
		if t == reflect.TypeFor[unit.Fraction]() {
			s.Maximum = new(1.0)
		}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		s.Type = append(s.Type, "array")
	case t.Kind() == reflect.Bool:
		s = OneOf("true", "false", "yes", "no", "on", "off", "0", "1")
		s.AnyOf = append(s.AnyOf, &Schema{Type: []string{"boolean", "integer"}, Minimum: new(0.0), Maximum: new(1.0)})
	case t.Kind() == reflect.String && len(words) > 0:
		s = OneOf(words...)
	case t.Kind() != reflect.String:
		s.Description, s.Type, s.Pattern = "A whole number", []string{"integer", "string"}, `^\s*[-+]?[\d_]+\s*$`
		s.Minimum, s.Maximum = bound(tag.Get("min")), bound(tag.Get("max"))
	}
	for _, limit := range [][2]string{{"min", ", at least "}, {"max", ", at most "}, {"oneof", ", one of "}, {"zero", ", or "}} {
		if value := tag.Get(limit[0]); value != "" && s.Description != "" {
			s.Description += limit[1] + value
		}
	}
	if word := tag.Get("zero"); word != "" {
		return &Schema{Description: s.Description, AnyOf: []*Schema{s, OneOf(word)}}
	}
	return s
}

func bound(text string) *float64 {
	var n float64
	if _, err := fmt.Sscan(text, &n); err != nil {
		return nil
	}
	return &n
}
