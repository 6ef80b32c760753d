package twin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A Twin is a fabric that can be simulated, beside what its counters showed. Each setting's origin
// says whether a device showed it or it is only assumed.
type Twin struct {
	*scenarios.Scenario
	Counters
	// Run is set when the counters are those of a simulation of Scenario, which then knows everything.
	Run *result.Run
	// KnowsTraffic is false when the scenario's flows are a guess. Estimate does better.
	KnowsTraffic bool
	// Sites holds, by PortID, what else the files say of each port.
	Sites []Site
	// Lab is the files that the counters came from; nil for a run.
	Lab *collect.Lab
}

// A Site is where a port of a twin is in the real lab. Any field may be missing.
type Site struct {
	Host *seen.Host
	NIC  *seen.NIC
	// Guessed is true when no file says what is at the other end of its link.
	Guessed bool
	// Measured is true when a file gives the link's length.
	Measured bool
}

// OfLab rebuilds a real fabric from its files. It fails if their settings cannot be simulated.
func OfLab(lab *collect.Lab) (*Twin, error) {
	d := &Draft{layout: lay(lab), inMemory: &scenarios.Draft{Configs: map[string]*nxos.Config{}, Origins: map[int]source.Origin{}}}
	d.describe()
	d.inMemory.File = text.File{Name: "the twin", Text: d.Text()}
	s, err := d.inMemory.Load()
	if err != nil {
		return nil, err
	}
	t := &Twin{Scenario: s, Lab: lab, Sites: make([]Site, s.Fabric.PortCount())}
	t.Ports, t.Timing = make([]seen.Counts, len(t.Sites)), d.timing()
	for i, w := range d.wires { // the loader numbers links, and their ends, in the order written
		for side, j := range w.ends {
			t.Sites[2*i+side] = Site{Host: j.host, NIC: j.nic, Guessed: w.guessed, Measured: w.delay > 0}
			t.Ports[2*i+side] = j.countsOver(t.Interval.V)
		}
	}
	return t, t.fitPayload()
}

// fitPayload corrects a guessed RoCE MTU that the counted frames contradict. ACKs can halve a port's
// mean frame, so only a factor of four tells.
func (t *Twin) fitPayload() (err error) {
	guess, counted := cmp.Or(t.Fabric.NICs...).MTU, t.Payload()
	if guess.Origin.Provenance == source.Assumed && counted >= unit.KiB && (counted > guess.V || 4*counted <= guess.V) {
		t.Scenario, err = t.Vary(scenarios.Variation{Set: []scenarios.Override{{Path: "nic.mtu", Value: counted.String()}}})
	}
	return err
}

// timing is that of the switch in the middle, as devices are not read at quite the same instants.
func (l *layout) timing() (timing seen.Timing) {
	var timed []seen.Timing
	for _, s := range l.lab.Switches {
		timing.Simulated = timing.Simulated || s.Simulated
		if s.Interval.V > 0 {
			timed = append(timed, s.Timing)
		}
	}
	if timed != nil {
		slices.SortFunc(timed, func(a, b seen.Timing) int { return cmp.Compare(a.Interval.V, b.Interval.V) })
		timing.Interval = timed[len(timed)/2].Interval
	}
	return timing
}

// countsOver leaves out the counts of a device that cover quite another time than the rest.
func (j *jack) countsOver(interval unit.Time) seen.Counts {
	counts, own := slices.Clone(j.shown.Counts), j.files.Interval.V
	if j.nic != nil {
		counts, own = j.nic.Counts, j.host.Interval.V
	}
	if interval > 0 && (own < interval/2 || own > 2*interval) {
		return nil
	}
	for _, class := range j.shown.Classes {
		if depth := class.Depth; depth.Known {
			counts = append(counts, seen.Count{Measure: Depth, Group: counter.Of(class.Group), Value: uint64(depth.V), Label: "queue depth", At: depth.At})
		}
	}
	return counts
}

// OfRun pairs a scenario with its own simulation.
func OfRun(s *scenarios.Scenario, run *result.Run) *Twin {
	t := &Twin{Scenario: s, Counters: CountersOf(s.Fabric, run), Run: run, KnowsTraffic: true}
	t.Sites = slices.Repeat([]Site{{Measured: true}}, len(t.Ports))
	return t
}

// Onto returns the same counters beside another description of the fabric, whose traffic is taken to be
// the real one. It reports whether any port is in both.
func (t *Twin) Onto(s *scenarios.Scenario) (*Twin, bool) {
	moved := &Twin{Scenario: s, Lab: t.Lab, KnowsTraffic: true, Sites: slices.Repeat([]Site{{Measured: true}}, s.Fabric.PortCount())}
	moved.Ports, moved.Timing = make([]seen.Counts, len(moved.Sites)), t.Timing
	own := t.Match(s.Fabric.Graph)
	for p, from := range own {
		moved.Ports[p], moved.Sites[p].Host, moved.Sites[p].NIC = t.Ports[from], t.Sites[from].Host, t.Sites[from].NIC
	}
	return moved, len(own) > 0
}

// WithTraffic returns the twin with another scenario's traffic, and whether it has every NIC that takes part.
func (t *Twin) WithTraffic(s *scenarios.Scenario) (*Twin, bool) {
	moved, own := *t, t.Match(s.Fabric.Graph)
	moved.Scenario, moved.KnowsTraffic = new(*t.Scenario), true
	moved.Flows, moved.Seed, moved.Duration, moved.Warmup = slices.Clone(s.Flows), s.Seed, s.Duration, s.Warmup
	for i, flow := range s.Flows {
		from, hasFrom := own[flow.From]
		to, hasTo := own[flow.To]
		if !hasFrom || !hasTo {
			return nil, false
		}
		moved.Flows[i].From, moved.Flows[i].To = from, to
	}
	return &moved, true
}

// Match returns the twin's port for each port of another graph that has one. Switch ports are matched
// by name, and NICs by the port that they face.
func (t *Twin) Match(g *topology.Graph) map[topology.PortID]topology.PortID {
	name := func(g *topology.Graph, p topology.PortID) string {
		return strings.ToLower(g.NodeAt(p).Name + ":" + nxos.CanonicalPort(g.End(p).Port))
	}
	byName, own := map[string]topology.PortID{}, map[topology.PortID]topology.PortID{}
	for p := range t.Fabric.PortIDs() {
		byName[name(t.Fabric.Graph, p)] = p
	}
	for p := range g.PortIDs() {
		if from, found := byName[name(g, p)]; found && g.NodeAt(p).IsSwitch && t.Fabric.Ports[from] != nil {
			if own[p] = from; !g.NodeAt(p.Peer()).IsSwitch && t.Fabric.NICs[from.Peer()] != nil {
				own[p.Peer()] = from.Peer()
			}
		}
	}
	return own
}
