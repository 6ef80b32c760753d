package device

import (
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Timing is when a DCQCN sender acts on a CNP.
type Timing string

// The timings.
const (
	OnCNP   Timing = "on-cnp"  // at once, as in the paper
	Slotted Timing = "slotted" // at the end of the period in which it arrived, as on ConnectX-4 and later
)

// Notification is how a receiver reports a mark.
type Notification string

// The notifications.
const (
	ByCNP Notification = "cnp"
	ByACK Notification = "ack" // a flag on the marked packet's ACK
)

// CNPScope is what min_time_between_cnps applies to.
type CNPScope string

// The scopes.
const (
	PerFlow CNPScope = "flow"
	PerPort CNPScope = "port"
)

// AlphaScale is the fixed-point 1 of NVIDIA's alpha parameters.
const AlphaScale = 1024

// DCQCN holds the algorithm's parameters under NVIDIA's names. A bare number has NVIDIA's unit, so
// values can be copied from sysfs.
type DCQCN struct {
	IncreasePeriod setting.Value[unit.Time] `key:"rpg_time_reset" bare:"us" min:"1us" max:"1s"`
	// ByteReset times ByteResetUnit is the byte counter; zero turns it off.
	ByteReset         setting.Value[int64]         `key:"rpg_byte_reset" min:"0" max:"4294967295"`
	ByteResetUnit     setting.Value[unit.Bytes]    `key:"rpg_byte_reset_unit" min:"1B" max:"1KiB"`
	FastRecoverySteps setting.Value[int]           `key:"rpg_threshold" min:"0" max:"31"`
	AdditiveStep      setting.Value[unit.Rate]     `key:"rpg_ai_rate" bare:"Mbps" max:"10Tbps"`
	HyperStep         setting.Value[unit.Rate]     `key:"rpg_hai_rate" bare:"Mbps" max:"10Tbps"`
	MaxRate           setting.Value[unit.Rate]     `key:"rpg_max_rate" bare:"Mbps" zero:"line" max:"10Tbps"`
	MinRate           setting.Value[unit.Rate]     `key:"rpg_min_rate" bare:"Mbps" min:"1Mbps" max:"10Tbps"`
	CutShift          setting.Value[int]           `key:"rpg_gd" min:"10" max:"15"` // a cut takes alpha/2^gd
	LeastKept         setting.Value[unit.Fraction] `key:"rpg_min_dec_fac" bare:"%"`
	FirstCNPRate      setting.Value[unit.Rate]     `key:"rate_to_set_on_first_cnp" bare:"Mbps" zero:"line" max:"10Tbps"`
	CutPeriod         setting.Value[unit.Time]     `key:"rate_reduce_monitor_period" bare:"us" max:"1s"`
	AlphaKept         setting.Value[unit.Factor]   `key:"dce_tcp_g" max:"1024"` // (1-g) times AlphaScale
	AlphaPeriod       setting.Value[unit.Time]     `key:"dce_tcp_rtt" bare:"us" min:"1us" max:"1s"`
	InitialAlpha      setting.Value[unit.Factor]   `key:"initial_alpha_value" max:"1024"`
	ClampTarget       setting.Value[bool]          `key:"clamp_tgt_rate"`
	ClampAfterTimer   setting.Value[bool]          `key:"clamp_tgt_rate_after_time_inc"`
	CNPSpacing        setting.Value[unit.Time]     `key:"min_time_between_cnps" bare:"us" max:"1s"`
	CNPDSCP           setting.Value[DSCP]          `key:"cnp_dscp" min:"0" max:"63"`
	CNPPriority       setting.Value[Priority]      `key:"cnp_802p_prio" min:"0" max:"7"`

	// The rest tell generations apart and have no NVIDIA name.
	Timing   setting.Value[Timing]       `key:"timing" oneof:"on-cnp slotted"`
	Notify   setting.Value[Notification] `key:"notify" oneof:"cnp ack"`
	CNPScope setting.Value[CNPScope]     `key:"cnp_scope" oneof:"flow port"`
	// DefersCNP sends a CNP when the spacing ends if a mark arrived during it; otherwise that mark is lost.
	DefersCNP setting.Value[bool] `key:"defers_cnp"`
	// HyperGrows multiplies the hyper step by the stages spent in hyper increase, as QCN does.
	HyperGrows setting.Value[bool] `key:"hyper_grows"`
	// Releases forgets a flow's state when it is back at the maximum rate, so its next CNP is a first one.
	Releases setting.Value[bool] `key:"releases"`
	// Repaces shortens the wait for the next packet when the rate rises during it.
	Repaces setting.Value[bool] `key:"repaces"`
}
