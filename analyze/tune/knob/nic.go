package knob

import (
	"fmt"
	"math"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Parameter is one of DCQCN's, under NVIDIA's name and in NVIDIA's unit, which is whole.
type Parameter struct {
	Name   string
	Folder string // under /sys/class/net/DEVICE/ecn
	Of     func(*device.DCQCN) float64

	usual  bool // the group nic has it
	values span // within the range that the adapter takes
	isRate bool // so the slowest host bounds it too
	// below, when set, makes values the distance under it, which is what acts by its ratio.
	below float64
}

// Parameters returns those that can be searched.
func Parameters() []Parameter {
	const sender, receiver = "roce_rp", "roce_np"
	mbps := func(r unit.Rate) float64 { return float64(r) / float64(unit.Mbps) }
	return []Parameter{
		{Name: "rpg_time_reset", Folder: sender, usual: true, values: span{10, 2000},
			Of: func(d *device.DCQCN) float64 { return d.IncreasePeriod.V.Microseconds() }},
		{Name: "rpg_ai_rate", Folder: sender, usual: true, values: span{1, 1000}, isRate: true,
			Of: func(d *device.DCQCN) float64 { return mbps(d.AdditiveStep.V) }},
		{Name: "rpg_hai_rate", Folder: sender, usual: true, values: span{10, 5000}, isRate: true,
			Of: func(d *device.DCQCN) float64 { return mbps(d.HyperStep.V) }},
		{Name: "rate_reduce_monitor_period", Folder: sender, usual: true, values: span{1, 200},
			Of: func(d *device.DCQCN) float64 { return d.CutPeriod.V.Microseconds() }},
		{Name: "dce_tcp_g", Folder: sender, usual: true, values: span{1, 256}, below: device.AlphaScale,
			Of: func(d *device.DCQCN) float64 { return float64(d.AlphaKept.V) }},
		{Name: "dce_tcp_rtt", Folder: sender, values: span{1, 200},
			Of: func(d *device.DCQCN) float64 { return d.AlphaPeriod.V.Microseconds() }},
		{Name: "initial_alpha_value", Folder: sender, values: span{16, 1023},
			Of: func(d *device.DCQCN) float64 { return float64(d.InitialAlpha.V) }},
		{Name: "rpg_min_dec_fac", Folder: sender, values: span{1, 50}, below: 100,
			Of: func(d *device.DCQCN) float64 { return 100 * float64(d.LeastKept.V) }},
		{Name: "rpg_min_rate", Folder: sender, values: span{1, 5000}, isRate: true,
			Of: func(d *device.DCQCN) float64 { return mbps(d.MinRate.V) }},
		{Name: "min_time_between_cnps", Folder: receiver, values: span{1, 200},
			Of: func(d *device.DCQCN) float64 { return d.CNPSpacing.V.Microseconds() }},
	}
}

type nicDial struct {
	Parameter
	now float64
}

func newNICDial(h *hardware, p Parameter) nicDial {
	if p.isRate {
		const share = 10 // a tenth of the line in one step is already no control
		line := h.slowestHost
		if most := h.nic.DCQCN.MaxRate.V; most > 0 {
			line = min(line, most)
		}
		p.values.most = min(p.values.most, float64(line/unit.Mbps)/share)
	}
	return nicDial{p, p.Of(&h.nic.DCQCN)}
}

// flip goes between a value and its place on the span, either way.
func (d nicDial) flip(value float64) float64 {
	if d.below > 0 {
		return d.below - value
	}
	return value
}

func (d nicDial) today() Point { return Point{d.values.place(d.flip(d.now))} }

func (d nicDial) turn(to Point, s *Setting) {
	value := fmt.Sprint(int(d.flip(math.Round(unit.Significant(d.values.value(to[0]), 2)))))
	s.add("nic.dcqcn."+d.Name, value)
	s.describe(d.Name + " " + value)
}
