package profile

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// cloudScale returns the Nexus 9300 models, whose slices each have a buffer of their own.
func cloudScale() []*Platform {
	const (
		recalled  = "recalled; not checked against a data sheet"
		fx2Lab    = "shown by one FX2 port at 100G (zartbot, 2021); other models and speeds may differ"
		blueprint = "recalled from Cisco's AI/ML blueprint"
	)
	model := func(name, models string, buffer unit.Bytes, slices int) *Platform {
		return &Platform{
			Name:    "nexus-9300-" + name,
			Summary: "Nexus " + models + ": Cloud Scale, output-queued",
			chassis: func(sw *device.Switch) {
				sw.Architecture = setting.Documented(device.OutputQueued, "Cisco TAC note 217340")
				sw.Buffer = setting.Assumed(buffer, recalled)
				sw.Slices = setting.Assumed(slices, recalled)
				sw.SlicePorts = setting.Assumed(4, "the real map of ports to slices differs by model")
				sw.Cell = setting.Assumed(416*unit.Byte, recalled)
				sw.Latency = setting.Assumed(unit.Microsecond, recalled)
			},
			port: func(port *device.Port, _ unit.Rate) {
				port.Marker.At = setting.Assumed(device.AtEnqueue, "WRED decides on admission")
			},
			class: func(class *device.Class, rate unit.Rate) {
				staticPFC(&class.PFC, 77376, 75712, fx2Lab)
				class.QueueAlpha = setting.Assumed(unit.Factor(14), "recalled meaning of queue-limit dynamic 9")
				kmin := 150 * unit.KB
				if rate >= 400*unit.Gbps {
					kmin = 950 * unit.KB
				}
				setRamp(&class.ECN, kmin, 3000*unit.KB, 0.07, blueprint)
			},
		}
	}
	return []*Platform{
		model("fx2", "9336C-FX2 and 93240YC-FX2", 40*unit.MB, 2),
		model("fx3", "93180YC-FX3", 40*unit.MB, 1),
		model("gx", "9316D-GX, 93600CD-GX and 9364C-GX", 80*unit.MB, 4),
		model("gx2", "9332D-GX2B and 9364D-GX2A", 120*unit.MB, 4),
	}
}
