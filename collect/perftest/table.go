package perftest

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A table takes numbers until it has a row's worth, whatever the line breaks. A row is whole numbers, then decimals.
type table struct {
	columns  []string
	headless bool // the columns are the usual ones, as grep has left out their names
	cells    []float64
	at       source.Position // of the first cell
}

var (
	columnName = regexp.MustCompile(`#\w+|tps average|\S[^\[]*\[[^\]]*\]`)
	bandwidth  = []string{"#bytes", "#iterations", "BW peak", "BW average", "MsgRate[Mpps]"}
)

func (r *reader) columns(m []string) {
	// A table that follows another's rows is of a run whose header has been left out.
	if r.run != nil && len(r.run.Rows) > 0 && !r.oneWay && r.titles < 2 {
		r.finish()
	}
	r.current()
	r.table = table{columns: columnName.FindAllString(strings.Join(strings.Fields(m[0]), " "), -1)}
}

func (t *table) wholeColumns() int {
	return slices.IndexFunc(t.columns, func(name string) bool { return name[0] != '#' })
}

func (t *table) isInRow() bool {
	return len(t.cells) > 0 && len(t.cells) > t.wholeColumns() && !t.headless
}

// mostValue keeps every product within 63 bits.
const mostValue = 1e12

func (r *reader) numbers(words string) {
	t := &r.table
	if t.columns == nil && r.typed != nil && strings.HasSuffix(r.typed[1], "_bw") && len(strings.Fields(words)) == len(bandwidth) {
		*t = table{columns: bandwidth, headless: true}
		defer func() { *t = table{} }()
	}
	if t.columns == nil || r.oneWay {
		return
	}
	for word := range strings.FieldsSeq(words) {
		value, err := strconv.ParseFloat(strings.TrimPrefix(word, "-"), 64) // glibc prints -nan
		isNumber, isWhole := err == nil && (word[0] != '-' || math.IsNaN(value)), strings.Trim(word, "0123456789") == ""
		switch wantsWhole := len(t.cells) < t.wholeColumns(); {
		case word == ">" || word == "|": // a mail's quotation, or a table's border
		case isNumber && isWhole == wantsWhole:
			if t.cells = append(t.cells, value); len(t.cells) == 1 {
				t.at = r.at
			}
		case t.isInRow() && r.fault == nil && !strings.HasPrefix(word, "^C"):
			r.fault = source.Problemf(t.at, "this row of perftest has %d of its %d columns: save the output unchanged", len(t.cells), len(t.columns))
			fallthrough
		default:
			if t.cells = t.cells[:0]; isNumber && isWhole {
				t.cells, t.at = append(t.cells, value), r.at
			}
		}
		if len(t.cells) == len(t.columns) {
			r.row()
		}
	}
}

func (r *reader) row() {
	t, row := &r.table, seen.BenchmarkRow{At: r.table.at}
	var average, peak, millions, perUnit float64
	for i, name := range t.columns {
		name, in, _ := strings.Cut(name, "[")
		value := t.cells[i]
		if !(value < mostValue) {
			value = 0
		}
		micro := unit.Time(math.Round(min(value, 1e9) * float64(unit.Microsecond)))
		switch name {
		case "#bytes":
			row.Size = unit.Bytes(value)
		case "#iterations":
			row.Iterations = int64(value)
		case "BW peak":
			peak = value
		case "BW average":
			average, perUnit = value, units[strings.TrimSuffix(in, "]")]
		case "MsgRate":
			millions = value
		case "t_min":
			row.Least = micro
		case "t_max":
			row.Most = micro
		case "99% percentile":
			row.P99 = micro
		case "t_typical", "t_avg":
			if row.Latency == 0 {
				row.Latency = micro
			}
		}
	}
	t.cells = t.cells[:0]
	if perUnit == 0 {
		perUnit = unitBy(average, float64(row.Size)*8*millions*1e6)
	}
	const fastest = 1e15
	row.Rate, row.Peak = unit.Rate(min(math.Round(average*perUnit), fastest)), unit.Rate(min(math.Round(peak*perUnit), fastest))
	if row.Size == 0 || t.headless && row.Rate == 0 {
		return
	}
	// Where server and client share a terminal, both print the last row.
	last := r.lastFinished
	if last.At = row.At; r.titles < 2 || last != row {
		r.current().Rows = append(r.current().Rows, row)
	}
	r.lastFinished = row
}

// units are in bits a second. perftest's MB is 2^20 bytes, which it has called MiB since 2024.
var units = map[string]float64{"MB/sec": 8 << 20, "MiB/sec": 8 << 20, "Gb/sec": 1e9}

// unitBy returns the unit in which a rate agrees with size times message rate, or zero. The two are 119 times apart.
func unitBy(average, bits float64) float64 {
	for _, perUnit := range units {
		if ratio := average * perUnit / bits; ratio > 0.5 && ratio < 2 {
			return perUnit
		}
	}
	return 0
}
