package knob

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

// A Ramp is a set of marking thresholds.
type Ramp struct {
	Name       string
	Kmin, Kmax unit.Bytes
	Pmax       unit.Fraction
}

// Published returns the thresholds that people usually start from.
func Published() []Ramp {
	return []Ramp{
		{"DCQCN paper", 5 * unit.KB, 200 * unit.KB, 0.01},        // Zhu et al., SIGCOMM 2015
		{"Cisco blueprint", 150 * unit.KB, 3000 * unit.KB, 0.07}, // recalled from its AI/ML blueprint, for 100G
		{"SONiC default", unit.MiB, 2 * unit.MiB, 0.05},          // the WRED profile of sonic-buildimage
	}
}

func (r Ramp) label(withPmax bool) string {
	label := fmt.Sprintf("Kmin %s, Kmax %s", r.Kmin.Short(), r.Kmax.Short())
	if withPmax {
		label += ", Pmax " + r.Pmax.Short()
	}
	return label
}

// Exactly returns the setting that gives every port r, whether or not the hardware can take it.
func (r Ramp) Exactly() Setting {
	s := Setting{Label: r.label(true)}
	s.add("switch.ecn.enabled", "true")
	addDepths(&s, "switch", r.Kmin, r.Kmax)
	s.add("switch.ecn.pmax", r.Pmax.String())
	return s
}

func addDepths(s *Setting, block string, kmin, kmax unit.Bytes) {
	s.add(block+".ecn.kmin", kmin.String())
	s.add(block+".ecn.kmax", kmax.String())
}

func isDepthOfRamp(path string) bool {
	return strings.HasSuffix(path, ".ecn.kmin") || strings.HasSuffix(path, ".ecn.kmax")
}

// percents are the probabilities that NX-OS and SONiC take, which are whole.
var percents = span{1, 100}

// deepestRamp is the recalled top of the range of a Nexus 9000's random-detect. A 5600's is higher.
const deepestRamp = 50 * unit.MiB

// A rampDial sets Kmin, Kmax and Pmax. Kmax is placed between Kmin and the top, so every point is legal.
type rampDial struct {
	*hardware
	kmins  span
	top    unit.Bytes // of Kmax
	felt   span       // the depths at which a threshold can make a difference
	faster []scaled
}

// A scaled speed has deeper thresholds today than the slowest has, and keeps that proportion.
type scaled struct {
	rate   unit.Rate
	factor float64
}

func newRampDial(h *hardware) *rampDial {
	d := &rampDial{hardware: h, top: min(h.pool, deepestRamp)}
	d.kmins = span{float64(h.frame), float64(d.top)}
	d.felt = d.kmins
	slowest := h.ports[0]
	for i, p := range h.ports[1:] {
		factor := min(float64(p.kmax)/float64(max(slowest.kmax, 1)), float64(p.rate)/float64(slowest.rate))
		if p.rate != h.ports[i].rate && factor > 1 {
			d.faster = append(d.faster, scaled{p.rate, factor})
		}
	}
	return d
}

func (d *rampDial) kmaxes(kmin float64) span { return span{kmin, float64(d.top)} }

func (d *rampDial) today() Point {
	p := d.ports[0]
	return d.place(Ramp{Kmin: p.kmin, Kmax: p.kmax, Pmax: p.ECN.Pmax.V})
}

func (d *rampDial) place(r Ramp) Point {
	x := d.kmins.place(float64(r.Kmin))
	p := Point{x, d.kmaxes(d.kmins.value(x)).place(float64(r.Kmax)), percents.place(100 * float64(r.Pmax))}
	if d.lacksPmax {
		return p[:2]
	}
	return p
}

func (d *rampDial) at(p Point) Ramp {
	kmin := d.kmins.value(p[0])
	r := Ramp{Kmin: d.threshold(kmin, d.top), Kmax: d.threshold(d.kmaxes(kmin).value(p[1]), d.top), Pmax: d.ports[0].ECN.Pmax.V}
	if !d.lacksPmax {
		r.Pmax = unit.Fraction(math.Round(percents.value(p[2])) / 100)
	}
	return r
}

// Effect returns coordinates in which settings that act alike lie close together. Ramps far apart in
// Kmax and Pmax can have the same slope, so a ramp is given by the depths at which it marks some shares.
func (s *Space) Effect(p Point) (effect []float64) {
	if d := s.ramp; d != nil {
		r := d.at(p)
		for _, share := range []float64{0.001, 0.01, 0.1, 1} {
			effect = append(effect, d.felt.place(float64(r.Kmin)+min(share/float64(r.Pmax), 1)*float64(r.Kmax-r.Kmin)))
		}
	}
	return append(effect, p[s.RampKnobs():]...)
}

func (d *rampDial) turn(to Point, s *Setting) {
	r := d.at(to)
	if slices.ContainsFunc(d.ports, func(p port) bool { return !p.ECN.Enabled.V }) {
		s.add("switch.ecn.enabled", "true")
	}
	addDepths(s, "switch", r.Kmin, r.Kmax)
	if !d.lacksPmax {
		s.add("switch.ecn.pmax", r.Pmax.String())
	}
	most := min(d.pool, deepestRamp)
	for _, f := range d.faster {
		addDepths(s, "switch.by_rate."+f.rate.String(), d.threshold(f.factor*float64(r.Kmin), most), d.threshold(f.factor*float64(r.Kmax), most))
	}
	s.describe(r.label(!d.lacksPmax))
}

// Narrow leaves out the ramps that could never mark, given how deep a queue gets with no marking.
// Kmax may lie far above that, as only so can the slope be gentler than a Pmax of 1% makes it.
func (s *Space) Narrow(deepest unit.Bytes) {
	const gentlest = 32
	if d := s.ramp; d != nil && !s.MovesPFC {
		deepest = max(deepest, 16*d.frame)
		d.top = min(d.top, gentlest*deepest)
		d.kmins.most, d.felt.most = float64(min(d.top, deepest)), float64(min(d.top, deepest+deepest/2))
	}
}

// RampKnobs returns how many of a point's first coordinates belong to the ramp.
func (s *Space) RampKnobs() int {
	if s.ramp == nil {
		return 0
	}
	return len(s.ramp.today())
}

// Near returns the point nearest to a ramp, with the other knobs as they are today.
func (s *Space) Near(r Ramp) Point {
	p := s.Today()
	if s.ramp != nil {
		copy(p, s.ramp.place(r))
	}
	return p
}

// Harshest returns the setting that marks whatever finds a frame ahead of it, and changes nothing else.
func (s *Space) Harshest() (setting Setting) {
	newRampDial(s.hardware).turn(Point{0, 0, 1}, &setting)
	return setting
}

// PFCAlone returns the setting with no marking, and with PFC on if the scenarios can have it.
func (s *Space) PFCAlone(all []*scenarios.Scenario) Setting {
	setting := Setting{Label: "no marking"}
	setting.add("switch.ecn.enabled", "false")
	if !slices.ContainsFunc(s.hardware.ports, func(p port) bool { return p.lossless }) {
		lossless := Setting{slices.Clone(setting.Set), "no marking, PFC on"}
		lossless.add("switch.pfc.enabled", "true")
		refuses := func(one *scenarios.Scenario) bool {
			_, err := one.Vary(scenarios.Variation{Set: lossless.Set})
			return err != nil
		}
		if !slices.ContainsFunc(all, refuses) {
			return lossless
		}
	}
	return setting
}
