package sim

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func (s *Simulation) sumHosts() (hosts []result.Host) {
	isOfNote := func(p topology.PortID) bool {
		n := s.nics[p]
		return n.thread != nil || n.settings.PCIe.IsModelled() || n.sendsToThread
	}
	for i := range s.Fabric.Nodes {
		node := &s.Fabric.Nodes[i]
		if node.IsSwitch || !slices.ContainsFunc(node.Ports, isOfNote) {
			continue
		}
		host := result.Host{Name: node.Name, Neighbours: []result.Neighbour{}, PCIe: []result.MemoryPath{}, Basis: []result.Basis{}}
		for _, p := range node.Ports {
			n := s.nics[p]
			host.OutOfBuffer += n.counts.NoReceiveBuffer
			host.RNRNAKRetryErr += n.counts.RNRNAKsReceived
			host.RNRRetriesExceeded += n.failedByRNR
			if n.settings.PCIe.IsModelled() {
				n.describeMemoryPath(&host, s.Fabric.End(p).Port)
			}
		}
		if processors := s.Fabric.CPUs[topology.NodeID(i)]; processors != nil {
			s.describeProcessors(&host, processors)
		}
		hosts = append(hosts, host)
	}
	return hosts
}

func (n *nic) describeMemoryPath(host *result.Host, name string) {
	write, read := n.settings.Ceilings()
	path := result.MemoryPath{NIC: name, WireLimit: n.wireLimit()}
	if link, mtu := n.settings.PCIe.Path(), n.settings.MTU.V; link.IsValid() {
		write, read = device.Slower(write, link.Write(mtu)), device.Slower(read, link.Read(mtu))
		path.Link, path.HardBound = counter.Of(link.String()), counter.Of(link.HardBound())
		host.RestsOn(result.Basis{
			Effect: "pcie.link", Provenance: source.Documented,
			Source: "the model of Neugebauer et al., SIGCOMM 2018; real links can beat it by a few per cent",
		})
	}
	path.ReceiveLimit = counter.Reading[unit.Rate]{V: write, Known: write > 0}
	path.SendLimit = counter.Reading[unit.Rate]{V: read, Known: read > 0}
	for _, e := range n.settings.PCIe.Effects() {
		host.RestsOn(basisOf(e))
	}
	host.PCIe = append(host.PCIe, path)
}

func basisOf(e pcie.Effect) result.Basis {
	return result.Basis{Effect: fmt.Sprintf("pcie.%s=%s", e.Key, e.Name), Provenance: e.Provenance, Source: "one case, " + e.Basis}
}

// wireLimit returns the payload rate of full packets, back to back.
func (n *nic) wireLimit() unit.Rate {
	mtu := n.settings.MTU.V
	return mtu.Per(n.port.clock.span(uint16(n.settings.DataFrame(mtu))))
}

func (s *Simulation) describeProcessors(host *result.Host, processors *cpu.Host) {
	host.Overcommit = counter.Of(cpu.Overcommit(processors.Capacity(), processors.Peaks()))
	host.RestsOn(result.Basis{
		Effect: "cpu", Provenance: source.Assumed,
		Source: "a prediction; we know of no measurement of RDMA under CPU quotas, neighbours or interrupts",
	})
	if s.elapsed() <= s.Warmup {
		return
	}
	usage := processors.Usage(s.Seed, host.Name, s.Warmup, s.elapsed())
	host.Processors = processorsOf(usage[0], 1-float64(processors.Interrupted()))
	for i, u := range usage[1:] {
		n := &processors.Neighbours[i]
		host.Neighbours = append(host.Neighbours, result.Neighbour{Name: n.Name, Pods: int64(n.Pods()), Processors: processorsOf(u, 1)})
	}
}

// processorsOf reports a group that interrupts leave the given part of its time.
func processorsOf(u cpu.Usage, left float64) result.Processors {
	const digits = 9 // hides the rounding of the sums
	p := result.Processors{
		CPUs: counter.Of(unit.Significant(u.Used*left, digits)), Throttled: counter.Of(u.Throttled),
		Periods: counter.Of(u.Periods), Throttles: counter.Of(u.Throttles),
	}
	if u.Wanted > 0 {
		p.Share = counter.Of(unit.Significant(u.Used*left/u.Wanted, digits))
	}
	return p
}
