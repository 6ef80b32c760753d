package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// A matcher finds the scenario's port for each port of a lab.
type matcher struct {
	*Observation
	scenario *scenarios.Scenario
	lab      *collect.Lab
	nodes    map[string]topology.NodeID
	ports    []map[string]topology.PortID // by NodeID

	switchPorts map[switchPort]topology.PortID
	nics        map[*seen.NIC]topology.PortID
}

type switchPort struct {
	*collect.Switch
	name string
}

var punctuation = regexp.MustCompile(`[^\pL\pN_]+`)

// nameKey is the same for a name as typed, as import writes it and as a simulated device gives it.
func nameKey(name string) string {
	return strings.ToLower(strings.Trim(punctuation.ReplaceAllString(name, "-"), "-_"))
}

func portKey(name string) string { return nameKey(nxos.CanonicalPort(name)) }

func newMatcher(s *scenarios.Scenario, lab *collect.Lab, o *Observation) *matcher {
	m := &matcher{
		Observation: o, scenario: s, lab: lab, nodes: map[string]topology.NodeID{},
		switchPorts: map[switchPort]topology.PortID{}, nics: map[*seen.NIC]topology.PortID{},
	}
	nodeName, portName := func(id int) string { return s.Fabric.Nodes[id].Name }, func(p topology.PortID) string { return s.Fabric.End(p).Port }
	if o.Simulated {
		if shown, err := mirror.New(s.Fabric, nil); err == nil {
			nodeName, portName = func(id int) string { return shown.Devices[id].Name }, shown.PortName
		}
	}
	for id, node := range s.Fabric.Nodes {
		m.nodes[nameKey(nodeName(id))], m.ports = topology.NodeID(id), append(m.ports, map[string]topology.PortID{})
		for _, p := range node.Ports {
			m.ports[id][portKey(portName(p))] = p
		}
	}
	return m
}

func (m *matcher) node(name string, isSwitch bool) (topology.NodeID, bool) {
	for _, spelling := range []string{name, seen.ShortName(name)} {
		if id, found := m.nodes[nameKey(spelling)]; found && name != "" && m.scenario.Fabric.Nodes[id].IsSwitch == isSwitch {
			return id, true
		}
	}
	return 0, false
}

func (m *matcher) take(p topology.PortID, counts seen.Counts, timing *seen.Timing) bool {
	if m.devices[p] != nil {
		return false
	}
	m.devices[p], m.Counters.Ports[p], m.Intervals[p] = timing, counts, timing.Interval.V
	return true
}

func (m *matcher) matchSwitch(sw *collect.Switch) {
	var ports map[string]topology.PortID
	name := cmp.Or(sw.Name.V, "the unnamed switch")
	if id, found := m.node(sw.Name.V, true); found {
		ports = m.ports[id]
	} else if ports = m.portsOfOneChassis(); ports != nil {
		m.Match.remark("No switch of the scenario has the name of %s, so its ports were matched by their own names.", name)
	} else {
		m.Match.OnlyInCapture = append(m.Match.OnlyInCapture, name)
		return
	}
	for _, port := range sw.Ports {
		if p, found := ports[portKey(port.Name)]; found && m.take(p, port.Counts, &sw.Timing) {
			m.switchPorts[switchPort{sw, portKey(port.Name)}] = p
			m.compareSettings(p, sw, port.Name)
		} else if collect.IsFrontPort(port.Name) && hasCounted(port.Counts) {
			m.Match.OnlyInCapture = append(m.Match.OnlyInCapture, name+":"+port.Name)
		}
	}
}

// portsOfOneChassis serves a lone switch whose name matches none, as in a paste with no prompt. It
// returns nil unless a port's name alone tells which port of the scenario it is.
func (m *matcher) portsOfOneChassis() map[string]topology.PortID {
	if len(m.lab.Switches) > 1 {
		return nil
	}
	all := map[string]topology.PortID{}
	for id, ports := range m.ports {
		for key, p := range ports {
			if !m.scenario.Fabric.Nodes[id].IsSwitch {
				break
			} else if _, met := all[key]; met {
				return nil
			}
			all[key] = p
		}
	}
	return all
}

func hasCounted(counts seen.Counts) bool {
	return slices.ContainsFunc(counts, func(c seen.Count) bool { return c.Value > 0 })
}

