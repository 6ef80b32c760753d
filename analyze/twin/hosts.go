package twin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// guessHosts puts a host on each port that is in use and has no known neighbour, as many NICs send no
// LLDP. Then it makes up enough for an incast, wherever switches that are cabled together have too few.
func (l *layout) guessHosts() {
	const fewest = 3
	l.findUncabled()
	hosts := map[*node]map[*node]bool{}
	for _, s := range l.switches {
		for _, port := range s.freePorts() {
			if port.Up.V || pausesSent(port)+pausesReceived(port)+count(port.Counts, seen.RxBytes) > 0 {
				l.guessHost(s, port.Name)
			}
		}
		if hosts[s.root()] == nil {
			hosts[s.root()] = map[*node]bool{}
		}
		for _, j := range s.jacks {
			if !j.peer.isSwitch {
				hosts[s.root()][j.peer.node] = true
			}
		}
	}
	for _, s := range l.switches {
		have := len(hosts[s.root()])
		need := max(fewest-have, len(l.uncabled))
		if s.hasOnlyPausingGuesses() {
			need = max(need, 1) // something must receive
		}
		if have >= 2 && len(l.uncabled) == 0 && slices.ContainsFunc(s.jacks, func(j *jack) bool { return !j.wire.guessed }) {
			continue
		}
		for _, port := range s.sparePorts(need) {
			hosts[s.root()][l.guessHost(s, port)] = true
		}
	}
}

// findUncabled keeps the hosts that no link reaches for the guessed ports, if that is true of them all.
func (l *layout) findUncabled() {
	anyCabled := len(l.hosts) > 0
	for _, h := range l.lab.Hosts {
		switch {
		case l.nodes[identity{host: h}] != nil:
		case anyCabled:
			l.leftOut = append(l.leftOut, "the host in "+firstPlace(h).Short()+", as no neighbour or cabling row leads to it")
		default:
			l.uncabled = append(l.uncabled, h)
		}
	}
}

func (l *layout) guessHost(s *node, port string) *node {
	var end collect.End
	if len(l.uncabled) > 0 {
		end.Host, l.uncabled = l.uncabled[0], l.uncabled[1:]
		end.Device, end.NIC = end.Host.Name.V, busiestNIC(end.Host)
	}
	near := l.jack(s, collect.End{Port: port})
	rate := near.shown.Rate.V
	if end.NIC != nil {
		rate = cmp.Or(rate, end.NIC.Rate.V)
	}
	w := l.join(near, l.jack(l.node(end), end), rate)
	w.guessed, w.remarks = true, []string{cmp.Or(near.shown.Note, near.shown.Description.V)}
	return near.peer.node
}

// busiestNIC prefers the NIC of which most is known. Where only sysfs shows any, it takes a live Ethernet port.
func busiestNIC(h *seen.Host) *seen.NIC {
	nics := h.NICs
	if len(nics) == 0 {
		nics = slices.DeleteFunc(slices.Clone(h.SysfsNICs), func(n *seen.NIC) bool { return n.InfiniBand.V || n.Up.Known && !n.Up.V })
	}
	if len(nics) == 0 {
		return nil
	}
	return slices.MaxFunc(nics, func(a, b *seen.NIC) int {
		return cmp.Or(len(shownKeys(a))-len(shownKeys(b)), cmp.Compare(count(a.Counts, seen.TxBytes), count(b.Counts, seen.TxBytes)), cmp.Compare(a.Rate.V, b.Rate.V))
	})
}

// freePorts returns the shown ports that could take a host, those that paused most first.
func (n *node) freePorts() []*seen.SwitchPort {
	free := slices.DeleteFunc(slices.Clone(n.files.Ports), func(p *seen.SwitchPort) bool {
		return !collect.IsFrontPort(p.Name) || isDown(p) || len(p.Neighbours) > 0 || n.ports[strings.ToLower(p.Name)]
	})
	slices.SortStableFunc(free, func(a, b *seen.SwitchPort) int {
		return cmp.Or(cmp.Compare(pausesSent(b), pausesSent(a)), cmp.Compare(pausesReceived(b), pausesReceived(a)))
	})
	return free
}

func (n *node) hasOnlyPausingGuesses() bool {
	return !slices.ContainsFunc(n.jacks, func(j *jack) bool { return !j.wire.guessed || pausesSent(j.shown) == 0 })
}

// sparePorts names ports for made-up hosts: those that the switch shows, then those with QoS lines
// of their own, then any.
func (n *node) sparePorts(need int) (names []string) {
	add := func(name string) {
		if len(names) < need && collect.IsFrontPort(name) && !n.ports[strings.ToLower(name)] && !slices.Contains(names, name) && !isDown(new(n.files.Port(name))) {
			names = append(names, name)
		}
	}
	for _, port := range n.freePorts() {
		add(port.Name)
	}
	if config := n.files.Config; config != nil {
		groups := config.PortGroups()
		slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
		for _, name := range slices.Concat(groups...) {
			add(name)
		}
	}
	for number := 1; len(names) < need; number++ {
		add(fmt.Sprint("Ethernet1/", number))
	}
	return names
}

func count(counts seen.Counts, m seen.Measure) float64 {
	c, _ := counts.Of(m)
	return float64(c.Value)
}

func pausesSent(p *seen.SwitchPort) float64     { return count(p.Counts, seen.PauseTx) }
func pausesReceived(p *seen.SwitchPort) float64 { return count(p.Counts, seen.PauseRx) }

func firstPlace(h *seen.Host) source.Position {
	if len(h.Sections) == 0 {
		return h.Name.At
	}
	return h.Sections[0].At
}
