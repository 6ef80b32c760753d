package profile

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// HPCC names the platform and the NIC profile that behave as the HPCC ns-3 simulator does in its
// DCQCN mode, with the settings of its launcher script.
const HPCC = "hpcc"

func peer[T comparable](v T) setting.Value[T] {
	return setting.Documented(v, "the HPCC ns-3 simulator, commit 9f4be2a")
}

func hpccWire() device.Wire {
	return device.Wire{Gap: peer(unit.Bytes(0)), Tick: peer(unit.Nanosecond)}
}

func hpccPause() device.Pause {
	return device.Pause{
		Enabled: peer(true), Quanta: peer(0), Refresh: peer(unit.Fraction(1)),
		Reaction: peer(unit.Time(0)), Frame: peer(43 * unit.Byte),
	}
}

func hpccSwitch() *Platform {
	return &Platform{
		Name:    HPCC,
		Summary: "the switch of the HPCC ns-3 simulator, for comparing results with it",
		chassis: func(sw *device.Switch) {
			sw.Architecture, sw.Buffer, sw.Slices = peer(device.OutputQueued), peer(32*unit.MiB), peer(1)
			sw.Cell, sw.Latency, sw.HashSeed = peer(unit.Byte), peer(unit.Time(0)), peer(device.SeedFromNumber)
			sw.Rehashes = peer(true)
		},
		port: func(port *device.Port, _ unit.Rate) {
			port.Marker.Watches, port.Marker.At = peer(device.WatchEgress), peer(device.AtDequeue)
			port.Pause, port.Wire = hpccPause(), hpccWire()
		},
		class: func(class *device.Class, rate unit.Rate) {
			perGbps := func(size unit.Bytes) setting.Value[device.Threshold] {
				return peer(device.Threshold{Size: unit.Bytes(float64(size) * rate.Gigabits())})
			}
			class.MTU = peer(16000 * unit.Byte) // it has no limit
			class.PFC.Alpha, class.PFC.Headroom = peer(unit.Factor(1.0/8)), peer(device.Headroom{Delays: 3})
			class.PFC.Reserve, class.PFC.ResumeOffset = peer(4*unit.KiB), peer(3*unit.KiB)
			class.ECN.Kmin, class.ECN.Kmax = perGbps(4*unit.KB), perGbps(16*unit.KB)
			class.ECN.Pmax, class.ECN.Weight = peer(unit.Fraction(0.2)), peer(0)
		},
	}
}

func hpccNIC(nic *device.NIC, rate unit.Rate) {
	nic.MTU, nic.Latency = peer(1000*unit.Byte), peer(unit.Time(0))
	nic.Pause, nic.Wire = hpccPause(), hpccWire()
	nic.Frames = device.Frames{
		Headers: peer(48 * unit.Byte), RETH: peer(unit.Bytes(0)), Padded: peer(false),
		ACK: peer(60 * unit.Byte), CNP: peer(60 * unit.Byte),
	}
	t := &nic.Transport
	t.Recovery, t.AckEvery, t.AcksPausable = peer(device.GoBackN), peer(1), peer(false)
	t.Timeout, t.NAKRepeat = peer(unit.Time(0)), peer(500*unit.Microsecond)

	d := &nic.DCQCN
	d.Timing, d.Notify = peer(device.Slotted), peer(device.ByACK)
	d.CNPSpacing, d.DefersCNP = peer(unit.Time(0)), peer(false)
	d.AlphaKept, d.InitialAlpha = peer(unit.Factor(1020)), peer(unit.Factor(device.AlphaScale))
	d.AlphaPeriod, d.CutPeriod = peer(unit.Microsecond), peer(4*unit.Microsecond)
	d.IncreasePeriod, d.ByteReset, d.FastRecoverySteps = peer(300*unit.Microsecond), peer(int64(0)), peer(1)
	d.AdditiveStep, d.HyperStep, d.MinRate = peer(rate/5000), peer(rate/500), peer(unit.Gbps)
	d.ClampTarget, d.ClampAfterTimer = peer(false), peer(true)
	d.HyperGrows, d.Repaces = peer(false), peer(false)
}
