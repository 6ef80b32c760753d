package device

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Class is how a switch port treats one Group.
type Class struct {
	// CoS is the priority that the class's pauses name and obey, and that tagged frames leave with.
	CoS setting.Value[Priority] `key:"cos" min:"0" max:"7"`
	// Strict classes go before weighted ones, level 1 first.
	Strict setting.Value[int] `key:"strict" zero:"none" min:"0" max:"8"`
	// Weight shares out what strict classes leave. A class with none sends only when the rest are idle.
	Weight setting.Value[int]        `key:"weight" min:"0" max:"100"`
	MTU    setting.Value[unit.Bytes] `key:"mtu" bare:"B" min:"256B" max:"16000B"` // largest IP packet
	// QueueLimit caps the egress queue of an output-queued switch, even in a lossless class.
	QueueLimit setting.Value[unit.Bytes] `key:"queue_limit" zero:"none" min:"1KB" max:"1TB"`
	// QueueAlpha caps the backlog of a lossy class at this multiple of the free pool.
	QueueAlpha setting.Value[unit.Factor] `key:"queue_alpha" min:"1/1024" max:"1024"`
	PFC        PFC                        `key:"pfc"`
	ECN        ECN                        `key:"ecn"`
}

// PFC holds the thresholds of one ingress port and class. XOFF makes the threshold static and
// Alpha dynamic; whoever sets one clears the other.
type PFC struct {
	Enabled setting.Value[bool]       `key:"enabled"`
	XOFF    setting.Value[unit.Bytes] `key:"xoff" min:"1B" max:"1TB"`
	// XON is the static resume point. Unset, and under Alpha, it lies ResumeOffset below the threshold.
	XON          setting.Value[unit.Bytes]  `key:"xon" max:"1TB"`
	Alpha        setting.Value[unit.Factor] `key:"alpha" min:"1/1024" max:"1024"`
	ResumeOffset setting.Value[unit.Bytes]  `key:"resume_offset" max:"1TB"`
	Reserve      setting.Value[unit.Bytes]  `key:"reserve" max:"1TB"` // its own, used before the pool
	Headroom     setting.Value[Headroom]    `key:"headroom"`
}

// Dynamic reports whether the pause threshold follows the free pool.
func (p *PFC) Dynamic() bool { return p.Alpha.V > 0 }

// Reach returns how deep a queue can be before any pause, when so many ports feed it equally. It
// extends the bounds of Zhu et al., SIGCOMM 2015, §4: each holds XOFF, or αP/(1+kα) of a pool P.
func (p *PFC) Reach(senders int, pool unit.Bytes) unit.Bytes {
	k, alpha, whole := float64(senders), float64(p.Alpha.V), float64(pool)
	if !p.Dynamic() {
		return unit.Bytes(min(k*float64(p.XOFF.V), whole))
	}
	return unit.Bytes(min(k*float64(p.Reserve.V)+k*alpha*whole/(1+k*alpha), whole))
}

// ResumeGap returns how far below the pause threshold an ingress must drain before it resumes.
func (p *PFC) ResumeGap() unit.Bytes {
	if p.Dynamic() || !p.XON.IsSet() {
		return p.ResumeOffset.V
	}
	return p.XOFF.V - p.XON.V
}

// Headroom is the room above the pause threshold, for what arrives before a pause takes hold.
type Headroom struct {
	Auto   bool        // what the link's speed, length and frames need
	Delays unit.Factor // or what the link carries in this many one-way delays
	Bytes  unit.Bytes  // or a size
}

// UnmarshalText reads auto, "3 delays" or a size.
func (h *Headroom) UnmarshalText(text []byte) error {
	*h = Headroom{Auto: strings.EqualFold(string(text), "auto")}
	if h.Auto {
		return nil
	}
	var err error
	if count, inDelays := strings.CutSuffix(string(text), "delays"); inDelays {
		err = h.Delays.UnmarshalText([]byte(count))
	} else {
		err = h.Bytes.UnmarshalText(text)
	}
	if h.Delays > 1000 || h.Bytes > unit.TB { // so that a switch's headrooms can be summed
		return fmt.Errorf("%s is too high: write up to 1TB or 1000 delays", text)
	}
	return err
}

func (h Headroom) String() string {
	switch {
	case h.Auto:
		return "auto"
	case h.Delays > 0:
		return h.Delays.String() + " delays"
	default:
		return h.Bytes.String()
	}
}

// ECN holds the WRED ramp of one egress port and class (Zhu et al., SIGCOMM 2015, §3.1).
type ECN struct {
	Enabled setting.Value[bool]          `key:"enabled"`
	Kmin    setting.Value[Threshold]     `key:"kmin"`
	Kmax    setting.Value[Threshold]     `key:"kmax"`
	Pmax    setting.Value[unit.Fraction] `key:"pmax"`
	// Weight averages the depth: each frame moves the average 2^-Weight of the way. Zero is instantaneous.
	Weight setting.Value[int] `key:"weight" min:"0" max:"15"`
	// DropNonECT drops a packet that would be marked but is not ECN-capable.
	DropNonECT setting.Value[bool] `key:"drop_non_ect"`
}

// A Threshold is a queue depth. Some configs give one as a bare number, whose unit is the marker's.
type Threshold struct {
	Size unit.Bytes
	Bare int64
}

// Depth returns the buffer occupancy at which t is reached.
func (t Threshold) Depth(bare ThresholdUnit, cell unit.Bytes) unit.Bytes {
	if bare == InCells {
		return t.Size + unit.Bytes(t.Bare)*cell
	}
	return t.Size + unit.Bytes(t.Bare)
}

// UnmarshalText reads a size. Only a device's config can give a bare number.
func (t *Threshold) UnmarshalText(text []byte) error {
	*t = Threshold{}
	return t.Size.UnmarshalText(text)
}

func (t Threshold) String() string {
	if t.Bare > 0 {
		return strconv.FormatInt(t.Bare, 10)
	}
	return t.Size.String()
}

// Ramp returns the depths between which group g's marking probability rises.
func (p *Port) Ramp(g Group, cell unit.Bytes) (kmin, kmax unit.Bytes) {
	ecn, bare := &p.Classes[g].ECN, p.Marker.Unit.V
	return ecn.Kmin.V.Depth(bare, cell), ecn.Kmax.V.Depth(bare, cell)
}
