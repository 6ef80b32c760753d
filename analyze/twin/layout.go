package twin

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A layout is a lab's cabling, completed by guesses until traffic can cross it.
type layout struct {
	lab      *collect.Lab
	switches []*node
	hosts    []*node
	wires    []*wire
	leftOut  []string

	nodes    map[identity]*node
	names    map[string]bool // in lower case
	next     map[string]int  // the number to try after each stem
	uncabled []*seen.Host
}

// A node is a switch or a host under a name that a scenario takes.
type node struct {
	name     string
	isSwitch bool
	files    *collect.Switch // empty for a switch of which there are none
	host     *seen.Host
	jacks    []*jack
	ports    map[string]bool // in lower case
	joined   *node           // leads to the one switch that stands for all that are cabled together
}

type identity struct {
	onSwitch *collect.Switch
	host     *seen.Host
	name     string
}

// A jack is one end of a wire.
type jack struct {
	*node
	port  string
	shown *seen.SwitchPort // empty when there is nothing
	nic   *seen.NIC
	wire  *wire
	peer  *jack
}

type wire struct {
	ends        [2]*jack
	rate        unit.Rate
	delay       unit.Time
	channel     string
	guessed     bool
	rateGuessed bool
	remarks     []string
}

func lay(lab *collect.Lab) *layout {
	l := &layout{lab: lab, nodes: map[identity]*node{}, names: map[string]bool{"all": true}, next: map[string]int{}}
	// Real names are claimed before any is made up.
	for _, named := range []bool{true, false} {
		for _, s := range lab.Switches {
			if s.Name.Known == named {
				l.node(collect.End{Device: s.Name.V, IsSwitch: true, Switch: s})
			}
		}
		for _, link := range lab.Links {
			for _, end := range link.Ends {
				if named && end.Device != "" && unusable(link) == "" {
					l.node(end)
				}
			}
		}
	}
	for _, link := range lab.Links {
		l.addLink(link)
	}
	if len(l.switches) == 0 {
		l.node(collect.End{IsSwitch: true})
	}
	l.guessHosts()
	return l
}

var (
	notInName = regexp.MustCompile(`[^\pL\pN_]+`)
	notInPort = regexp.MustCompile(`[^\pL\pN_/]+`)
)

func tame(name string, forbidden *regexp.Regexp) string {
	const longest = 63
	runes := []rune(forbidden.ReplaceAllString(norm.NFC.String(name), "-"))
	return strings.Trim(string(runes[:min(len(runes), longest)]), "-_/")
}

// unused returns name, or failing that the stem with the first number that is free.
func unused(taken map[string]bool, name, stem string, next *int) string {
	if name != "" {
		stem, next = name+"_", new(2)
	}
	for ; name == "" || taken[strings.ToLower(name)]; *next++ {
		name = fmt.Sprint(stem, *next)
	}
	taken[strings.ToLower(name)] = true
	return name
}

func (l *layout) node(end collect.End) *node {
	id := identity{onSwitch: end.Switch, host: end.Host}
	if id == (identity{}) && end.Device != "" {
		id.name = fmt.Sprint(end.IsSwitch, strings.ToLower(end.Device))
	}
	if n := l.nodes[id]; n != nil && id != (identity{}) {
		return n
	}
	n := &node{isSwitch: end.IsSwitch, files: cmp.Or(end.Switch, &collect.Switch{}), host: end.Host, ports: map[string]bool{}}
	stem, list := "h", &l.hosts
	if end.IsSwitch {
		stem, list = "s", &l.switches
	}
	next := l.next[stem]
	n.name = unused(l.names, tame(seen.ShortName(end.Device), notInName), stem, &next)
	l.nodes[id], l.next[stem], *list = n, next, append(*list, n)
	return n
}

// root returns the same switch for all those that are cabled together.
func (n *node) root() *node {
	if n.joined == nil {
		return n
	}
	n.joined = n.joined.root()
	return n.joined
}

func (l *layout) jack(n *node, end collect.End) *jack {
	j := &jack{node: n, nic: end.NIC, shown: new(n.files.Port(end.Port))}
	name := tame(end.Port, notInPort)
	if !n.isSwitch {
		name = tame(end.Port, notInName)
	}
	j.port, n.jacks = unused(n.ports, name, "nic", new(0)), append(n.jacks, j)
	return j
}

