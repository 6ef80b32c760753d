package mirror

import (
	"fmt"
	"strconv"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Host returns what a host's tools show. DCQCN's settings are the numbers that sysfs holds.
func (v *View) Host() *seen.Host {
	const ect0 = 2 // the ECN field of RoCE data (RFC 3168)
	host := &seen.Host{Name: known(v.Name)}
	for i, p := range v.ports {
		settings := v.mirror.fabric.NICs[p]
		n := v.nic(i, p)
		host.NICs = append(host.NICs, n)
		job := seen.JobClass{Device: n.RDMADevice.V, ToS: known(uint8(settings.DSCP.V)<<2 | ect0), Scope: seen.Forced}
		if v.mirror.ownClass[p] {
			job.Scope = seen.ManagerDefault
		}
		if n.TrustsDSCP.V {
			host.Jobs = append(host.Jobs, job)
		}
	}
	return host
}

func (v *View) nic(index int, p topology.PortID) *seen.NIC {
	f := v.mirror.fabric
	settings := f.NICs[p]
	model, _ := profile.FindAdapter(settings.Profile)
	linkPause := settings.Pause.Enabled.V && settings.FlowControl.V == device.LinkPause
	// A fabric that sorts a tagged NIC's frames by their CoS alone has hosts that go by it too.
	trustsPCP := settings.VLAN.V && f.Ports[p.Peer()] != nil && !f.Ports[p.Peer()].ByDSCP[settings.DSCP.V].IsSet()
	n := &seen.NIC{
		Netdev: known(v.mirror.portNames[p]), RDMADevice: known(fmt.Sprint("mlx5_", index)),
		PCIAddress: known(addressOf(index)), MAC: known(macOf(p)),
		Firmware: known(nic.SimulatedFirmware + settings.Profile),
		Up:       known(!v.registers[p].Down), Rate: known(f.LinkAt(p).Rate), MTU: known(ethernetMTU(settings.MTU.V)),
		TrustsDSCP: known(!trustsPCP), LinkPause: known(linkPause), PFCPriorities: known(settings.PFCPriorities()),
		Reacts: map[device.Priority]seen.Fact[bool]{}, Settings: nic.Parameters(&settings.DCQCN, model.NIC(f.LinkAt(p).Rate).DCQCN.ByteResetUnit.V),
	}
	if linkPause {
		n.PFCPriorities.V = 0
	}
	n.Settings["mtu"] = known(strconv.Itoa(int(settings.MTU.V)))
	for dscp := range device.DSCP(device.DSCPs) {
		n.PriorityOf.V[dscp], n.PriorityOf.Known = settings.Label(dscp).CoS, !trustsPCP
	}
	for priority := range device.Priority(device.Priorities) {
		n.Reacts[priority] = known(settings.CC.V != device.NoControl)
	}
	n.Notifies = n.Reacts
	v.countOn(n, p)
	return n
}

// ethernetMTU is a usual one that RoCE packets of this payload fit in, and the next size up do not.
func ethernetMTU(payload unit.Bytes) unit.Bytes {
	const headers = 104 // so that 4096 gives the usual 4200
	if payload > 512 {
		return max(payload+headers, 1500)
	}
	return payload + headers
}

func (v *View) countOn(n *seen.NIC, p topology.PortID) {
	r, peer := v.registers[p], v.registers[p.Peer()]
	add := func(label string, value int64) { n.Counts = append(n.Counts, nic.Count(label, value)) }
	flowed := func(stem, end string, t counter.Traffic) {
		add(stem+"_bytes"+end, int64(t.Bytes))
		add(stem+"_packets"+end, t.Packets)
	}
	paused := func(stem string, frames int64, span unit.Time) {
		add(stem+"_pause", frames)
		add(stem+"_pause_duration", int64(span/unit.Microsecond))
	}
	flowed("rx", "_phy", v.received(p))
	flowed("tx", "_phy", sent(r))
	add("rx_crc_errors_phy", r.Damaged.Packets)
	var discards int64
	for priority, arrived := range v.receivedByPriority(p) {
		rx, tx := fmt.Sprint("rx_prio", priority), fmt.Sprint("tx_prio", priority)
		flowed(rx, "", arrived)
		flowed(tx, "", r.Queues[priority].Sent)
		add(rx+"_discards", r.Queues[priority].IngressDrops)
		discards += r.Queues[priority].IngressDrops
		if pauses := r.Pauses[priority]; n.PFCPriorities.V.Has(device.Priority(priority)) { // the driver lists no others
			paused(rx, pauses.Received, pauses.Obeyed)
			paused(tx, pauses.Sent, pauses.Asked)
			add(rx+"_pause_transition", peer.Pauses[priority].ResumesSent)
		}
	}
	if n.LinkPause.V { // no switch here sends such a pause
		paused("rx_global", 0, 0)
		paused("tx_global", r.Pauses[0].Sent, r.Pauses[0].Asked)
	}
	add("rx_discards_phy", discards)
	add("tx_discards_phy", 0)

	add("np_ecn_marked_roce_packets", r.RDMA.MarksReceived)
	add("np_cnp_sent", r.RDMA.CNPsSent)
	add("rp_cnp_handled", r.RDMA.CNPsHandled)
	add("rp_cnp_ignored", r.RDMA.CNPsIgnored)
	add("out_of_sequence", r.RDMA.OutOfSequence)
	add("packet_seq_err", r.RDMA.NAKsReceived)
	add("duplicate_request", r.RDMA.Duplicates)
	add("local_ack_timeout_err", r.RDMA.Timeouts)
	add("req_transport_retries_exceeded", r.RDMA.RetriesExceeded)
	add("out_of_buffer", r.RDMA.NoReceiveBuffer)
	add("rnr_nak_retry_err", r.RDMA.RNRNAKsReceived)
}

// receivedByPriority sorts what the peer's queues sent by the priority that the NIC gives such frames.
func (v *View) receivedByPriority(p topology.PortID) (arrived [device.Priorities]counter.Traffic) {
	settings, from := v.mirror.fabric.NICs[p], v.mirror.fabric.Ports[p.Peer()]
	for g := range device.Group(device.Groups) {
		priority := device.Priority(g)
		switch {
		case from == nil:
		case g == from.Classify(settings.RoCELabel()):
			priority = settings.RoCELabel().CoS
		case g == from.Classify(settings.CNPLabel()):
			priority = settings.CNPLabel().CoS
		default:
			priority = from.Classes[g].CoS.V
		}
		arrived[priority] = arrived[priority].Plus(v.registers[p.Peer()].Queues[g].Sent)
	}
	return arrived
}
