package seen

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Host is what one server's tools say.
type Host struct {
	Name Fact[string] `json:"name,omitzero"`
	NICs []*NIC       `json:"nics"`
	// Jobs say which class the host's traffic really uses.
	Jobs     []JobClass `json:"jobs,omitempty"`
	Sections []Section  `json:"sections"`
	// Compute is nil when no file shows the CPUs or what runs on them.
	Compute *Compute `json:"compute,omitempty"`
	Timing
	DataPath
	Benchmarks []*Benchmark `json:"benchmarks,omitempty"`
}

// A NIC is one port of an adapter. Tools know it by different names.
type NIC struct {
	Netdev     Fact[string] `json:"netdev,omitzero"`
	RDMADevice Fact[string] `json:"rdma_device,omitzero"` // mlx5_0, or mlx4_0/2 for a port after the first
	PCIAddress Fact[string] `json:"pci_address,omitzero"` // as 0000:4b:00.0
	ToolDevice Fact[string] `json:"tool_device,omitzero"` // the firmware tools' name, such as mt4125_pciconf0
	MAC        Fact[string] `json:"mac,omitzero"`         // as aa:bb:cc:dd:ee:ff
	Driver     Fact[string] `json:"driver,omitzero"`
	Model      Fact[string] `json:"model,omitzero"`
	Firmware   Fact[string] `json:"firmware,omitzero"`
	// InfiniBand is true for a native InfiniBand port, which has no PFC, DSCP or DCQCN.
	InfiniBand Fact[bool] `json:"infiniband,omitzero"`
	// Guess says which outputs were taken to be of this port although no name joins them.
	Guess string `json:"guess,omitempty"`

	Up   Fact[bool]       `json:"up,omitzero"`
	Rate Fact[unit.Rate]  `json:"rate_gbps,omitzero"`
	MTU  Fact[unit.Bytes] `json:"mtu_bytes,omitzero"` // Ethernet's, not RoCE's
	// Connected is the mode of IP over InfiniBand, which is otherwise datagram.
	Connected Fact[bool] `json:"ipoib_connected,omitzero"`

	TrustsDSCP    Fact[bool]                          `json:"trusts_dscp,omitzero"` // otherwise PCP
	PriorityOf    Fact[[device.DSCPs]device.Priority] `json:"dscp_to_priority,omitzero"`
	PFCPriorities Fact[device.PrioritySet]            `json:"pfc_priorities,omitzero"`
	LinkPause     Fact[bool]                          `json:"link_pause,omitzero"` // IEEE 802.3x, in either direction
	// FirmwareDCBX is true when the firmware negotiates QoS, so that the switch may change it.
	FirmwareDCBX Fact[bool] `json:"firmware_dcbx,omitzero"`
	// QueueOf is each priority's transmit queue, and BufferOf the size of the receive buffer that it uses.
	QueueOf  map[device.Priority]Fact[int]        `json:"priority_to_queue,omitempty"`
	BufferOf map[device.Priority]Fact[unit.Bytes] `json:"priority_to_buffer_bytes,omitempty"`
	// CableMetres is the length that the NIC sizes its headroom for, not a measurement.
	CableMetres Fact[int] `json:"cable_metres,omitzero"`

	// RunsDCQCN is false when congestion control is off, or the firmware may choose another algorithm.
	RunsDCQCN Fact[bool] `json:"runs_dcqcn,omitzero"`
	// Reacts and Notifies say whether a priority now obeys and sends CNPs. StartsOn holds the priorities
	// that do both after a boot. Ask ControlsCongestion.
	Reacts   map[device.Priority]Fact[bool] `json:"reacts,omitempty"`
	Notifies map[device.Priority]Fact[bool] `json:"notifies,omitempty"`
	StartsOn Fact[device.PrioritySet]       `json:"starts_on,omitzero"`
	// Settings are keys of a scenario's nic block, such as dcqcn.rpg_ai_rate, with values that it takes.
	Settings map[string]Fact[string] `json:"settings,omitempty"`
	// Stored holds the firmware's values. They are in Settings too, unless a running value replaced them.
	Stored map[string]Fact[string] `json:"stored_settings,omitempty"`
	Counts Counts                  `json:"counters,omitempty"`
}

