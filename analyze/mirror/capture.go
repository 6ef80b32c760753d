package mirror

import (
	"time"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/linux"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/fabric/counter"
)

// Scope says which devices a capture holds.
type Scope int

// The scopes.
const (
	EveryDevice Scope = iota
	SwitchesOnly
)

// Snapshots returns what a collector would have got before a run, and after it. They lie one second
// apart on a clock that is the same for every capture, and that second stands for the whole run.
// Only the first holds settings.
func (m *Mirror) Snapshots(final *counter.Readout, scope Scope) []capture.Snapshot {
	start := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	notice := capture.SimulatedNotice(max(final.At, 1))
	snapshots := []capture.Snapshot{{Label: "before"}, {Label: "after"}}
	for i, readout := range []*counter.Readout{atRest(final), final} {
		passed := time.Duration(i) * time.Second
		for _, d := range m.Devices {
			if d.Kind == capture.NXOS || scope == EveryDevice {
				replies := d.At(Moment{readout, time.Hour + passed, notice}).poll(i == 0, start.Add(passed))
				snapshots[i].Devices = append(snapshots[i].Devices, capture.Device{Name: d.Name, Kind: d.Kind, Replies: replies})
			}
		}
	}
	return snapshots
}

// atRest returns the same hardware before any traffic.
func atRest(like *counter.Readout) *counter.Readout {
	rest := &counter.Readout{Ports: make([]counter.Registers, len(like.Ports)), Pools: make([][]counter.Pool, len(like.Pools))}
	for node, pools := range like.Pools {
		for _, pool := range pools {
			rest.Pools[node] = append(rest.Pools[node], counter.Pool{Size: pool.Size})
		}
	}
	return rest
}

// poll asks what the pollers ask, and keeps the answer to the first form of each query that has one.
func (v *View) poll(withSettings bool, at time.Time) (replies []capture.Reply) {
	ask := func(forms ...string) {
		for _, command := range forms {
			if text, known := v.Reply(command); known {
				replies = append(replies, capture.Reply{Via: capture.SSH, Command: command, At: at, Text: text})
				return
			}
		}
	}
	if v.Kind == capture.Linux {
		var names linux.Names
		for _, p := range v.ports {
			names.Interfaces = append(names.Interfaces, v.mirror.portNames[p])
		}
		for _, q := range linux.Queries(names, false) {
			if withSettings || !q.Setting {
				ask(q.Forms...)
			}
		}
		return replies
	}
	ask(nxcli.ShowVersion)
	for _, q := range nxcli.Queries(nxcli.FamilyOf(replies[0].Text)) {
		if q.Need == nxcli.Counters || q.Need == nxcli.Settings && withSettings {
			ask(q.Forms...)
		}
	}
	return replies
}

// Write stores Snapshots in a folder, which must be new or empty.
func (m *Mirror) Write(dir string, final *counter.Readout, scope Scope) error {
	writer, err := capture.Create(dir, output.Version())
	if err != nil {
		return err
	}
	for _, snapshot := range m.Snapshots(final, scope) {
		if err := writer.Add(snapshot); err != nil {
			return err
		}
	}
	return nil
}