// unusable says why a link cannot be simulated.
func unusable(link collect.Link) string {
	a, b := link.Ends[0], link.Ends[1]
	switch {
	case !a.IsSwitch:
		return "it joins no switch"
	case b.IsSwitch && (a.Switch != nil && a.Switch == b.Switch || a.Device != "" && strings.EqualFold(a.Device, b.Device)):
		return "it joins a switch to itself"
	case b.NIC != nil && b.NIC.InfiniBand.V:
		return "the NIC runs InfiniBand"
	}
	for _, end := range link.Ends {
		if end.Switch != nil && isDown(new(end.Switch.Port(end.Port))) {
			return "the port is down"
		}
	}
	return ""
}

func isDown(port *seen.SwitchPort) bool { return port.Up.Known && !port.Up.V }

func (l *layout) addLink(link collect.Link) {
	a, b := link.Ends[0], link.Ends[1]
	if why := unusable(link); why != "" {
		l.leftOut = append(l.leftOut, fmt.Sprintf("%s to %s (%s), as %s", a, b, link.At.Short(), why))
		return
	}
	w := l.join(l.jack(l.node(a), a), l.jack(l.node(b), b), link.Rate)
	w.delay, w.remarks = link.Delay, []string{link.At.Short()}
	switch {
	case b.IsSwitch:
		w.channel = tame(link.Channel, notInName)
	case link.Channel != "":
		w.remarks = append(w.remarks, "its bond, "+link.Channel+", is not modelled")
	}
	if b.Device == "" && b.MAC != "" {
		w.remarks = append(w.remarks, "known only as "+b.MAC)
	}
}

// join cables a switch's jack to another jack. A rate of zero is guessed.
func (l *layout) join(a, b *jack, rate unit.Rate) *wire {
	w := &wire{ends: [2]*jack{b, a}, rate: rate}
	if b.isSwitch {
		w.ends = [2]*jack{a, b}
		if first, second := a.root(), b.root(); first != second {
			second.joined = first
		}
	}
	if rate == 0 {
		var isKnown bool
		w.rate, isKnown = a.files.Rate(a.port)
		w.rateGuessed = !isKnown
	}
	a.wire, b.wire, a.peer, b.peer, l.wires = w, w, b, a, append(l.wires, w)
	return w
}

// String names the jack as the end of a link.
func (j *jack) String() string {
	switch {
	case j.isSwitch:
		return j.name + ":" + j.port
	case len(j.jacks) > 1:
		return j.name + "/" + j.port
	default:
		return j.name
	}
}

func (d *Draft) topology() {
	allGuessed, anyMeasured := true, false
	for _, w := range d.wires {
		allGuessed, anyMeasured = allGuessed && w.guessed, anyMeasured || w.delay > 0
	}
	if allGuessed {
		d.add("topology:", "guessed: a host on each port")
	} else {
		d.add("topology:")
	}
	d.add("  cable: 3m", "guessed"+when(anyMeasured, ", where a link gives no delay"))
	// A speed that is only a guess stands once, where it is easily corrected.
	var usual unit.Rate
	for _, w := range d.wires {
		if w.rateGuessed && usual == 0 {
			usual = w.rate
			d.add(fmt.Sprint("  rate: ", usual), "guessed")
		}
	}
	d.add("  links:")
	for _, w := range d.wires {
		ownRate := !w.rateGuessed || w.rate != usual
		line := fmt.Sprintf("    - {ends: [%s, %s]%s%s%s}", scalar(w.ends[0].String()), scalar(w.ends[1].String()),
			when(ownRate, fmt.Sprint(", rate: ", w.rate)), when(w.delay > 0, fmt.Sprint(", delay: ", w.delay)), when(w.channel != "", ", channel: "+scalar(w.channel)))
		d.add(line, append(w.remarks, when(w.guessed && !allGuessed, "guessed: this host and its port"), when(ownRate && w.rateGuessed, "guessed: the speed"))...)
	}
	for _, what := range d.leftOut {
		d.add("    ", "left out: "+what)
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
