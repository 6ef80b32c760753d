// Package knob says what tune may change, and to which values. Start at New. A Space turns a point
// of the unit cube into a Setting that the hardware can take: ecn.go, pfc.go and nic.go each add
// their knobs, and hardware.go reads the bounds from the fabric.
package knob

import (
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// The groups of knobs.
const (
	ECN = "ecn"
	PFC = "pfc"
	NIC = "nic"
)

// Names lists what New takes: the groups, then the NIC's parameters one by one.
func Names() []string {
	names := []string{ECN, PFC, NIC}
	for _, p := range Parameters() {
		names = append(names, p.Name)
	}
	return names
}

// A Point has a coordinate for each knob. Those outside 0 to 1 count as the nearer end.
type Point = []float64

// A Setting is a change to today's values. The zero Setting changes nothing.
type Setting struct {
	Set   []scenarios.Override
	Label string // the same in a few words
}

func (s *Setting) add(path, value string) {
	s.Set = append(s.Set, scenarios.Override{Path: path, Value: value})
}

func (s *Setting) describe(words string) {
	s.Label = strings.TrimPrefix(s.Label+", "+words, ", ")
}

// Key is the same for equal settings, and only for those.
func (s Setting) Key() string {
	var key strings.Builder
	for _, o := range s.Set {
		key.WriteString(o.String() + " ")
	}
	return key.String()
}

// A dial is one or more knobs that are set together.
type dial interface {
	today() Point
	turn(to Point, s *Setting)
}

// A Space is all the settings that a search may try.
type Space struct {
	hardware *hardware
	dials    []dial
	ramp     *rampDial // the first dial, if ECN is searched
	// MovesPFC is true when the pause threshold is among the knobs.
	MovesPFC bool
}

// New returns the space of the named knobs that suits all the scenarios. No names means ECN.
func New(names []string, all []*scenarios.Scenario) (*Space, error) {
	var nowhere source.Position
	wanted := map[string]bool{ECN: len(names) == 0}
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(Names(), name) {
			return nil, source.Problemf(nowhere, "--knobs: %.60q is not a knob: %s", name, source.Suggest(name, Names()))
		}
		wanted[name] = true
	}
	h, err := readHardware(all)
	if err != nil {
		return nil, err
	}
	s := &Space{hardware: h, MovesPFC: wanted[PFC]}
	if wanted[ECN] {
		s.ramp = newRampDial(h)
		s.dials = append(s.dials, s.ramp)
	}
	if wanted[PFC] {
		pause, err := newPauseDial(h)
		if err != nil {
			return nil, err
		}
		s.dials = append(s.dials, pause)
	}
	for _, p := range Parameters() {
		if !wanted[p.Name] && (!wanted[NIC] || !p.usual) {
			continue
		}
		if h.nic == nil {
			return nil, source.Problemf(nowhere, "--knobs: no NIC runs DCQCN, so its parameters do nothing: set nic.cc to dcqcn")
		}
		s.dials = append(s.dials, newNICDial(h, p))
	}
	return s, nil
}

// Today returns the point that is nearest to today's settings.
func (s *Space) Today() (p Point) {
	for _, d := range s.dials {
		p = append(p, d.today()...)
	}
	return p
}

// At returns the setting at a point.
func (s *Space) At(p Point) (setting Setting) {
	for _, d := range s.dials {
		n := len(d.today())
		d.turn(p[:n], &setting)
		p = p[n:]
	}
	return setting
}

// A span is the range of a knob. Its scale is logarithmic, as thresholds act by their ratios.
type span struct{ least, most float64 }

func (s span) value(x float64) float64 {
	return s.least * math.Pow(max(s.most/s.least, 1), min(max(x, 0), 1))
}

func (s span) place(value float64) float64 {
	if s.most <= s.least || value <= s.least {
		return 0
	}
	return min(math.Log(value/s.least)/math.Log(s.most/s.least), 1)
}
