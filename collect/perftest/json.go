package perftest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// member matches a key and a plain value. No JSON library would do: until 24.01, perftest quoted almost nothing.
var member = regexp.MustCompile(`"?([A-Za-z][\w.]*)"?\s*:\s*(?:"([^"\n]*)"|([^\s",{}]+))`)

// jsonColumns gives each result the name of its column.
var jsonColumns = []struct{ key, name string }{
	{"MsgSize", "#bytes"}, {"n_iterations", "#iterations"}, {"BW_peak", "BW peak"}, {"BW_average", "BW average"}, {"MsgRate", "MsgRate"},
	{"t_min", "t_min"}, {"t_max", "t_max"}, {"t_typical", "t_typical"}, {"t_avg", "t_avg"}, {"percentile_99", "99% percentile"},
}

// A document is the members of one run. Their order does not matter, as tools such as jq sort them.
type document map[string]seen.Fact[string]

// readJSON takes a key that comes again for the start of another run's document.
func readJSON(file text.File) ([]*seen.Benchmark, error) {
	r, d := new(reader), document{}
	at, done := source.Position{File: file.Name, Line: 1}, 0
	for _, m := range member.FindAllStringSubmatchIndex(file.Text, -1) {
		at.Line, done = at.Line+strings.Count(file.Text[done:m[0]], "\n"), m[0]
		key, value := file.Text[m[2]:m[3]], file.Text[max(m[4], m[6]):max(m[5], m[7])]
		if d[key].Known {
			r.document(d)
			d = document{}
		}
		d[key] = seen.Shown(value, at)
	}
	r.document(d)
	return r.runs, r.fault
}

var jsonTitle = regexp.MustCompile(`^` + titleWords)

func (r *reader) document(d document) {
	title := d["test"]
	if r.at = title.At; !jsonTitle.MatchString(title.V) {
		return
	}
	defer r.finish()
	r.title([]string{title.V, title.V})
	for _, key := range slices.Sorted(maps.Keys(d)) {
		r.at = d[key].At
		r.setting(strings.NewReplacer("Dual_", "Dual-", "_", " ").Replace(key), strings.TrimSuffix(d[key].V, ".0"))
	}
	r.onGPU = d["cuda_device"].Known
	if warning := d["WARNING1"]; warning.Known {
		r.run.NotCompliant = seen.Shown(true, warning.At)
	}
	r.table.at = cmp.Or(d["MsgSize"], title).At
	for _, column := range jsonColumns {
		if number, err := strconv.ParseFloat(d[column.key].V, 64); err == nil && number >= 0 {
			r.table.columns, r.table.cells = append(r.table.columns, column.name), append(r.table.cells, number)
		}
	}
	if r.row(); len(r.run.Rows) == 0 || r.run.Rows[0].Rate == 0 && r.run.Rows[0].Latency == 0 {
		r.fault = source.Problemf(r.table.at, "perftest's results are cut off, or BW_average does not fit MsgRate in any unit: save the whole file unchanged")
	}
}
