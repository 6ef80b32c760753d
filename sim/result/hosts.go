package result

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Host is one endpoint. Its counters have the names of mlx5's hw_counters, and are summed over its NICs.
type Host struct {
	Name               string `json:"name"`
	OutOfBuffer        int64  `json:"out_of_buffer"`            // RNR NAKs sent, for want of a posted receive
	RNRNAKRetryErr     int64  `json:"rnr_nak_retry_err"`        // RNR NAKs received
	RNRRetriesExceeded int64  `json:"req_rnr_retries_exceeded"` // queue pairs that gave up for them
	Processors                // of its RDMA application
	// Overcommit is the peak demand of all its pods, within their limits, over its cores.
	Overcommit counter.Reading[float64] `json:"overcommit"`
	Neighbours []Neighbour              `json:"neighbours"`
	PCIe       []MemoryPath             `json:"pcie"`
	Basis      []Basis                  `json:"basis"`
}

// Processors is what a pod had of the CPUs after the warm-up. It is unknown where they are not modelled.
type Processors struct {
	CPUs      counter.Reading[float64]   `json:"cpus"`      // used, on average
	Share     counter.Reading[float64]   `json:"cpu_share"` // used over wanted
	Throttled counter.Reading[unit.Time] `json:"throttled_us"`
	Periods   counter.Count              `json:"nr_periods"`
	Throttles counter.Count              `json:"nr_throttled"`
}

// A Neighbour is the sum of the pods of one name.
type Neighbour struct {
	Name string `json:"name"`
	Pods int64  `json:"pods"`
	Processors
}

// A MemoryPath gives the payload rates that bound one NIC, in full packets. Those that do not are unknown.
type MemoryPath struct {
	NIC          string                     `json:"nic"`
	Link         counter.Reading[string]    `json:"link"`
	WireLimit    unit.Rate                  `json:"wire_limit_gbps"`
	ReceiveLimit counter.Reading[unit.Rate] `json:"receive_limit_gbps"`
	SendLimit    counter.Reading[unit.Rate] `json:"send_limit_gbps"`
	HardBound    counter.Reading[unit.Rate] `json:"hard_bound_gbps"` // of the link
}

// A Basis says how far an effect of a host's model can be trusted.
type Basis struct {
	Effect     string            `json:"effect"`
	Provenance source.Provenance `json:"provenance"`
	Source     string            `json:"source"`
}

// RestsOn adds a basis, unless h has it.
func (h *Host) RestsOn(b Basis) {
	if !slices.Contains(h.Basis, b) {
		h.Basis = append(h.Basis, b)
	}
}

// A Latency sums up a ping-pong in half round trips, as perftest does; P50 is its t_typical. The times are
// unknown if it did not finish, since the round trip that is missing may be the longest.
type Latency struct {
	From       string                     `json:"from"`
	To         string                     `json:"to"`
	Bytes      unit.Bytes                 `json:"bytes"`
	Iterations int64                      `json:"iterations"` // completed
	Min        counter.Reading[unit.Time] `json:"min_us"`
	P50        counter.Reading[unit.Time] `json:"p50_us"`
	Mean       counter.Reading[unit.Time] `json:"mean_us"`
	P99        counter.Reading[unit.Time] `json:"p99_us"`
	P999       counter.Reading[unit.Time] `json:"p999_us"`
	Max        counter.Reading[unit.Time] `json:"max_us"`
}

// SumUp fills in the times from the samples, in picoseconds, which it reorders.
func (l *Latency) SumUp(samples []float64) {
	if len(samples) == 0 {
		return
	}
	l.Min, l.Mean, l.Max = timeOf(slices.Min(samples)), timeOf(mean(samples)), timeOf(slices.Max(samples))
	l.P50, l.P99, l.P999 = timeOf(percentile(samples, 50)), timeOf(percentile(samples, 99)), timeOf(quantile(samples, 999, 1000))
}
