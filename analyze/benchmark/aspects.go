package benchmark

import (
	"fmt"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func plain[T any](v T) string { return fmt.Sprint(v) }

func inBytes(n unit.Bytes) string { return fmt.Sprintf("%d B", n) }

// aspects are what to look at first, at each end. An unknown one is empty.
var aspects = []struct {
	name string
	of   func(*End) string
}{
	{"MTU", func(e *End) string { return e.MTU.Spell(inBytes) }},
	{"Message size", func(e *End) string {
		if rows := e.shown.Rows; len(rows) > 0 && rows[0].Size != rows[len(rows)-1].Size {
			return sizeText(rows[0].Size) + " to " + sizeText(rows[len(rows)-1].Size)
		} else if len(rows) > 0 && rows[0].Size > 0 {
			return sizeText(rows[0].Size)
		}
		return ""
	}},
	{"Queue pairs or streams", func(e *End) string { return e.Streams.Spell(plain) }},
	{"Traffic class", func(e *End) string {
		return e.ToS.Spell(func(tos int) string { return fmt.Sprintf("%d (DSCP %d)", tos, tos>>2) })
	}},
	{"Queue depth", func(e *End) string { return e.shown.Depth.Spell(plain) }},
	{"Link rate", func(e *End) string { return e.Rate.Spell(unit.Rate.Short) }},
	{"PCIe link", func(e *End) string { return e.Link.Spell(pcie.Link.String) }},
	{"PCIe payload", func(e *End) string { return e.Payload.Spell(inBytes) }},
	{"Relaxed ordering", func(e *End) string { return e.Ordering.Spell(plain) }},
	{"NUMA node of the test", func(e *End) string { return e.shown.NUMANode.Spell(plain) }},
	{"NUMA node of the NIC", func(e *End) string { return e.path.NUMANode.Spell(plain) }},
	{"Memory", func(e *End) string {
		return pick(e.shown.Tool == "perftest", pick(e.shown.GPUMemory, "GPU", "host"), "")
	}},
	{"NIC firmware", func(e *End) string { return e.nic.Firmware.V }},
}
