package device

import (
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// CongestionControl names a NIC's rate control.
type CongestionControl string

// The congestion controls.
const (
	UseDCQCN  CongestionControl = "dcqcn"
	NoControl CongestionControl = "none" // line rate and no CNPs, which leaves only PFC
)

// Recovery names how a queue pair repairs a loss.
type Recovery string

// The recoveries.
const (
	GoBackN         Recovery = "go-back-n"
	SelectiveRepeat Recovery = "selective-repeat"
)

// FlowControl names the kind of pause that a NIC sends and obeys.
type FlowControl string

// The flow controls.
const (
	PriorityPause FlowControl = "pfc"
	LinkPause     FlowControl = "link" // IEEE 802.3x, which stops the whole link and which a PFC port ignores
)

// NIC holds the settings of one host port.
type NIC struct {
	Profile string
	CC      setting.Value[CongestionControl] `key:"cc" oneof:"dcqcn none"`
	MTU     setting.Value[unit.Bytes]        `key:"mtu" bare:"B" min:"64B" max:"9000B"` // payload of a full packet
	DSCP    setting.Value[DSCP]              `key:"dscp" min:"0" max:"63"`              // of RoCE data and ACKs
	// Priority is that of the RoCE DSCP. Unset, and for other DSCPs, it is the DSCP's top three bits.
	Priority setting.Value[Priority] `key:"priority" min:"0" max:"7"`
	// Lossless holds the priorities that obey and send pauses; when empty, that of the RoCE DSCP.
	Lossless setting.Value[PrioritySet] `key:"pfc_priorities" zero:"auto"`
	// FlowControl is PriorityPause when unset.
	FlowControl setting.Value[FlowControl] `key:"flow_control" oneof:"pfc link"`
	VLAN        setting.Value[bool]        `key:"vlan"`
	Latency     setting.Value[unit.Time]   `key:"latency" max:"1ms"` // from a frame's last bit to its effect
	Transport   Transport                  `key:"transport"`
	Receive     Receive                    `key:"receive"`
	PCIe        PCIe                       `key:"pcie"`
	DCQCN       DCQCN                      `key:"dcqcn"`
	Pause       Pause                      `key:"pause"`
	Frames      Frames                     `key:"frames"`
	Wire        Wire                       `key:"wire"`
}

// Transport holds the settings of a reliable connection.
type Transport struct {
	Recovery setting.Value[Recovery] `key:"recovery" oneof:"go-back-n selective-repeat"`
	// AckEvery packets the sender asks for an ACK, and always at the end of a message.
	AckEvery setting.Value[int] `key:"ack_every" min:"1" max:"4096"`
	// AcksPausable is false on a NIC that sends ACKs while their priority is paused.
	AcksPausable setting.Value[bool] `key:"acks_pausable"`
	// Window bounds a queue pair's unacknowledged payload; WindowScales shrinks it with the rate.
	Window       setting.Value[unit.Bytes] `key:"window" zero:"none" min:"1B" max:"1TB"`
	WindowScales setting.Value[bool]       `key:"window_scales"`
	Timeout      setting.Value[unit.Time]  `key:"timeout" zero:"none" min:"8us" max:"60s"`
	Retries      setting.Value[int]        `key:"retries" min:"0" max:"1000"` // timeouts in a row before the QP fails
	// TimeoutSpread lengthens each timeout by a random part of itself, up to this. Without it, flows
	// that lose packets together would retry together for ever.
	TimeoutSpread setting.Value[unit.Factor] `key:"timeout_spread" max:"3"`
	// NAKRepeat is the least time between two NAKs for the same packet.
	NAKRepeat setting.Value[unit.Time] `key:"nak_repeat" zero:"never" min:"1us" max:"60s"`
	// RNRTimer is the wait that this NIC asks of a sender when it has no receive posted for a SEND.
	RNRTimer setting.Value[unit.Time] `key:"rnr_timer" min:"10us" max:"655.36ms"`
	// RNRRetries is how often in a row it waits as a sender before the QP fails, or RetryForEver.
	RNRRetries setting.Value[int] `key:"rnr_retries" min:"0" max:"7"`
}

// RetryForEver is InfiniBand's RNR retry count that has no end.
const RetryForEver = 7

// Receive describes the buffer between the wire and host memory.
type Receive struct {
	// Drain is how fast payload reaches memory. Unlimited, and with no stall, the buffer stays empty.
	Drain setting.Value[unit.Rate]  `key:"drain" zero:"unlimited" min:"1Mbps" max:"10Tbps"`
	XOFF  setting.Value[unit.Bytes] `key:"xoff" min:"1KB" max:"1GB"`
	XON   setting.Value[unit.Bytes] `key:"xon" max:"1GB"`
	// Headroom lies above XOFF; packets that find it full are dropped.
	Headroom setting.Value[Headroom] `key:"headroom"`
	// StallAt, when set, stops the drain for StallFor: the start of a pause storm.
	StallAt  setting.Value[unit.Time] `key:"stall_at" max:"3600s"`
	StallFor setting.Value[unit.Time] `key:"stall_for" zero:"forever" min:"1ns" max:"3600s"`
}

// Frames gives frame sizes from the Ethernet header to the FCS, without a VLAN tag.
type Frames struct {
	Headers setting.Value[unit.Bytes] `key:"headers" min:"32B" max:"256B"` // around each payload
	RETH    setting.Value[unit.Bytes] `key:"reth" max:"64B"`               // on a WRITE's first packet and a READ request
	ACK     setting.Value[unit.Bytes] `key:"ack" min:"32B" max:"256B"`
	CNP     setting.Value[unit.Bytes] `key:"cnp" min:"32B" max:"256B"`
	// Padded rounds each payload up to four bytes and each frame up to ShortestFrame.
	Padded setting.Value[bool] `key:"padded"`
}

// Label returns what n's frames with the given DSCP carry.
func (n *NIC) Label(dscp DSCP) Label {
	label := Label{DSCP: dscp, CoS: Priority(dscp >> 3), Tagged: n.VLAN.V}
	if dscp == n.DSCP.V && n.Priority.IsSet() {
		label.CoS = n.Priority.V
	}
	return label
}

// RoCELabel returns what n's RoCE data carries by default.
func (n *NIC) RoCELabel() Label { return n.Label(n.DSCP.V) }

// CNPLabel returns what n's congestion notifications carry.
func (n *NIC) CNPLabel() Label {
	return Label{DSCP: n.DCQCN.CNPDSCP.V, CoS: n.DCQCN.CNPPriority.V, Tagged: n.VLAN.V}
}

// PFCPriorities returns the priorities on which n obeys and sends pauses, of its own kind.
func (n *NIC) PFCPriorities() PrioritySet {
	switch {
	case !n.Pause.Enabled.V:
		return 0
	case n.FlowControl.V == LinkPause:
		return EveryPriority
	case n.Lossless.V != 0:
		return n.Lossless.V
	default:
		return n.RoCELabel().CoS.Set()
	}
}

// Tag returns the bytes that n's VLAN tag adds to a frame.
func (n *NIC) Tag() unit.Bytes {
	if n.VLAN.V {
		return VLANTag
	}
	return 0
}

// DataFrame returns the size of the frame that carries payload, extended headers included in it.
func (n *NIC) DataFrame(payload unit.Bytes) unit.Bytes {
	headers := n.Frames.Headers.V + n.Tag()
	if n.Frames.Padded.V {
		return max(headers+payload.RoundUp(4), ShortestFrame)
	}
	return headers + payload
}

// LongestFrame returns the size of the largest frame that n sends.
func (n *NIC) LongestFrame() unit.Bytes {
	return max(n.DataFrame(n.MTU.V+n.Frames.RETH.V), max(n.Frames.ACK.V, n.Frames.CNP.V)+n.Tag())
}
