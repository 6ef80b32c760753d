package nxos

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (e *editor) setHardwareRamp() {
	var ramps perSpeed[bareRamp]
	named := false
	for i, speed := range hardwareSpeedWords {
		minArg, maxArg := "min-"+speed, "max-"+speed
		r := bareRamp{
			e.number(minArg, "min-thresh "+speed, 1, int64(largestSize)),
			e.number(maxArg, "max-thresh "+speed, 1, int64(largestSize)),
		}
		hasMin, hasMax := e.args.get(minArg) != "", e.args.get(maxArg) != ""
		switch {
		case hasMin != hasMax:
			e.problem("%s has only one of its thresholds: give it after both min-thresh and max-thresh", speed)
		case r.kmin > r.kmax && r.kmax > 0:
			e.problem("min-thresh %s %d is above max-thresh %[1]s %[3]d: lower the first or raise the second", speed, r.kmin, r.kmax)
		}
		ramps[i], named = r, named || hasMin || hasMax
	}
	e.needSpeed(named)
	replace(e, &e.ramps[e.group()], ramps)
}

// fastestDrain is far above any rate that a Nexus 5600 takes.
const fastestDrain = 1000 * unit.Gbps

func (e *editor) setDrain() {
	var drain perSpeed[unit.Rate]
	for i, speed := range hardwareSpeedWords {
		drain[i] = unit.Mbps * unit.Rate(e.number(speed, "pq-drain "+speed+", in Mb/s,", 1, int64(fastestDrain/unit.Mbps)))
	}
	e.needSpeed(cmp.Or(e.args.get("10g"), e.args.get("40g")) != "")
	replace(e, &e.drain, drain)
}

func (e *editor) needSpeed(named bool) {
	if !named && !e.negated {
		e.problem("the line names no port speed: give its values as 10g N 40g N")
	}
}

func (e *editor) setVOQLimit() {
	replace(e, &e.voqCells, int(e.number("cells", "the voq-limit threshold, in cells,", 1, profile.Nexus5600MostVOQCells)))
}

func (e *editor) setForwardNonECN() { replace(e, &e.forwardNonECN, true) }

func (e *editor) setWatchdog() { replace(e, &e.watchdog.enabled, e.args.get("state") == "on") }

func (e *editor) setWatchdogInterval() {
	replace(e, &e.watchdog.interval, unit.Millisecond*unit.Time(e.number("ms", "the watch-dog interval, in ms,", 1, 1000)))
}

func (e *editor) setWatchdogShutdown() {
	replace(e, &e.watchdog.shutdown, int(e.number("times", "shutdown-multiplier", 1, 100)))
}

func (e *editor) setWatchdogRestore() {
	times := int(e.number("times", "the auto-restore multiplier", 0, 100))
	if times == 0 && !e.negated {
		e.line.mark(NotUnderstood, "a watchdog that never restores its queue is not modelled")
		return
	}
	replace(e, &e.watchdog.restore, times)
}

func (e *editor) setWatchdogForced() { replace(e, &e.watchdog.forced, e.args.get("state") == "on") }

func (e *editor) overridePFC() { replace(e, &e.pfcOff, true) }
