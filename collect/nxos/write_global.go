package nxos

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (w *writer) writeNonECN() {
	for _, p := range w.ports {
		for g := range w.groups {
			if ecn := &p.Settings.Classes[g].ECN; ecn.Enabled.V && !ecn.DropNonECT.V {
				w.add("congestion-control random-detect forward-nonecn")
				return
			}
		}
	}
}

// writeWatchdog keeps to the recalled ranges: 100 to 1000 ms, and multipliers up to 10 and 100.
func (w *writer) writeWatchdog() {
	i := slices.IndexFunc(w.ports, func(p PortSettings) bool { return p.Settings.Watchdog.Enabled.V })
	if i < 0 {
		return
	}
	detect, restore := w.ports[i].Settings.Watchdog.Detect.V, w.ports[i].Settings.Watchdog.Restore.V
	interval, isExact := watchdogInterval, false
	for exact := watchdogInterval; exact <= unit.Second; exact += unit.Millisecond {
		if detect%exact == 0 && restore%exact == 0 && detect/exact <= 10 && restore/exact <= 100 {
			interval, isExact = exact, true
			break
		}
	}
	w.add("priority-flow-control watch-dog-interval on")
	if w.forReading && !isExact {
		return
	}
	w.add("priority-flow-control watch-dog interval %d", interval/unit.Millisecond)
	w.add("priority-flow-control watch-dog shutdown-multiplier %d", clamp(detect/interval, 1, 10))
	w.add("priority-flow-control auto-restore multiplier %d", clamp(restore/interval, 1, 100))
}

// writeHardware gives both speeds a value, as the commands are recalled to need both.
func (w *writer) writeHardware() {
	if cells := w.ports[0].Settings.VOQ.Limit.V / profile.Nexus5600Cell; cells > 0 {
		w.add("hardware unicast voq-limit threshold %d", min(cells, profile.Nexus5600MostVOQCells))
	}
	var at perSpeed[*device.Port]
	for _, p := range slices.Backward(w.ports) {
		if speed := slices.Index(hardwareSpeeds[:], p.Rate); speed >= 0 {
			at[speed] = p.Settings
		}
	}
	drains := func(port *device.Port) bool { return port != nil && port.Marker.Proxy.Drain.V > 0 }
	if slices.ContainsFunc(at[:], drains) {
		w.add("hardware pq-drain%s", spellSpeeds(func(speed int) int64 {
			if !drains(at[speed]) {
				return int64(hardwareSpeeds[speed] / unit.Mbps)
			}
			return int64(min(at[speed].Marker.Proxy.Drain.V, fastestDrain) / unit.Mbps)
		}))
	}
	for g := range w.groups {
		var ramps perSpeed[bareRamp]
		for speed, port := range at {
			if port != nil && port.Classes[g].ECN.Enabled.V {
				ramps[speed] = w.bareRampOf(port, g)
			}
		}
		if either := cmp.Or(ramps[0], ramps[1]); either.kmax > 0 {
			w.add("%s", spellHardwareRamp(g, perSpeed[bareRamp]{either, cmp.Or(ramps[1], either)}))
		}
	}
}
