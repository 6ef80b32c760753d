package diagnose

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/topology"
)

// ID names a reason for pauses, marks or drops.
type ID string

// The causes.
const (
	Healthy          ID = "healthy"
	ECNAbovePFC      ID = "ecn-above-pfc"
	ECNOff           ID = "ecn-off"
	MarkerBlind      ID = "marker-blind"
	SlowFeedback     ID = "slow-feedback"
	SendersIgnoreCNP ID = "senders-ignore-cnp"
	SlowReceiver     ID = "slow-receiver"
	HostStall        ID = "host-stall"
	ClassMismatch    ID = "class-mismatch"
	ShortHeadroom    ID = "short-headroom"
	Deadlock         ID = "deadlock"
	PathImbalance    ID = "path-imbalance"
	LinkErrors       ID = "link-errors"
	Unexplained      ID = "unexplained"
)

// about holds each cause as a clause, what to read on the real fabric to decide it, and the rules of
// analyze/audit that bear on it.
var about = map[ID]struct {
	clause, test string
	rules        []string
}{
	Healthy: {"nothing pauses or drops",
		"Read `show interface priority-flow-control` before and after the real workload.", nil},
	ECNAbovePFC: {"PFC holds the queue below its marking threshold",
		"Lower the marking thresholds, and compare TxPPP and the NICs' np_ecn_marked_roce_packets over equal runs.",
		[]string{"ecn-above-pfc"}},
	ECNOff: {"ECN is off for the class",
		"Look for the class's random-detect line in `show running-config`, or in `show policy-map system type queuing`.",
		[]string{"no-drop-without-ecn"}},
	MarkerBlind: {"the marker watches a queue that is not the backlog",
		"Compare ingress with egress buffer use under load, and the NICs' np_ecn_marked_roce_packets with TxPPP.", nil},
	SlowFeedback: {"marks come first but the burst outruns them",
		"Sample TxPPP and the NICs' np_ecn_marked_roce_packets through one long run: pauses should cluster at its start.", nil},
	SendersIgnoreCNP: {"the senders ignore CNPs",
		"Compare np_cnp_sent on the receivers with rp_cnp_handled and rp_cnp_ignored on the senders (`rdma statistic show`).",
		[]string{"not-dcqcn"}},
	SlowReceiver: {"a receiver is slow",
		"Read tx_prio*_pause in `ethtool -S` on the receiving host, then check its PCIe link and NUMA placement.",
		[]string{"nic-pauses", "nic-backlog", "pcie-downgraded", "pcie-too-slow"}},
	HostStall: {"an application is kept from its CPU",
		"Read out_of_buffer in `rdma statistic show`, and cpu.stat and cpu.pressure in the application's control group, before and after a run.",
		[]string{"receiver-not-ready", "throttled", "noisy-neighbour"}},
	ClassMismatch: {"the two ends of a link disagree on the class",
		"Compare the packets in each group of `show queuing interface` with `mlnx_qos` and the per-priority counters of `ethtool -S`.",
		[]string{"roce-lossy", "pfc-auto-off", "pfc-disagrees", "trust-disagrees", "dscp-disagrees", "priority-disagrees", "job-lossy", "lossless-idle", "nic-pfc-off"}},
	ShortHeadroom: {"headroom is too small",
		"Read the ingress discards of the no-drop group in `show queuing interface`, and rx_prio*_pause_duration on the peer: both must rise.",
		[]string{"headroom-small"}},
	Deadlock: {"pauses deadlock",
		"Look for ports whose RxPPP and TxPPP both rise while they carry no data.", nil},
	PathImbalance: {"flows collide on one of several equal paths",
		"Compare the output rates of the parallel links in `show interface` under load, and again with more queue pairs.", nil},
	LinkErrors: {"a link loses frames",
		"Read `show interface counters errors` at both ends of the link.", nil},
	Unexplained: {"no known cause fits",
		"Read the pause, mark and drop counters of every port before and after one timed run.", nil},
}

// DecidedBy says what to read on the real fabric to confirm a cause.
func DecidedBy(id ID) string { return about[id].test }

// Status is how far the evidence goes.
type Status string

// The statuses.
const (
	Supported Status = "supported"
	Possible  Status = "possible"
	RuledOut  Status = "ruled_out"
)

// CompareStatus puts the surer status first.
func CompareStatus(a, b Status) int {
	order := []Status{Supported, Possible, RuledOut}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

// A footing is how sure a rule is.
type footing int

const (
	counted  footing = iota // the counters and settings leave no other reading
	testable                // they point to it, and an experiment can settle it
	leading                 // it is the best reading, but something unknown could overturn it
	rival                   // it fits the symptom less well than another
	dormant                 // the settings allow it, and no symptom shows it
	excluded
)

func countedIf(sure bool) footing {
	if sure {
		return counted
	}
	return leading
}

// A Cause is one candidate explanation. Its JSON names are a public format.
type Cause struct {
	ID       ID                 `json:"id"`
	Status   Status             `json:"status"`
	Summary  string             `json:"summary"`
	Evidence []finding.Evidence `json:"evidence"`
	Test     string             `json:"test"` // what would decide it
	// Fix is the change to make, as lines for the switch or the host. Trial is its simulated effect.
	Fix   *finding.Change `json:"fix"`
	Trial *Trial          `json:"effect"`
	// Clause is the cause in a few words, to go inside a sentence.
	Clause string `json:"-"`
	// NamesHost is true when it joins a port's pauses to what that port's host shows.
	NamesHost bool `json:"-"`

	footing   footing
	confirmed bool              // by experiment
	queue     *queue            // for the causes of a backlog in a switch
	at        []topology.PortID // the ports that it concerns, the worst first
	looksLike ID                // a twin that shows this will do to try the fix on
	// plant makes a twin behave as the cause says, where its settings do not already.
	plant edit
	// remedy is set by the rules whose remedy needs no design in remedy.go.
	remedy *Remedy
	// For a stall: the names of at, the traffic that can show it, and the cause of what its fix leaves.
	nics      []string
	traffic   []workload
	otherwise *Cause
}

// IsCounted reports whether the counters show the cause by themselves.
func (c *Cause) IsCounted() bool { return c.footing == counted }

// WatchesMarks reports whether the cause is that a queue pauses without marking first.
func (c *Cause) WatchesMarks() bool { return c.ID == MarkerBlind || c.ID == ECNAbovePFC }
