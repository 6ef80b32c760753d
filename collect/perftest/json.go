package perftest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// member matches a key and a plain value. No JSON library would do: until 24.01, perftest quoted almost nothing.
var member = regexp.MustCompile(`"?([A-Za-z][\w.]*)"?\s*:\s*(?:"([^"\n]*)"|([^\s",{}]+))`)

// jsonColumns gives each result the name of its column.
var jsonColumns = map[string]string{
	"MsgSize": "#bytes", "n_iterations": "#iterations", "BW_peak": "BW peak", "BW_average": "BW average", "MsgRate": "MsgRate",
	"t_min": "t_min", "t_max": "t_max", "t_typical": "t_typical", "t_avg": "t_avg", "percentile_99": "99% percentile",
}

func readJSON(file text.File) ([]*seen.Benchmark, error) {
	r := &reader{at: source.Position{File: file.Name, Line: 1}}
	title, done := regexp.MustCompile(`^`+titleWords), 0
	endRow := func() {
		if len(r.table.cells) == 0 {
			return
		}
		r.row()
		r.table = table{}
		if rows := r.current().Rows; len(rows) == 0 || rows[len(rows)-1].Rate+rows[len(rows)-1].Peak == 0 && rows[len(rows)-1].Latency == 0 {
			r.fault = source.Problemf(r.at, "perftest's results are cut off, or BW_average does not fit MsgRate in any unit: save the whole file unchanged")
		}
	}
	for _, at := range member.FindAllStringSubmatchIndex(file.Text, -1) {
		r.at.Line, done = r.at.Line+strings.Count(file.Text[done:at[0]], "\n"), at[0]
		key, value := file.Text[at[2]:at[3]], file.Text[max(at[4], at[6]):max(at[5], at[7])]
		number, err := strconv.ParseFloat(value, 64)
		switch column := jsonColumns[key]; {
		case key == "test" && title.MatchString(value):
			endRow()
			r.finish()
			r.title([]string{value, value})
		case r.run == nil:
		case key == "WARNING1":
			r.run.NotCompliant = here(r, true)
		case key == "cuda_device":
			r.onGPU = true
		case column != "" && err == nil && number >= 0:
			if key == "MsgSize" {
				endRow()
				r.table.at = r.at
			}
			r.table.columns, r.table.cells = append(r.table.columns, column), append(r.table.cells, number)
		default:
			r.setting(strings.NewReplacer("Dual_", "Dual-", "_", " ").Replace(key), value)
		}
	}
	endRow()
	r.finish()
	return r.runs, r.fault
}
