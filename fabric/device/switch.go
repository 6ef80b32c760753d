package device

import (
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Architecture is where a switch keeps its backlog.
type Architecture string

// The architectures.
const (
	OutputQueued Architecture = "output-queued" // at the egress port, in a shared buffer
	IngressVOQ   Architecture = "voq"           // in a finite egress queue, then in ingress VOQs
)

// HashSeed is what seeds a switch's ECMP hash.
type HashSeed string

// The hash seeds.
const (
	SeedFromRun    HashSeed = "random" // drawn from the run's seed and the switch's name
	SeedFromNumber HashSeed = "number" // the number that ends the switch's name
)

// Switch holds what is the same for every port of a switch.
type Switch struct {
	Platform     string
	Architecture setting.Value[Architecture] `key:"architecture" oneof:"output-queued voq"`
	// Buffer is the whole packet memory, headroom included; a VOQ switch's egress queues lie outside it.
	Buffer setting.Value[unit.Bytes] `key:"buffer" min:"10KB" max:"1TB"`
	Cell   setting.Value[unit.Bytes] `key:"cell" min:"1B" max:"4KiB"`
	// Slices divide Buffer equally. Runs of SlicePorts ports are dealt to them in turn.
	Slices     setting.Value[int]       `key:"slices" min:"1" max:"256"`
	SlicePorts setting.Value[int]       `key:"slice_ports" min:"1" max:"2048"`
	Latency    setting.Value[unit.Time] `key:"latency" max:"1ms"` // from a frame's last bit to its queue
	HashSeed   setting.Value[HashSeed]  `key:"ecmp_seed" oneof:"random number"`
	// Rehashes picks every flow's next hop afresh when a link fails, not just for the flows that crossed it.
	Rehashes setting.Value[bool] `key:"ecmp_rehash"`
}

// Port holds a switch port's settings. In a scenario its keys stand beside those of Switch, and
// `by_rate` and `ports` refine them.
type Port struct {
	// ByDSCP and ByCoS classify arriving frames; an unset entry matches nothing.
	ByDSCP   [DSCPs]setting.Value[Group]      `key:"dscp" min:"0" max:"7"`
	ByCoS    [Priorities]setting.Value[Group] `key:"cos" min:"0" max:"7"`
	Classes  [Groups]Class                    `key:"classes"`
	Marker   Marker                           `key:"marker"`
	VOQ      VOQ                              `key:"voq"`
	Pause    Pause                            `key:"pause"`
	Watchdog Watchdog                         `key:"watchdog"`
	Wire     Wire                             `key:"wire"`
}

// A Label is what a switch can classify a frame by.
type Label struct {
	DSCP   DSCP
	CoS    Priority
	Tagged bool // an untagged frame has no CoS to read
}

// Classify returns the group of a frame that arrives on p. DSCP wins over CoS.
func (p *Port) Classify(label Label) Group {
	if match := p.ByDSCP[label.DSCP]; match.IsSet() || !label.Tagged {
		return match.V
	}
	return p.ByCoS[label.CoS].V
}

// Lossless reports whether p pauses its peer for group g instead of dropping.
func (p *Port) Lossless(g Group) bool { return p.Pause.Enabled.V && p.Classes[g].PFC.Enabled.V }

// WatchedQueue is the depth that a marker compares with its thresholds.
type WatchedQueue string

// The queues that a marker can watch.
const (
	WatchEgress WatchedQueue = "egress"
	WatchVOQ    WatchedQueue = "voq"   // the sum of the VOQs that wait for the egress queue
	WatchProxy  WatchedQueue = "proxy" // a counter that traffic fills and a set rate drains
)

// Stage is a moment in a frame's passage through the queue that the marker watches. For a proxy
// queue that is the egress queue, and the stage is also when the proxy is fed.
type Stage string

// The stages.
const (
	AtEnqueue Stage = "enqueue"
	AtDequeue Stage = "dequeue"
)

// ThresholdUnit is the meaning of a threshold that a config gives as a bare number.
type ThresholdUnit string

// The threshold units.
const (
	InBytes ThresholdUnit = "bytes"
	InCells ThresholdUnit = "cells"
)

// Marker is how a port's WRED/ECN measures congestion; the thresholds belong to each Class.
type Marker struct {
	Watches setting.Value[WatchedQueue]  `key:"watches" oneof:"egress voq proxy"`
	At      setting.Value[Stage]         `key:"at" oneof:"enqueue dequeue"`
	Unit    setting.Value[ThresholdUnit] `key:"unit" oneof:"bytes cells"`
	Proxy   Proxy                        `key:"proxy"`
}

// Proxy describes the virtual queue of WatchProxy.
type Proxy struct {
	Drain        setting.Value[unit.Rate] `key:"drain" zero:"line" min:"1Mbps" max:"10Tbps"`
	CountsGap    setting.Value[bool]      `key:"counts_gap"` // preamble and gap fill it too
	DrainsPaused setting.Value[bool]      `key:"drains_paused"`
}

// PausePoint is what makes a VOQ switch pause.
type PausePoint string

// The pause points. A VOQ at its limit, or an empty pool, pauses under both.
const (
	PauseAtIngress  PausePoint = "ingress"   // the class's PFC threshold
	PauseAtVOQLimit PausePoint = "voq-limit" // nothing sooner
)

// VOQ holds the settings that only the IngressVOQ architecture has.
type VOQ struct {
	// Limit caps each VOQ at this port's ingress: a lossless class pauses there, a lossy one drops.
	Limit       setting.Value[unit.Bytes] `key:"limit" zero:"none" min:"1KB" max:"1TB"`
	EgressQueue setting.Value[unit.Bytes] `key:"egress_queue" min:"1KB" max:"1GB"` // for each class
	PauseAt     setting.Value[PausePoint] `key:"pause_at" oneof:"ingress voq-limit"`
	// Speedup is how fast the crossbar can fill an egress queue, as a multiple of the port's rate.
	Speedup setting.Value[unit.Factor] `key:"speedup" zero:"unlimited" min:"1" max:"100"`
}

// Watchdog drops the traffic of a queue that stays paused, so that the pause spreads no further.
type Watchdog struct {
	Enabled setting.Value[bool]      `key:"enabled"`
	Detect  setting.Value[unit.Time] `key:"detect" min:"10us" max:"60s"`  // paused this long without a break
	Restore setting.Value[unit.Time] `key:"restore" min:"10us" max:"60s"` // unpaused this long
}
