package gather

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A csvView writes a row for each port and interval. An unknown value is an empty cell.
type csvView struct{ w io.Writer }

func (v csvView) show(r round) error {
	if r.Number == 1 {
		header := slices.Concat([]string{"snapshot", "at", "device", "port", "simulated", "interval_us"}, columns)
		for _, name := range columns {
			header = append(header, name+"_per_s")
		}
		return output.WriteCSV(v.w, [][]string{header})
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	var rows [][]string
	for _, d := range r.Devices {
		at, interval, ports := "", "", []portGrowth{{}} // a device of which nothing is known has one empty row
		if d.Interval.Known {
			at, interval, ports = d.At.Format(time.RFC3339Nano), number(float64(d.Interval.V)/float64(unit.Microsecond)), d.Ports
		}
		for _, p := range ports {
			cells := make([]string, 2*len(columns))
			for i, c := range p.counts() {
				if c.Known {
					cells[i], cells[len(columns)+i] = strconv.FormatInt(c.V, 10), strconv.FormatFloat(d.perSecond(c), 'f', 3, 64)
				}
			}
			rows = append(rows, append([]string{strconv.Itoa(r.Number), at, d.Name, p.Port, strconv.FormatBool(d.Simulated), interval}, cells...))
		}
	}
	return output.WriteCSV(v.w, rows)
}

func (csvView) end(summary) error { return nil }

// A jsonView writes one document, a line for each snapshot as it comes, so that none is held in memory.
type jsonView struct {
	w         io.Writer
	separator string
}

func (v *jsonView) write(format string, object []byte) error {
	if v.separator == "" {
		envelope, _ := json.Marshal(output.NewEnvelope(false)) // the summary says whether it is simulated
		if _, err := fmt.Fprintf(v.w, `%s,"snapshots":[`, bytes.TrimSuffix(envelope, []byte("}"))); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(v.w, format, object)
	v.separator = ","
	return err
}

func (v *jsonView) show(r round) error {
	object, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return v.write(v.separator+"\n%s", object)
}

func (v *jsonView) end(s summary) error {
	object, err := json.Marshal(struct {
		summary
		Next string `json:"next,omitempty"`
	}{s, s.next()})
	if err != nil {
		return err
	}
	return v.write("\n],%s\n", bytes.TrimPrefix(object, []byte("{")))
}
