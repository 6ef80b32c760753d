package catalog

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A sheet is every value of a platform or NIC profile.
type sheet struct {
	Kind string `json:"kind"`
	entry
	Rate   unit.Rate         `json:"rate_gbps"`
	Values []value           `json:"values"`
	Lacks  map[string]string `json:"lacks,omitempty"` // keys that it does not have, and why
}

type value struct {
	Key        string            `json:"key"`
	Value      string            `json:"value"`
	Provenance source.Provenance `json:"provenance"`
	Basis      string            `json:"basis"`
}

// sheets may return two, as hpcc names both a platform and a NIC profile.
func sheets(name string, rate unit.Rate) (found []sheet) {
	if platform, ok := profile.FindPlatform(name); ok {
		chassis, port := platform.Switch(), platform.Port(rate)
		values := slices.Concat(valuesOf(setting.All(&chassis)), foldClasses(valuesOf(setting.All(&port)), len(port.Classes)))
		found = append(found, sheet{"platform", entry{platform.Name, platform.Summary}, rate, values, platform.Lacks})
	}
	if adapter, ok := profile.FindAdapter(name); ok {
		nic := adapter.NIC(rate)
		found = append(found, sheet{"NIC profile", entry{adapter.Name, adapter.Summary}, rate, valuesOf(setting.All(&nic)), nil})
	}
	return found
}

func valuesOf(fields iter.Seq[setting.Field]) (values []value) {
	for field := range fields {
		if origin := field.Origin(); origin.Provenance != "" {
			values = append(values, value{field.Path, field.Text(), origin.Provenance, origin.Basis})
		}
	}
	return values
}

// foldClasses gives a value that every class shares once, as classes.*.KEY.
func foldClasses(values []value, classes int) (folded []value) {
	starred := func(v value) value {
		if steps := strings.SplitN(v.Key, ".", 3); len(steps) == 3 && steps[0] == "classes" {
			v.Key = "classes.*." + steps[2]
		}
		return v
	}
	sharing := map[value]int{}
	for _, v := range values {
		sharing[starred(v)]++
	}
	for _, v := range values {
		if sharing[starred(v)] < classes {
			folded = append(folded, v)
		} else if !slices.Contains(folded, starred(v)) {
			folded = append(folded, starred(v))
		}
	}
	return folded
}

func writeSheets(found []sheet, format output.Format, stdout io.Writer) error {
	if format == output.JSON {
		return output.WriteJSON(stdout, struct {
			output.Envelope
			Hardware []sheet `json:"hardware"`
		}{output.NewEnvelope(false), found})
	}
	t := output.NewTerminal(stdout)
	for i, s := range found {
		if i > 0 {
			t.Blank()
		}
		t.Textf("%s (%s): %s", s.Name, s.Kind, s.Description)
		t.Textf("Values at %s, before any config or scenario key. Those not listed are off or unset.", s.Rate.Short())
		var rows [][]string
		for _, v := range s.Values {
			rows = append(rows, []string{v.Key, v.Value, fmt.Sprintf("%s: %s", v.Provenance, v.Basis)})
		}
		for _, key := range slices.Sorted(maps.Keys(s.Lacks)) {
			rows = append(rows, []string{key, output.Absent, "cannot be set: " + s.Lacks[key]})
		}
		t.Table([]string{"Key", "Value", "Source"}, rows)
	}
	return t.Flush()
}
