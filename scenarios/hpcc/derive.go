package hpcc

import (
	"maps"
	"slices"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// usualPriority is that of flows by convention, and the only one whose pauses can hold ACKs.
const usualPriority device.Priority = 3

// origin returns the simulator's time that is our zero.
func (c *Case) origin() unit.Time { return min(trafficStart, c.flows[0].start) }

// priorities returns those that flows use, in ascending order.
func (c *Case) priorities() []device.Priority {
	var used []device.Priority
	for _, f := range c.flows {
		if !slices.Contains(used, f.priority) {
			used = append(used, f.priority)
		}
	}
	slices.Sort(used)
	return used
}

// dscp returns a code point with the priority in its top bits: the usual 26 for priority 3.
func dscp(priority device.Priority) device.DSCP { return device.DSCP(priority<<3 | 2) }

// portRates returns the speeds of switch ports, in ascending order.
func (n *network) portRates() []unit.Rate {
	rates := map[unit.Rate]bool{}
	for _, l := range n.links {
		if n.nodes[l.ends[0]].isSwitch || n.nodes[l.ends[1]].isSwitch {
			rates[l.rate] = true
		}
	}
	return slices.Sorted(maps.Keys(rates))
}

// alpha returns a port's share of the free pool: 1/8, doubled up to 1 for each halving that brings
// its rate down to that of the lowest-numbered host.
func (n *network) alpha(rate unit.Rate) unit.Factor {
	first := slices.IndexFunc(n.nodes, func(host node) bool { return !host.isSwitch && len(host.links) > 0 })
	alpha := unit.Factor(1.0 / 8)
	for ; rate > n.nodes[first].links[0].rate && alpha < 1; rate /= 2 {
		alpha *= 2
	}
	return alpha
}

// setAside returns the headroom and reserve of a switch's ports, with and without the spare ones.
func (n *node) setAside() (all, inUse unit.Bytes) {
	for _, l := range n.links {
		each := 3*l.rate.Carries(l.delay) + 4*unit.KiB
		all, inUse = all+each*unit.Bytes(1+l.spares), inUse+each
	}
	return all, inUse
}

// buffer returns the size that leaves a switch the simulator's shared pool. It sets headroom aside
// once for each port, and we do so for each lossless class of a port in use.
func (c *Case) buffer(sw *node, classes int) unit.Bytes {
	all, inUse := sw.setAside()
	return c.config.buffer - all + inUse*unit.Bytes(classes)
}

// A path is the first shortest one that a search finds.
type path struct {
	roundTrip unit.Time
	narrowest unit.Rate // zero where there is no path
}

func (p path) window() unit.Bytes { return p.narrowest.Carries(p.roundTrip) }

// extend adds a link: its delay both ways, and the whole nanoseconds of one payload.
func (p path) extend(l *link, payload unit.Bytes) path {
	sending := unit.Time(int64(payload)*8e9/int64(l.rate)) * unit.Nanosecond
	return path{p.roundTrip + 2*l.delay + sending, min(p.narrowest, l.rate)}
}

// pathsFrom returns the path to each node from a host that has a link.
func (c *Case) pathsFrom(host nodeID) []path {
	paths := make([]path, len(c.network.nodes))
	paths[host].narrowest = fastest
	for found, i := []nodeID{host}, 0; i < len(found); i++ {
		for _, l := range c.network.nodes[found[i]].links {
			if next := l.beyond(found[i]); paths[next].narrowest == 0 {
				paths[next], found = paths[found[i]].extend(l, c.config.payload), append(found, next)
			}
		}
	}
	return paths
}

// alikeHosts groups the hosts that have the same paths to all others, so that one search serves each group.
func (n *network) alikeHosts() (groups [][]nodeID) {
	type attachment struct {
		to nodeID
		cable
	}
	index := map[attachment]int{}
	for i, host := range n.nodes {
		if id := nodeID(i); !host.isSwitch && len(host.links) > 0 {
			how := attachment{host.links[0].beyond(id), host.links[0].cable}
			if _, seen := index[how]; !seen {
				index[how], groups = len(groups), append(groups, nil)
			}
			groups[index[how]] = append(groups[index[how]], id)
		}
	}
	return groups
}

// measurePaths gives each flow the window of its path, which is zero if it has none, and returns the
// largest window between any two hosts.
func (c *Case) measurePaths() (largest unit.Bytes) {
	bySource := map[nodeID][]*flow{}
	for i := range c.flows {
		bySource[c.flows[i].from] = append(bySource[c.flows[i].from], &c.flows[i])
	}
	for _, group := range c.network.alikeHosts() {
		paths := c.pathsFrom(group[0])
		paths[group[0]] = paths[group[len(group)-1]] // as the others in the group see it
		for id, p := range paths {
			if !c.network.nodes[id].isSwitch {
				largest = max(largest, p.window())
			}
		}
		for _, host := range group {
			for _, f := range bySource[host] {
				f.window = paths[f.to].window()
			}
		}
	}
	return largest
}
