package gather

import (
	"slices"
	"time"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/counter"
	model "github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A round is one snapshot, as its growth since the one before.
type round struct {
	Number  int            `json:"snapshot"`
	Label   string         `json:"label,omitempty"`
	Devices []deviceGrowth `json:"devices"`
}

type deviceGrowth struct {
	Name      string                     `json:"name"`
	Kind      capture.Kind               `json:"kind"`
	At        time.Time                  `json:"at,omitzero"`
	Interval  counter.Reading[unit.Time] `json:"interval_us"`
	Simulated bool                       `json:"simulated"`
	Error     string                     `json:"error,omitempty"`
	Unknown   string                     `json:"unknown,omitempty"` // why there is no interval
	Ports     []portGrowth               `json:"ports"`
}

type portGrowth struct {
	Port    string        `json:"port"`
	TxBytes counter.Count `json:"tx_bytes"`
	RxBytes counter.Count `json:"rx_bytes"`
	PauseTx counter.Count `json:"pause_tx"`
	PauseRx counter.Count `json:"pause_rx"`
	// Marks are those that a switch made, or that a NIC received.
	Marks       counter.Count `json:"ecn_marked"`
	CNPsSent    counter.Count `json:"cnps_sent"`
	CNPsHandled counter.Count `json:"cnps_handled"`
	Drops       counter.Count `json:"drops"`
}

// columns are portGrowth's counts, by their JSON names.
var columns = []string{"tx_bytes", "rx_bytes", "pause_tx", "pause_rx", "ecn_marked", "cnps_sent", "cnps_handled", "drops"}

func (p portGrowth) counts() []counter.Count {
	return []counter.Count{p.TxBytes, p.RxBytes, p.PauseTx, p.PauseRx, p.Marks, p.CNPsSent, p.CNPsHandled, p.Drops}
}

func newRound(number int, s capture.Snapshot, step []collect.Growth) round {
	r := round{Number: number, Label: s.Label}
	for i, g := range step {
		d := deviceGrowth{
			Name: g.Device, Kind: g.Kind, At: g.At.UTC(), Interval: counter.Reading[unit.Time]{V: g.Interval.V, Known: g.Interval.Known},
			Simulated: g.Simulated, Error: s.Devices[i].Error, Unknown: g.Unknown, Ports: []portGrowth{},
		}
		marks := seen.ECNMarked
		if g.Kind == capture.Linux {
			marks = seen.MarksReceived
		}
		for _, counted := range g.Ports {
			port := &seen.SwitchPort{Counts: counted.Counts}
			of := func(m seen.Measure) counter.Count { return total(port, m) }
			in, out := of(seen.IngressDrops), of(seen.EgressDrops)
			drops := in.V + max(out.V, of(seen.WatchdogDrops).V)
			d.Ports = append(d.Ports, portGrowth{
				output.Clean(counted.Name), of(seen.TxBytes), of(seen.RxBytes), of(seen.PauseTx), of(seen.PauseRx), of(marks), of(seen.CNPsSent), of(seen.CNPsHandled),
				counter.Count{V: drops, Known: drops > 0 || in.Known && out.Known},
			})
		}
		r.Devices = append(r.Devices, d)
	}
	return r
}

// total also sums priorities, as a NIC has no count of pauses for its whole port.
func total(port *seen.SwitchPort, m seen.Measure) counter.Count {
	whole := port.Total(m)
	if whole.Known {
		return whole
	}
	for p := range model.Priority(model.Priorities) {
		if count, ok := port.Counts.OfPriority(m, p); ok {
			whole = counter.Of(whole.V + int64(count.Value))
		}
	}
	return whole
}

func (r round) isSimulated() bool {
	return slices.ContainsFunc(r.Devices, func(d deviceGrowth) bool { return d.Simulated })
}

// perSecond is in the device's own time, which is simulated if the device is.
func (d deviceGrowth) perSecond(c counter.Count) float64 {
	return float64(c.V) * float64(unit.Second) / float64(d.Interval.V)
}
