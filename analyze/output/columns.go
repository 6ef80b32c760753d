package output

import (
	"encoding/json"
	"reflect"
	"strings"
)

// A Column is one field of a result, as JSON names and spells it. An unknown value is empty.
type Column struct{ Name, Text string }

// Columns flattens a struct of numbers and text.
func Columns[Record any](record Record) (flat []Column) {
	whole := reflect.ValueOf(record)
	for _, field := range reflect.VisibleFields(whole.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		value := whole.FieldByIndex(field.Index)
		text := value.String()
		if value.Kind() != reflect.String {
			number, _ := json.Marshal(value.Interface())
			text = strings.TrimPrefix(string(number), "null")
		}
		flat = append(flat, Column{name, text})
	}
	return flat
}
