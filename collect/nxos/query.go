package nxos

import (
	"regexp"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Platform names the platform whose own commands the config uses. Nexus 3000 and 9000 syntax does
// not tell the model, and a config that mixes it with the 5600's tells nothing.
func (c *Config) Platform() (name string, evidence []finding.Evidence, ok bool) {
	if c.signs[family5600] == nil || !c.mayBe5600() {
		return "", nil, false
	}
	for _, line := range c.signs[family5600] {
		evidence = append(evidence, line.Evidence())
	}
	return profile.Nexus5600, evidence, true
}

func (c *Config) mayBe5600() bool {
	return c.dialect == Nexus5000 || c.dialect == UnknownDialect && !c.marksInQueues()
}

// Hostname returns the name that the config gives its switch.
func (c *Config) Hostname() seen.Fact[string] { return c.hostname }

// Dialect returns the family that the config's commands and release point to.
func (c *Config) Dialect() Dialect { return c.dialect }

// A Port is what a config says of an Ethernet port or a port-channel. What it leaves unsaid is unknown.
type Port struct {
	Name        string          // in full, as in Ethernet1/5
	At          source.Position // where the config first names it
	Description seen.Fact[string]
	Rate        seen.Fact[unit.Rate]  // from speed or a breakout
	MTU         seen.Fact[unit.Bytes] // the interface's own; ApplyPort gives the limit of each class
	Channel     seen.Fact[string]     // the port-channel that it is a member of
	Shutdown    seen.Fact[bool]
	PFCMode     seen.Fact[string] // on, off or auto
	// ObeysPause and SendsPause are link-level flow control (IEEE 802.3x).
	ObeysPause, SendsPause seen.Fact[bool]
}

// Ports returns those that the config names, with what they take from port-channels and profiles.
func (c *Config) Ports() []Port {
	ports := make([]Port, len(c.portOrder))
	for i, name := range c.portOrder {
		ports[i], _ = c.Port(name)
	}
	return ports
}

// Port returns one of Ports, by any spelling of its name.
func (c *Config) Port(name string) (Port, bool) {
	name = stanzaName(name)
	s := c.stanzaOf(name)
	if s.speed.v == 0 {
		s.speed.line = nil
	}
	return Port{
		Name: name, At: s.at, Description: s.description.fact(), Rate: s.speed.fact(), MTU: s.mtu.fact(), Channel: s.channel.fact(),
		Shutdown: s.shutdown.fact(), PFCMode: s.pfcMode.fact(), ObeysPause: s.obeysPause.fact(), SendsPause: s.sendsPause.fact(),
	}, c.ports[name] != nil
}

func (s stated[T]) fact() seen.Fact[T] {
	if !s.given() || s.line.builtIn != nil {
		return seen.Fact[T]{}
	}
	return seen.Shown(s.v, s.line.At)
}

// Evidence quotes the line.
func (l *Line) Evidence() finding.Evidence { return finding.Evidence{At: l.At, Text: l.Text} }

// Quote returns the line that a setting came from, if it came from this config.
func (c *Config) Quote(origin source.Origin) (finding.Evidence, bool) {
	line := c.byPosition[origin.At]
	if line == nil {
		return finding.Evidence{}, false
	}
	return line.Evidence(), true
}

// Rates returns the port speeds that `hardware random-detect` or `hardware pq-drain` names, slowest first.
func (c *Config) Rates() []unit.Rate {
	var rates []unit.Rate
	for i, rate := range hardwareSpeeds {
		marks := func(r stated[perSpeed[bareRamp]]) bool { return r.v[i].kmax > 0 }
		if c.drain.v[i] > 0 || slices.ContainsFunc(c.ramps[:], marks) {
			rates = append(rates, rate)
		}
	}
	return rates
}

// Routed returns the line that makes a port routed, so that its frames carry no VLAN tag.
func (c *Config) Routed(port string) (finding.Evidence, bool) {
	routed := c.stanzaOf(port).routed
	if !routed.v {
		return finding.Evidence{}, false
	}
	return routed.line.Evidence(), true
}

// BareVOQLimit returns a `hardware unicast voq-limit` line that gives no threshold.
func (c *Config) BareVOQLimit() (finding.Evidence, bool) {
	if !c.voqCells.given() || c.voqCells.v != 0 {
		return finding.Evidence{}, false
	}
	return c.voqCells.line.Evidence(), true
}

// PortGroups sorts the ports that have a policy or a PFC mode of their own, or their port-channel's,
// into groups with the same settings. A port-channel appears only if the config gives it no members.
func (c *Config) PortGroups() [][]string {
	type settings struct {
		policies [slots]string
		watchdog portWatchdog
		pfcMode  string
		mtu      unit.Bytes
		routed   bool
	}
	var groups [][]string
	index := map[settings]int{}
	for _, name := range c.portNames() {
		s := c.stanzaOf(name)
		if s.policies == c.system.policies && !s.pfcMode.given() {
			continue
		}
		key := settings{watchdog: s.watchdog.v, pfcMode: s.pfcMode.v, mtu: s.mtu.v, routed: s.routed.v}
		for at, attached := range s.policies {
			key.policies[at] = attached.v
		}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], name)
	}
	return groups
}

// portNames leaves out the port-channels whose members it lists.
func (c *Config) portNames() []string {
	hasMembers := map[string]bool{}
	for _, s := range c.ports {
		hasMembers[s.channel.v] = true
	}
	return slices.DeleteFunc(slices.Clone(c.portOrder), func(name string) bool { return hasMembers[name] })
}

// A Subject is a part of a switch's behaviour that a line may bear on.
type Subject struct{ keywords *regexp.Regexp }

func subject(keywords string) Subject {
	return Subject{regexp.MustCompile(`(?i)\b(policy|class|` + keywords + `)\b| \.\.\.$`)}
}

// The subjects. A policy, a class or a line of unknown meaning may bear on any of them.
var (
	Classification = subject("match|set|untagged|table-map")
	Marking        = subject("random-detect|afd|ecn|congestion-control")
	Pausing        = subject("pause|priority-flow-control mode")
	Scheduling     = subject("bandwidth|priority( level|$)|wrr-queue")
)

// Doubts returns the lines that are not understood and may bear on one of the subjects.
func (c *Config) Doubts(subjects ...Subject) []finding.Evidence {
	var doubts []finding.Evidence
	for i := range c.Lines {
		line := &c.Lines[i]
		if line.Status == NotUnderstood && slices.ContainsFunc(subjects, func(s Subject) bool { return s.keywords.MatchString(line.Text) }) {
			doubts = append(doubts, line.Evidence())
		}
	}
	return doubts
}
