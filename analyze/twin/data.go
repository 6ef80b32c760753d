package twin

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Payload returns the RoCE MTU that fits the longest mean frame on any port, or zero if no port tells.
func (t *Twin) Payload() unit.Bytes {
	const fewestPackets, headers, most = 100, 90, 4096
	var longest float64
	for p := range t.Fabric.PortIDs() {
		if packets := t.Sent(p, seen.TxPackets, seen.RxPackets).V; packets >= fewestPackets {
			longest = max(longest, t.Sent(p, seen.TxBytes, seen.RxBytes).V/packets)
		}
	}
	if longest <= headers {
		return 0
	}
	mtu := unit.Bytes(256)
	for mtu < most && float64(mtu+headers) < longest {
		mtu *= 2
	}
	return mtu
}

// Data returns, by PortID, the bytes of data frames that each port sent: all its bytes, less the ACKs
// and CNPs that answer the other direction. Unknown is left only where nothing can be deduced.
func (t *Twin) Data() []Figure {
	// No answer is longer than this, and a NIC sends at most one ACK for a packet.
	const answer, headers = 72, 62
	frame := float64(max(t.Payload(), unit.KiB) + headers)
	data := make([]Figure, len(t.Ports))
	for p := range t.Fabric.PortIDs() {
		bytes, packets := t.Sent(p, seen.TxBytes, seen.RxBytes), t.Sent(p, seen.TxPackets, seen.RxPackets)
		answers := t.Sent(p.Peer(), seen.TxBytes, seen.RxBytes).V / frame
		if packets.Known {
			answers = min(packets.V, (packets.V*frame-bytes.V)/(frame-answer))
		}
		if data[p] = bytes; bytes.Known {
			data[p].V -= answer * max(answers, 0)
		}
		if data[p].V < bytes.V/5 { // what is left is the longer CNPs and the pauses
			data[p].V = 0
		}
	}
	for _, node := range t.Fabric.Nodes {
		if node.IsSwitch {
			t.deduceSenders(node.Ports, data)
		}
	}
	return data
}

// deduceSenders serves a switch that shows only what left each port. What its counted inputs do not
// account for came from its other hosts: from those that it paused or sent nothing, if there are any.
func (t *Twin) deduceSenders(ports []topology.PortID, data []Figure) {
	var missing float64
	var hosts []topology.PortID
	for _, p := range ports {
		in := p.Peer()
		if missing += data[p].V - data[in].V; !data[p].Known || !data[in].Known && t.Fabric.NICs[in] == nil {
			return
		} else if !data[in].Known {
			hosts, data[in].Known = append(hosts, in), true
		}
	}
	receives := func(nic topology.PortID) bool { return data[nic.Peer()].V > 0 && t.Pauses(nic.Peer()).V == 0 }
	if senders := slices.DeleteFunc(slices.Clone(hosts), receives); len(senders) > 0 {
		hosts = senders
	}
	for _, nic := range hosts {
		data[nic].V = max(missing, 0) / float64(len(hosts))
	}
}
