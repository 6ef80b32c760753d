package profile

import (
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An Adapter is a NIC profile: a set of values for the NIC model.
type Adapter struct {
	Name    string
	Summary string
	refine  func(*device.NIC, unit.Rate) // changes the paper's NIC into this one
}

// The NIC profiles beside HPCC.
const (
	Paper    = "dcqcn-paper" // that of a scenario that names none
	ConnectX = "connectx"
)

// Adapters returns every NIC profile.
func Adapters() []*Adapter {
	return []*Adapter{
		{Paper, "DCQCN as published and deployed by Zhu et al., SIGCOMM 2015", nil},
		{ConnectX, "NVIDIA ConnectX-4 and later in DCQCN mode, with factory defaults", connectX},
		{HPCC, "the NIC of the HPCC ns-3 simulator, for comparing results with it", hpccNIC},
	}
}

// FindAdapter returns the NIC profile of that name, in any letter case.
func FindAdapter(name string) (*Adapter, bool) {
	for _, a := range Adapters() {
		if strings.EqualFold(a.Name, name) {
			return a, true
		}
	}
	return nil, false
}

// NIC returns the profile's values for a port of the given speed.
func (a *Adapter) NIC(rate unit.Rate) device.NIC {
	const roce = "the RoCEv2 wire format"
	nic := device.NIC{
		Profile: a.Name,
		CC:      setting.Assumed(device.UseDCQCN, "the NIC is set to DCQCN"),
		MTU:     setting.Assumed(1024*unit.Byte, "the largest RoCE MTU that fits Ethernet's 1500"),
		DSCP:    setting.Assumed(device.DSCP(26), "the usual RoCE code point"),
		VLAN:    setting.Assumed(false, "untagged frames"),
		Latency: setting.Assumed(500*unit.Nanosecond, typical),
		Transport: device.Transport{
			Recovery:      setting.Documented(device.GoBackN, "InfiniBand reliable connection"),
			AckEvery:      setting.Assumed(1, "real NICs coalesce more"),
			AcksPausable:  setting.Assumed(true, "ACKs travel in the data's priority"),
			Timeout:       setting.Assumed(4096*unit.Nanosecond<<14, "recalled perftest default of 14"),
			TimeoutSpread: setting.Assumed(unit.Factor(1), "recalled from InfiniBand, which allows up to four times the timeout"),
			Retries:       setting.Assumed(7, "recalled perftest default"),
			NAKRepeat:     setting.Assumed(unit.Time(0), "recalled from InfiniBand: one NAK for each sequence error"),
			RNRTimer:      setting.Assumed(640*unit.Microsecond, "as perftest and NCCL set it; librdmacm leaves 655.36ms"),
			RNRRetries:    setting.Assumed(device.RetryForEver, "for ever, as perftest and NCCL set it"),
		},
		Receive: device.Receive{
			XOFF:     setting.Assumed(128*unit.KB, typical),
			XON:      setting.Assumed(96*unit.KB, typical),
			Headroom: setting.Assumed(device.Headroom{Auto: true}, "enough for the link"),
		},
		PCIe:  usualPCIe(),
		DCQCN: paperDCQCN(),
		Pause: standardPause(rate),
		Frames: device.Frames{
			Headers: setting.Documented(62*unit.Byte, roce),
			RETH:    setting.Documented(16*unit.Byte, roce),
			ACK:     setting.Documented(66*unit.Byte, roce),
			CNP:     setting.Documented(78*unit.Byte, roce),
			Padded:  setting.Documented(true, roce),
		},
		Wire: standardWire(),
	}
	if a.refine != nil {
		a.refine(&nic, rate)
	}
	return nic
}

func paperDCQCN() device.DCQCN {
	const usual = "NVIDIA's default; the paper gives none"
	return device.DCQCN{
		IncreasePeriod:    setting.Documented(55*unit.Microsecond, paper),
		ByteReset:         setting.Documented(int64(10*unit.MB), paper),
		ByteResetUnit:     setting.Documented(unit.Byte, paper),
		FastRecoverySteps: setting.Documented(5, paper),
		AdditiveStep:      setting.Documented(40*unit.Mbps, paper),
		HyperStep:         setting.Assumed(200*unit.Mbps, "the author's ns-3 sample; the paper gives none"),
		MinRate:           setting.Assumed(100*unit.Mbps, "the ns-3 models' default; the paper gives none"),
		CutShift:          setting.Documented(11, paper),
		AlphaKept:         setting.Documented(unit.Factor(1020), paper),
		AlphaPeriod:       setting.Documented(55*unit.Microsecond, paper),
		InitialAlpha:      setting.Documented(unit.Factor(device.AlphaScale), paper),
		ClampTarget:       setting.Documented(true, paper),
		CNPSpacing:        setting.Documented(50*unit.Microsecond, paper),
		CNPDSCP:           setting.Assumed(device.DSCP(48), usual),
		CNPPriority:       setting.Assumed(device.Priority(6), usual),
		Timing:            setting.Documented(device.OnCNP, paper),
		Notify:            setting.Documented(device.ByCNP, paper),
		CNPScope:          setting.Documented(device.PerFlow, paper),
		DefersCNP:         setting.Documented(true, paper),
		HyperGrows:        setting.Assumed(true, "the paper defers to QCN"),
		Repaces:           setting.Assumed(true, "a hardware rate limiter"),
	}
}

func nvidia[T comparable](v T) setting.Value[T] {
	return setting.Documented(v, "mlxconfig's defaults on a ConnectX-4 Lx")
}

func connectX(nic *device.NIC, _ unit.Rate) {
	d := &nic.DCQCN
	d.IncreasePeriod, d.ByteReset, d.FastRecoverySteps = nvidia(300*unit.Microsecond), nvidia(int64(32767)), nvidia(1)
	d.AdditiveStep, d.HyperStep, d.MinRate = nvidia(5*unit.Mbps), nvidia(50*unit.Mbps), nvidia(unit.Mbps)
	d.CutShift, d.LeastKept, d.CutPeriod = nvidia(11), nvidia(unit.Fraction(0.5)), nvidia(4*unit.Microsecond)
	d.AlphaKept, d.InitialAlpha = nvidia(unit.Factor(1019)), nvidia(unit.Factor(1023))
	d.AlphaPeriod, d.ClampTarget, d.ClampAfterTimer = nvidia(unit.Microsecond), nvidia(false), nvidia(true)
	d.CNPSpacing, d.CNPDSCP = nvidia(4*unit.Microsecond), nvidia(device.DSCP(48))
	d.CNPPriority = nvidia(device.Priority(6))
	d.ByteResetUnit = setting.Assumed(64*unit.Byte, "recalled; mstflint's help says bytes")
	d.Timing = setting.Assumed(device.Slotted, "our reading of NVIDIA's parameter descriptions")
	d.CNPScope = setting.Assumed(device.PerFlow, "ROCE_CC_CNP_MODERATION allows either, and adapters differ")
	d.DefersCNP = setting.Assumed(false, "a CNP answers a marked packet (Bai et al., NSDI 2023)")
	d.HyperGrows = setting.Assumed(false, "NVIDIA describes a fixed step")
	d.Releases = setting.Documented(true, "mstflint's description of rpg_max_rate")
}
