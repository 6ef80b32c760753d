package congestion

import (
	"cmp"
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// dcqcn is the reaction point of Zhu et al., SIGCOMM 2015, §3.1, with the options that tell
// NVIDIA's later NICs from it. Products are converted to float64 before they are added, which
// forbids a fused multiply-add, so arm64 and amd64 round alike.
type dcqcn struct {
	*device.DCQCN
	line, ceiling   unit.Rate
	limited         bool      // it has had its first CNP
	current, target unit.Rate // Rc and Rt
	cuts            int64

	alpha    float64
	alphaDue unit.Time
	notified bool // in this alpha period

	slotsFrom, cutDue, lastCut unit.Time

	timerStage, byteStage int
	increaseDue           unit.Time
	bytesLeft             unit.Bytes
}

func newDCQCN(settings *device.DCQCN, line unit.Rate) *dcqcn {
	return &dcqcn{
		DCQCN: settings, line: line, ceiling: min(cmp.Or(settings.MaxRate.V, line), line),
		current: line, cutDue: never, increaseDue: never, bytesLeft: unlimited,
	}
}

func (d *dcqcn) OnCNP(now unit.Time) {
	first := !d.limited
	if first {
		d.startLimiting(now)
	}
	d.ageAlpha(now)
	if d.Timing.V == device.Slotted {
		d.notified = !first
		d.cutDue = now
		if period := d.CutPeriod.V; period > 0 {
			d.cutDue += period - (now-d.slotsFrom)%period
		}
		return
	}
	if first || now-d.lastCut >= d.CutPeriod.V {
		d.cut(now)
	}
	d.alpha = float64(d.kept()*d.alpha) + (1 - d.kept())
	d.alphaDue = now + d.AlphaPeriod.V
}

func (d *dcqcn) startLimiting(now unit.Time) {
	d.limited = true
	d.current = max(min(cmp.Or(d.FirstCNPRate.V, d.line), d.ceiling), d.MinRate.V)
	d.target = d.current
	d.alpha, d.alphaDue = float64(d.InitialAlpha.V)/device.AlphaScale, now+d.AlphaPeriod.V
	d.slotsFrom = now
}

func (d *dcqcn) Advance(now unit.Time, sent unit.Bytes) Grant {
	if d.bytesLeft != unlimited {
		if d.bytesLeft -= sent; d.bytesLeft <= 0 {
			d.bytesLeft = d.byteCounter()
			d.increase(&d.byteStage)
		}
	}
	for min(d.increaseDue, d.cutDue) <= now {
		if d.increaseDue <= d.cutDue { // on a tie the older timer goes first
			d.increaseDue += d.IncreasePeriod.V
			d.increase(&d.timerStage)
		} else {
			d.ageAlpha(d.cutDue)
			d.cut(d.cutDue)
		}
	}
	grant := Grant{Rate: d.current, Until: min(d.increaseDue, d.cutDue), Bytes: d.bytesLeft, Cuts: d.cuts}
	d.cuts = 0
	return grant
}

func (d *dcqcn) RateAt(now unit.Time) unit.Rate {
	trial := *d
	return trial.Advance(now, 0).Rate
}

// kept returns 1-g.
func (d *dcqcn) kept() float64 { return float64(d.AlphaKept.V) / device.AlphaScale }

// ageAlpha applies every alpha period that has ended by now, in one step (the paper's equation 2).
func (d *dcqcn) ageAlpha(now unit.Time) {
	if now < d.alphaDue {
		return
	}
	later := (now - d.alphaDue) / d.AlphaPeriod.V
	d.alphaDue += (later + 1) * d.AlphaPeriod.V
	d.alpha = float64(d.alpha * d.kept())
	if d.notified {
		d.alpha, d.notified = d.alpha+(1-d.kept()), false
	}
	d.alpha *= power(d.kept(), int64(later))
}

// power squares its way up, picking each factor without a branch. math.Pow takes several times as long.
func power(base float64, exponent int64) float64 {
	product := 1.0
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		factor := math.Float64bits(1)
		if bits := math.Float64bits(base); exponent&1 == 1 {
			factor = bits
		}
		product *= math.Float64frombits(factor)
	}
	return product
}

// cut lowers the rate and restarts recovery (equation 1).
func (d *dcqcn) cut(now unit.Time) {
	if d.ClampTarget.V || d.byteStage > 0 || d.ClampAfterTimer.V && d.timerStage > 0 {
		d.target = d.current
	}
	share := 1 - float64(d.alpha*device.AlphaScale/float64(int(1)<<d.CutShift.V))
	d.current = max(unit.Rate(float64(d.current)*max(share, float64(d.LeastKept.V))), d.MinRate.V)
	d.cuts++
	d.lastCut, d.cutDue = now, never
	d.timerStage, d.increaseDue = 0, now+d.IncreasePeriod.V
	d.byteStage, d.bytesLeft = 0, d.byteCounter()
}

func (d *dcqcn) byteCounter() unit.Bytes {
	return cmp.Or(unit.Bytes(d.ByteReset.V)*d.ByteResetUnit.V, unlimited)
}

// increase is one expiry of the timer or the byte counter (equations 3 and 4). The first F are fast
// recovery, as in the fluid model; hyper increase needs both to have passed F, or the timer alone
// when there is no byte counter.
func (d *dcqcn) increase(stage *int) {
	steps := d.FastRecoverySteps.V
	furthest, slowest := max(d.timerStage, d.byteStage), min(d.timerStage, d.byteStage)
	if d.ByteReset.V == 0 {
		slowest = d.timerStage
	}
	*stage++
	switch {
	case furthest < steps:
	case slowest <= steps:
		d.target += d.AdditiveStep.V
	case d.HyperGrows.V:
		d.target += d.HyperStep.V * unit.Rate(slowest-steps)
	default:
		d.target += d.HyperStep.V
	}
	d.target = min(d.target, d.ceiling)
	d.current = (d.current + d.target) / 2
	if d.ceiling-d.current < unit.Mbps { // halving never quite arrives; NICs count in Mb/s
		d.recovered()
	}
}

func (d *dcqcn) recovered() {
	d.current, d.increaseDue, d.bytesLeft = d.ceiling, never, unlimited
	if d.Releases.V && d.cutDue == never {
		d.current, d.limited = d.line, false
	}
}