// matchHosts goes by names first, and then by the switch port that a NIC is cabled to.
func (m *matcher) matchHosts() {
	facing := map[*seen.NIC]topology.PortID{}
	for _, link := range m.lab.Links {
		if p, found := m.portAt(link.Ends[0]); found && link.Ends[1].NIC != nil && m.scenario.Fabric.NICs[p.Peer()] != nil {
			facing[link.Ends[1].NIC] = p.Peer()
		}
	}
	byCable := func(_ *seen.Host, n *seen.NIC) (p topology.PortID, found bool) {
		p, found = facing[n]
		return p, found
	}
	for _, find := range []func(*seen.Host, *seen.NIC) (topology.PortID, bool){m.nicNamed, byCable} {
		for _, h := range m.lab.Hosts {
			for _, n := range h.NICs {
				if _, isMatched := m.nics[n]; isMatched {
					continue
				}
				if p, found := find(h, n); found && m.take(p, n.Counts, &h.Timing) {
					m.nics[n] = p
				}
			}
		}
	}
	for _, h := range m.lab.Hosts {
		for _, n := range h.NICs {
			if _, isMatched := m.nics[n]; !isMatched && hasCounted(n.Counts) {
				m.Match.OnlyInCapture = append(m.Match.OnlyInCapture, strings.TrimSuffix(cmp.Or(h.Name.V, "an unnamed host")+"/"+collect.NICName(n), "/"))
			}
		}
	}
}

func (m *matcher) nicNamed(h *seen.Host, n *seen.NIC) (topology.PortID, bool) {
	id, found := m.node(h.Name.V, false)
	if !found {
		return 0, false
	}
	if own := m.scenario.Fabric.Nodes[id].Ports; len(own) == 1 && len(h.NICs) == 1 {
		return own[0], true
	}
	p, found := m.ports[id][portKey(collect.NICName(n))]
	return p, found
}

func (m *matcher) portAt(end collect.End) (p topology.PortID, found bool) {
	if end.NIC != nil {
		p, found = m.nics[end.NIC]
	} else {
		p, found = m.switchPorts[switchPort{end.Switch, portKey(end.Port)}]
	}
	return p, found
}

func (m *matcher) compareCabling() {
	f := m.scenario.Fabric
	for _, link := range m.lab.Links {
		a, hasA := m.portAt(link.Ends[0])
		b, hasB := m.portAt(link.Ends[1])
		if hasA && hasB && a.Peer() != b {
			m.Match.differ(f.PortName(a), "peer", f.PortName(b), f.PortName(a.Peer()))
		}
	}
}

// listMissing names a device once when none of its ports was counted.
func (m *matcher) listMissing() {
	f := m.scenario.Fabric
	for _, node := range f.Nodes {
		var missing []string
		for _, p := range node.Ports {
			if len(m.Counters.Ports[p]) == 0 {
				missing = append(missing, f.PortName(p))
			}
		}
		if m.Match.Ports += len(node.Ports) - len(missing); len(missing) == len(node.Ports) {
			missing = []string{node.Name}
		}
		m.Match.OnlyInScenario = append(m.Match.OnlyInScenario, missing...)
	}
}

// A Match is the account of how a capture's devices and a scenario's correspond.
type Match struct {
	Ports          int          `json:"ports_matched"`
	OnlyInCapture  []string     `json:"only_in_capture"`  // switches, and ports that counted something
	OnlyInScenario []string     `json:"only_in_scenario"` // devices and ports with no counters
	Settings       []Difference `json:"settings_that_differ"`
	Remarks        []string     `json:"remarks"`
}

// A Difference is a setting that some ports show and the scenario does not have.
type Difference struct {
	Key      string   `json:"key"`
	Observed string   `json:"observed"`
	Scenario string   `json:"scenario"`
	Ports    []string `json:"ports"`
}

func (m *Match) remark(format string, args ...any) {
	m.Remarks = append(m.Remarks, fmt.Sprintf(format, args...))
}

func (m *Match) differ(port, key, observed, scenario string) {
	i := slices.IndexFunc(m.Settings, func(d Difference) bool { return d.Key == key && d.Observed == observed && d.Scenario == scenario })
	if i < 0 {
		i, m.Settings = len(m.Settings), append(m.Settings, Difference{Key: key, Observed: observed, Scenario: scenario})
	}
	m.Settings[i].Ports = append(m.Settings[i].Ports, port)
}
