package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/scenarios"
)

// An Axis is a setting and the values that it takes in turn.
type Axis struct {
	Path   string
	Values []string
	typed  string
}

// ParseAxis reads PATH=A,B,C, where each item is a value as --set takes it, or a range (range.go).
func ParseAxis(flag string) (Axis, error) {
	path, list, _ := strings.Cut(flag, "=")
	axis := Axis{Path: strings.TrimSpace(path), typed: flag}
	if axis.Path == "" || strings.TrimSpace(list) == "" {
		return Axis{}, errors.New("write PATH=A,B,C, such as switch.ecn.kmin=5KB,50KB or switch.ecn.kmin=5KB..500KB:log5")
	}
	seen := map[string]bool{}
	for _, item := range splitItems(list) {
		values, err := expand(strings.TrimSpace(item))
		if err != nil {
			return Axis{}, err
		}
		for _, value := range values {
			if seen[value] {
				return Axis{}, fmt.Errorf("%s comes twice: give each value once", value)
			}
			seen[value] = true
		}
		if axis.Values = append(axis.Values, values...); len(axis.Values) > MostRuns {
			return Axis{}, errTooManyValues
		}
	}
	return axis, nil
}

// holds reports whether other's setting is a's, or is inside it.
func (a Axis) holds(other Axis) bool {
	outer, inner := scenarios.Override{Path: a.Path}.Keys(), scenarios.Override{Path: other.Path}.Keys()
	return len(outer) <= len(inner) && slices.EqualFunc(outer, inner[:len(outer)], strings.EqualFold)
}

var errTooManyValues = fmt.Errorf("that is more values than the %s runs that a sweep may have: take fewer", output.Count(MostRuns))

// splitItems splits at the commas that are outside brackets and quotes, as a value may be a YAML list or map.
func splitItems(list string) (items []string) {
	var quote rune
	depth, start := 0, 0
	for i, r := range list {
		switch {
		case quote != 0:
			if r == quote && (r == '\'' || list[i-1] != '\\') {
				quote = 0
			}
		case (r == '"' || r == '\'') && (i == 0 || strings.ContainsRune(",[{: ", rune(list[i-1]))):
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth <= 0:
			items, start = append(items, list[start:i]), i+1
		}
	}
	return append(items, list[start:])
}
