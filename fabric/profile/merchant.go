package profile

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An asic is a merchant chip as SONiC carves it.
type asic struct {
	name, summary string
	cell, pool    unit.Bytes // pool is the largest that SONiC ships for it
	slices        int
	alpha         unit.Factor
	kmin, kmax    unit.Bytes
}

func merchantSilicon() []*Platform {
	const kmin, kmax = unit.MiB, 2 * unit.MiB // SONiC's generic WRED profile
	trident2 := asic{"trident2", "Broadcom Trident II", 208, 12766208, 1, 0.5, kmin, 12000144}
	platforms := []*Platform{nexus3100(trident2)}
	for _, chip := range []asic{
		trident2,
		{"trident3", "Broadcom Trident 3", 256, 32712448, 1, 1, kmin, kmax},
		{"tomahawk", "Broadcom Tomahawk", 208, 15982720, 4, 1, 250000, kmax},
		{"tomahawk2", "Broadcom Tomahawk 2", 208, 43481152, 4, 1, 2 * unit.MB, 10 * unit.MB},
		{"tomahawk3", "Broadcom Tomahawk 3", 254, 66394076, 2, 0.25, kmin, kmax},
		{"tomahawk5", "Broadcom Tomahawk 5", 254, 166115492, 1, 1, kmin, kmax},
		{"spectrum", "NVIDIA Spectrum", 96, 13945824, 1, 1, kmin, kmax},
		{"spectrum2", "NVIDIA Spectrum-2", 144, 34287552, 1, 1, kmin, kmax},
		{"spectrum3", "NVIDIA Spectrum-3", 144, 60817392, 1, 1, kmin, kmax},
		{"spectrum4", "NVIDIA Spectrum-4", 192, 158229504, 1, 1, kmin, kmax},
	} {
		platforms = append(platforms, chip.platform())
	}
	return platforms
}

func (a asic) platform() *Platform {
	return &Platform{
		Name:    a.name,
		Summary: a.summary + ", with SONiC's defaults",
		chassis: a.chassis,
		class: func(class *device.Class, _ unit.Rate) {
			class.PFC.Alpha = setting.Documented(a.alpha, "dynamic_th in sonic-buildimage")
			setRamp(&class.ECN, a.kmin, a.kmax, 0.05, "SONiC's shipped WRED profile")
		},
	}
}

func (a asic) chassis(sw *device.Switch) {
	sw.Cell = setting.Documented(a.cell, "QoS test parameters in sonic-mgmt")
	sw.Buffer = setting.Assumed(a.pool, "the largest pool in sonic-buildimage, taken as the whole buffer")
	sw.Slices = setting.Assumed(a.slices, "recalled")
}

func nexus3100(chip asic) *Platform {
	return &Platform{
		Name:    "nexus-3100",
		Summary: "Nexus 3100: Broadcom Trident II, output-queued",
		chassis: func(sw *device.Switch) {
			chip.chassis(sw)
			sw.Cell = setting.Assumed(chip.cell, "that of a Trident II, which is recalled to be its ASIC")
		},
		class: func(class *device.Class, _ unit.Rate) {
			staticPFC(&class.PFC, 46800, 34320, "Microsoft's SDN example config for a 3132; the defaults are unknown")
			class.MTU = setting.Assumed(1500*unit.Byte, "recalled default")
		},
	}
}
