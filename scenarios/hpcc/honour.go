package hpcc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/unit"
)

// honour refuses files that are each sound but do not fit together, or that ask for what our model
// lacks, and notes where it only comes close.
func (c *Case) honour() {
	if !c.setWindows() {
		return
	}
	if first := c.flows[0].start; c.config.stop <= first {
		c.fail(c.config.at(stopTime), "the run stops at %s, and the first flow starts at %s: set %s later", c.config.stop, first, stopTime)
	}
	c.checkRamps()
	c.checkBuffers()
	c.checkNICs()
	c.checkACKs()
	if f := c.config.failure; f != nil && c.network.byEnds[unordered(f.ends)] == nil {
		c.fail(c.config.at(linkDown), "no link joins nodes %d and %d: name the two ends of a link in the topology", f.ends[0], f.ends[1])
	}
	if i := slices.IndexFunc(c.network.links, func(l *link) bool { return l.spares > 0 }); i >= 0 {
		c.note(c.network.links[i].at, "links that repeat an earlier one, as some do this, are left out, since the simulator routes over only one")
	}
}

// setWindows reports whether every flow has a path.
func (c *Case) setWindows() bool {
	largest := c.measurePaths()
	for i := range c.flows {
		switch f := &c.flows[i]; {
		case f.window == 0:
			c.fail(f.at, "host %d cannot reach host %d: link them in the topology", f.from, f.to)
			return false
		case !c.config.hasWindow:
			f.window = 0
		case c.config.oneWindow:
			f.window = largest
		}
	}
	return true
}

func (c *Case) checkRamps() {
	if !c.config.marks {
		return
	}
	for _, rate := range c.network.portRates() {
		need := func(name key, listed bool) {
			if !listed {
				c.fail(c.config.at(name), "%s has nothing for the %s switch ports, where the simulator would use 0: add %d and a value, and raise the count",
					name, rate, int64(rate))
			}
		}
		kmin, hasKmin := c.config.kmin[rate]
		kmax, hasKmax := c.config.kmax[rate]
		_, hasPmax := c.config.pmax[rate]
		need(kminMap, hasKmin)
		need(kmaxMap, hasKmax)
		need(pmaxMap, hasPmax)
		if hasKmax && kmin > kmax {
			c.fail(c.config.at(kminMap), "Kmin %s is above Kmax %s at %s: lower it, or raise %s", kmin, kmax, rate, kmaxMap)
		}
	}
}

func (c *Case) checkBuffers() {
	var worst nodeID
	var most unit.Bytes
	for id, n := range c.network.nodes {
		if all, _ := n.setAside(); n.isSwitch && all > most {
			worst, most = nodeID(id), all
		}
	}
	if most >= c.config.buffer {
		c.fail(c.config.at(bufferSize), "headroom and reserve take %s of the %d MiB of switch %d, and the simulator would wrap round to an endless buffer: set %s to %d or more",
			most.Short(), c.config.buffer/unit.MiB, worst, bufferSize, most/unit.MiB+1)
	}
}

func (c *Case) checkNICs() {
	config := c.config
	for id, n := range c.network.nodes {
		if !n.isSwitch && len(n.links) > 0 && config.obeysRate && n.links[0].rate < config.minRate {
			c.fail(config.at(minRate), "the least rate, %s, is above the %s link of host %d: set %s lower", config.minRate, n.links[0].rate, id, minRate)
			break
		}
	}
	if !config.obeysRate && config.hasWindow && config.windowScales {
		c.fail(config.at(rateBound), "a DCQCN rate that scales the window but does not pace is not modelled: write RATE_BOUND 1, or VAR_WIN 0")
	}
	if used := c.priorities(); len(used) > 1 && !config.acksFirst && slices.Contains(used, usualPriority) {
		c.note(config.at(ackPriority), "a NIC will hold each ACK while its own priority is paused; the simulator holds all while priority 3 is")
	}
}

// checkACKs deals with L2_ACK_INTERVAL, which is the offset from which every packet is acknowledged.
func (c *Case) checkACKs() {
	const mostUnacknowledged = 10 // packets, few enough to be gone before a queue builds
	offset, at := c.config.ackInterval, c.config.at(ackInterval)
	stuck := slices.IndexFunc(c.flows, func(f flow) bool { return min(f.size, cmp.Or(f.window, f.size)) < offset })
	switch {
	case offset == 0:
		c.fail(at, "with L2_ACK_INTERVAL 0 the simulator sends no ACKs, so no flow finishes: write 1")
	case stuck >= 0:
		c.fail(at, "the flow at %s, or its window, is shorter than these %d bytes, and may never be acknowledged: write 1", c.flows[stuck].at, offset)
	case offset > mostUnacknowledged*c.config.payload:
		c.fail(at, "withholding ACKs, and the marks that they carry, for the first %s of each flow is not modelled: write 1", offset)
	case offset > c.config.payload:
		c.note(at, fmt.Sprintf("every packet will be acknowledged; the simulator skips some in the first %s of each flow", offset))
	}
}
