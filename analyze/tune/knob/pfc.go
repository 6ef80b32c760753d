package knob

import (
	"fmt"
	"math"
	"slices"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// newPauseDial moves the pause threshold in the form that the switches have it: fixed, or as alpha.
func newPauseDial(h *hardware) (dial, error) {
	lossless := slices.DeleteFunc(slices.Clone(h.ports), func(p port) bool { return !p.lossless })
	if len(lossless) == 0 {
		return nil, source.Problemf(source.Position{}, "--knobs: PFC is off for RoCE, so its threshold does nothing: set switch.pfc.enabled")
	}
	pfc := &lossless[0].PFC
	if slices.ContainsFunc(lossless, func(p port) bool { return p.PFC.Dynamic() != pfc.Dynamic() }) {
		return nil, source.Problemf(source.Position{}, "--knobs: some ports pause at a fixed xoff and others by alpha, so no one value suits them: leave out pfc")
	}
	if pfc.Dynamic() {
		return alphaDial{pfc.Alpha.V}, nil
	}
	// Above its fair share a port could find the pool empty before it reaches its threshold.
	most := max(h.fairShare, min(pfc.XOFF.V, h.pool))
	return xoffDial{h, span{float64(min(8*h.frame, pfc.XOFF.V)), float64(most)}, pfc.XOFF.V, pfc.ResumeGap()}, nil
}

// alphas are taken as powers of two, as SONiC's dynamic_th is.
var alphas = span{1.0 / 128, 8}

type alphaDial struct{ now unit.Factor }

func (d alphaDial) today() Point { return Point{alphas.place(float64(d.now))} }

func (alphaDial) turn(to Point, s *Setting) {
	power := int(math.Round(math.Log2(alphas.value(to[0]))))
	alpha := fmt.Sprint(1 << max(power, 0))
	if power < 0 {
		alpha = fmt.Sprint("1/", 1<<-power)
	}
	s.add("switch.pfc.alpha", alpha)
	s.describe("alpha " + alpha)
}

// An xoffDial keeps today's gap between pausing and resuming.
type xoffDial struct {
	*hardware
	depths   span
	now, gap unit.Bytes
}

func (d xoffDial) today() Point { return Point{d.depths.place(float64(d.now))} }

func (d xoffDial) turn(to Point, s *Setting) {
	xoff := d.threshold(d.depths.value(to[0]), unit.Bytes(d.depths.most))
	gap := max(min(d.gap, xoff/2), 1).RoundUp(d.step)
	s.add("switch.pfc.xoff", xoff.String())
	s.add("switch.pfc.xon", (xoff - gap).String())
	s.describe("xoff " + xoff.Short())
}
