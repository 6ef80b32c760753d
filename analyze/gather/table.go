package gather

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/counter"
)

func viewFor(format output.Format, stdout io.Writer) view {
	switch format {
	case output.JSON:
		return &jsonView{w: stdout}
	case output.CSV:
		return csvView{stdout}
	default:
		return table{output.NewTerminal(stdout)}
	}
}

// A table shows, for each interval, the ports that paused, marked or dropped most.
type table struct{ *output.Terminal }

const unknown = "unknown"

type row struct {
	*deviceGrowth
	portGrowth
}

func (r row) pauses() float64 { return r.perSecond(r.PauseTx) + r.perSecond(r.PauseRx) }

func (t table) show(r round) error {
	const mostRows = 12
	if r.Number == 1 {
		return nil
	}
	var all, busy []row
	for i, d := range r.Devices {
		for _, p := range d.Ports {
			if all = append(all, row{&r.Devices[i], p}); p.PauseTx.V+p.PauseRx.V+p.Marks.V+p.Drops.V > 0 {
				busy = append(busy, all[len(all)-1])
			}
		}
	}
	slices.SortStableFunc(busy, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.Drops.V, a.Drops.V), cmp.Compare(b.pauses(), a.pauses()), cmp.Compare(b.Marks.V, a.Marks.V))
	})
	per := "per second"
	if r.isSimulated() {
		per = "per simulated second"
	}
	t.Textf("Snapshot %d at %s: pauses, marks or drops on %d of %s, %s", r.Number, time.Now().Format(time.TimeOnly), len(busy), output.Plural(len(all), "port"), per)
	// The last rows go to the ports that mark most, which a fabric that pauses would push out.
	shown := min(len(busy), mostRows)
	slices.SortStableFunc(busy[min(shown, mostRows*2/3):], func(a, b row) int { return cmp.Compare(b.Marks.V, a.Marks.V) })
	var cells [][]string
	for _, p := range busy[:shown] {
		gbps := unknown
		if p.TxBytes.Known {
			gbps = strconv.FormatFloat(p.perSecond(p.TxBytes)*8/1e9, 'f', 1, 64)
		}
		cells = append(cells, []string{p.Name, p.Port, gbps, p.rate(p.PauseTx), p.rate(p.PauseRx), p.rate(p.Marks), p.rate(p.Drops)})
	}
	if cells != nil {
		t.Table([]string{"device", "port", "Gbps sent", "pauses sent", "pauses received", "marks", "drops"}, cells)
	}
	if len(busy) > shown {
		t.Line(fmt.Sprintf("%s%d more; --format csv gives every port", output.Indent, len(busy)-shown))
	}
	t.gaps(r)
	t.Blank()
	return t.Flush()
}

func (r row) rate(c counter.Count) string {
	switch rate := r.perSecond(c); {
	case !c.Known:
		return unknown
	case rate > 0 && rate < 10: // one drop in a minute is not none
		return strconv.FormatFloat(max(rate, 0.01), 'f', 2, 64)
	default:
		return output.Count(int64(math.Round(rate)))
	}
}

// gaps names the devices that a quiet table says nothing of.
func (t table) gaps(r round) {
	var order []string
	names := map[string][]string{}
	add := func(what string, d deviceGrowth) {
		if names[what] == nil {
			order = append(order, what)
		}
		names[what] = append(names[what], d.Name)
	}
	for _, d := range r.Devices {
		lacks := func(of func(portGrowth) counter.Count) bool {
			return !slices.ContainsFunc(d.Ports, func(p portGrowth) bool { return of(p).Known })
		}
		switch {
		case !d.Interval.Known && d.Error != "":
			add("All is unknown, as the poll failed", d)
			continue
		case !d.Interval.Known:
			add("All is unknown, as "+d.Unknown, d)
			continue
		}
		if lacks(func(p portGrowth) counter.Count { return p.PauseTx }) {
			add("Pauses are unknown", d)
		}
		if lacks(func(p portGrowth) counter.Count { return p.Marks }) {
			add("Marks are unknown", d)
		}
		if d.Kind == capture.NXOS && lacks(func(p portGrowth) counter.Count { return p.Drops }) {
			add("Drops are unknown", d)
		}
	}
	for _, what := range order {
		t.Hang(output.Indent, what+": "+someOf(names[what]))
	}
}

func (t table) end(s summary) error {
	if s.next() == "" {
		return nil
	}
	noun := "device"
	if s.Simulated {
		noun = "simulated device"
	}
	t.Textf("%s holds %s of %s.", s.Capture, output.Plural(s.Taken, "snapshot"), output.Plural(s.devices, noun))
	if s.Taken == 1 {
		t.Textf("Its counters are totals since they were last cleared. For rates, add --count 2, or -- COMMAND.")
	}
	t.Line("Next: " + s.next())
	return t.Flush()
}
