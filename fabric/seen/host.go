package seen

import (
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
}

// A NIC is one port of an adapter. Tools know it by different names.
type NIC struct {
	Netdev     Fact[string] `json:"netdev,omitzero"`
	RDMADevice Fact[string] `json:"rdma_device,omitzero"`
	PCIAddress Fact[string] `json:"pci_address,omitzero"`
	MAC        Fact[string] `json:"mac,omitzero"` // as aa:bb:cc:dd:ee:ff
	Driver     Fact[string] `json:"driver,omitzero"`
	Model      Fact[string] `json:"model,omitzero"`

	Rate Fact[unit.Rate]  `json:"rate_gbps,omitzero"`
	MTU  Fact[unit.Bytes] `json:"mtu_bytes,omitzero"` // Ethernet's, not RoCE's

	TrustsDSCP    Fact[bool]                          `json:"trusts_dscp,omitzero"` // otherwise PCP
	PriorityOf    Fact[[device.DSCPs]device.Priority] `json:"dscp_to_priority,omitzero"`
	PFCPriorities Fact[device.PrioritySet]            `json:"pfc_priorities,omitzero"`
	// RunsDCQCN is false when congestion control is off, or the firmware may choose another algorithm.
	RunsDCQCN Fact[bool] `json:"runs_dcqcn,omitzero"`
	// Settings are keys of a scenario's nic block, such as dcqcn.rpg_ai_rate, with values that it takes.
	Settings map[string]Fact[string] `json:"settings,omitempty"`
	Counts   Counts                  `json:"counters,omitempty"`
}

// A JobClass is a type of service that an application or the RDMA stack sets.
type JobClass struct {
	SetBy  string      `json:"set_by"`           // such as NCCL_IB_TC or cma_roce_tos
	Device string      `json:"device,omitempty"` // the RDMA device; empty for all
	ToS    Fact[uint8] `json:"tos"`
}

// DSCP returns the code point, which is the top six bits.
func (j JobClass) DSCP() device.DSCP { return device.DSCP(j.ToS.V >> 2) }

// The measures that only NICs have.
const (
	MarksReceived   Measure = "marks_received"
	CNPsSent        Measure = "cnps_sent"
	CNPsHandled     Measure = "cnps_handled"
	CNPsIgnored     Measure = "cnps_ignored"
	SlowRestartCNPs Measure = "slow_restart_cnps" // counted among those handled, though no mark caused them
	OutOfSequence   Measure = "out_of_sequence"
	SequenceNAKs    Measure = "sequence_naks"
	Timeouts        Measure = "timeouts"
	PausedTx        Measure = "pause_tx_us"
	PausedRx        Measure = "pause_rx_us"
	PauseStorms     Measure = "pause_storms"
)