// ControlsCongestion reports whether priority p both obeys and sends CNPs. Running values win over stored ones.
func (n *NIC) ControlsCongestion(p device.Priority) Fact[bool] {
	reacts, notifies := n.Reacts[p], n.Notifies[p]
	stored := Fact[bool]{n.StartsOn.V.Has(p), n.StartsOn.At, n.StartsOn.Known}
	reacts, notifies = cmp.Or(reacts, stored), cmp.Or(notifies, stored)
	if reacts.Known && !reacts.V || notifies.V {
		return reacts
	}
	return notifies
}

// A JobClass is a type of service that an application or the RDMA stack sets.
type JobClass struct {
	SetBy  string      `json:"set_by"`           // such as NCCL_IB_TC or cma_roce_tos
	Device string      `json:"device,omitempty"` // the RDMA device; empty for all
	ToS    Fact[uint8] `json:"tos"`
	Scope  Scope       `json:"scope"`
	// Level is the job's service level, which is its priority on a NIC that trusts PCP.
	Level Fact[device.Priority] `json:"service_level,omitzero"`
}

// A Scope says which connections a JobClass applies to.
type Scope string

// The scopes, strongest first.
const (
	Forced         Scope = "forced"  // every connection of the device, whatever the application asks for
	OneJob         Scope = "job"     // the application's own
	ManagerDefault Scope = "rdma_cm" // those that RDMA-CM makes and that ask for none; NCCL's are not among them
)

// DSCP returns the code point, which is the top six bits.
func (j JobClass) DSCP() device.DSCP { return device.DSCP(j.ToS.V >> 2) }

// The measures that only NICs have.
const (
	MarksReceived       Measure = "marks_received"
	CNPsSent            Measure = "cnps_sent"
	CNPsHandled         Measure = "cnps_handled"
	CNPsIgnored         Measure = "cnps_ignored"
	SlowRestartCNPs     Measure = "slow_restart_cnps" // counted among those handled, though no mark caused them
	OutOfSequence       Measure = "out_of_sequence"
	SequenceNAKs        Measure = "sequence_naks"
	Timeouts            Measure = "timeouts"
	PausedTx            Measure = "pause_tx_us"
	PausedRx            Measure = "pause_rx_us"
	PauseStorms         Measure = "pause_storms" // times that the NIC gave up pausing
	PauseWarnings       Measure = "pause_storm_warnings"
	PauseEnds           Measure = "pause_rx_transitions"
	ResumeTx            Measure = "resume_tx" // where a NIC counts them apart from pauses
	ResumeRx            Measure = "resume_rx"
	HostMarks           Measure = "host_marks" // made by the NIC itself, because its host is slow
	HostBufferDrops     Measure = "host_buffer_drops"
	HostCongestionDrops Measure = "host_congestion_drops"
	LinkPausedTx        Measure = "link_pause_tx_us"
	LinkPausedRx        Measure = "link_pause_rx_us"
	NoReceiveBuffer     Measure = "no_receive_buffer" // the application had posted none
	ReceiverNotReady    Measure = "receiver_not_ready"
	Duplicates          Measure = "duplicates"
	ReadGaps            Measure = "read_gaps"
	AdaptiveResends     Measure = "adaptive_resends"
	RetriesExceeded     Measure = "retries_exceeded"
	ICRCErrors          Measure = "icrc_errors"
	PCIeStalls          Measure = "pcie_stalled_seconds" // in which the NIC could not send on PCIe for 30% of the time
	PCIeOverflows       Measure = "pcie_overflows"
	PCIeErrors          Measure = "pcie_signal_errors"
	BufferNearlyFull    Measure = "buffer_nearly_full" // times that the receive buffer passed 85%
	RDMATxBytes         Measure = "rdma_tx_bytes"
	RDMARxBytes         Measure = "rdma_rx_bytes"
)
