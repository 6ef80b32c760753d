package seen

import (
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Benchmark is what one end printed of one run of perftest, qperf or iperf.
type Benchmark struct {
	At      source.Position `json:"source"`
	Tool    string          `json:"tool"`
	Test    string          `json:"test"` // such as ib_write_bw, rc_rdma_read_bw or iperf3
	Command Fact[string]    `json:"command,omitzero"`
	Server  Fact[bool]      `json:"server,omitzero"`
	Peer    string          `json:"peer,omitempty"`  // the server, as a client's command names it
	Device  Fact[string]    `json:"device,omitzero"` // as NIC.RDMADevice
	// Local and Remote tell a connection's two ends, so that their outputs can be paired.
	Local  string `json:"local,omitempty"`
	Remote string `json:"remote,omitempty"`

	Transport  string           `json:"transport,omitempty"` // RC, UC, UD, TCP and so on
	OverIP     bool             `json:"over_ip,omitempty"`   // through the kernel's sockets, not by RDMA
	InfiniBand Fact[bool]       `json:"infiniband,omitzero"`
	MTU        Fact[unit.Bytes] `json:"mtu_bytes,omitzero"`   // RDMA's, not Ethernet's
	Streams    Fact[int]        `json:"streams,omitzero"`     // queue pairs or sockets
	Depth      Fact[int]        `json:"queue_depth,omitzero"` // messages in flight on each
	Inline     Fact[unit.Bytes] `json:"inline_bytes,omitzero"`
	ToS        Fact[int]        `json:"tos,omitzero"`
	NUMANode   Fact[int]        `json:"numa_node,omitzero"` // that the test was bound to
	Ordering   Fact[Ordering]   `json:"pcie_relaxed_ordering,omitzero"`
	// NotCompliant is perftest's own warning that the CPU mishandles relaxed ordering.
	NotCompliant Fact[bool] `json:"cpu_not_compliant,omitzero"`
	// ClockVaries is its warning that the CPU's frequency, by which it tells time, is not steady.
	ClockVaries Fact[bool] `json:"cpu_frequency_varies,omitzero"`

	BothWays  bool `json:"bidirectional,omitempty"` // rates are then the sum of the two directions
	DualPort  bool `json:"dual_port,omitempty"`
	Loopback  bool `json:"loopback,omitempty"`
	GPUMemory bool `json:"gpu_memory,omitempty"`
	HugePages bool `json:"huge_pages,omitempty"`
	// Paced is true when an option, or the nature of an atomic, keeps the rate below the link's.
	Paced bool `json:"paced,omitempty"`

	Rows []BenchmarkRow `json:"rows"`
	// Failure is the first error that it printed.
	Failure Fact[string] `json:"failure,omitzero"`
}

// An Ordering is what perftest says of PCIe relaxed ordering.
type Ordering string

// The orderings. A perftest that was built without support never asks for it.
const (
	RelaxedOn          Ordering = "on"
	RelaxedOff         Ordering = "off"
	RelaxedUnsupported Ordering = "unsupported"
)

// A BenchmarkRow is one result. What the tool did not print is zero.
type BenchmarkRow struct {
	At         source.Position `json:"source"`
	Size       unit.Bytes      `json:"message_bytes,omitzero"`
	Iterations int64           `json:"iterations,omitzero"`
	Rate       unit.Rate       `json:"rate_gbps,omitzero"` // the average
	Peak       unit.Rate       `json:"peak_gbps,omitzero"`
	// Latency is the median, or the mean where there is none. It is the time in which the message crosses once.
	Latency unit.Time `json:"latency_us,omitzero"`
	Least   unit.Time `json:"latency_min_us,omitzero"`
	P99     unit.Time `json:"latency_p99_us,omitzero"`
	Most    unit.Time `json:"latency_max_us,omitzero"`
}

// AddBenchmarks adds what a reader found, and says so in the host's sections.
func (h *Host) AddBenchmarks(found []*Benchmark) {
	for _, b := range found {
		h.Benchmarks, h.Sections = append(h.Benchmarks, b), append(h.Sections, Section{At: b.At, Kind: b.Tool})
	}
}
