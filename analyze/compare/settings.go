package compare

import (
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The keys of the RoCE class that decide most of what is counted.
var comparedKeys = []string{"pfc.enabled", "pfc.xoff", "pfc.xon", "pfc.alpha", "ecn.enabled", "ecn.kmin", "ecn.kmax", "ecn.pmax"}

// compareSettings notes what a switch port shows, and where the scenario has something else.
func (m *matcher) compareSettings(p topology.PortID, sw *collect.Switch, port string) {
	f, group := m.scenario.Fabric, m.scenario.RoCEGroup(p)
	if rate, isKnown := sw.Rate(port); isKnown && rate != f.LinkAt(p).Rate {
		m.Match.differ(f.PortName(p), "rate", rate.String(), f.LinkAt(p).Rate.String())
	}
	var peaks []unit.Bytes
	for _, pool := range sw.Pools {
		if m.Shown["buffer"] = true; pool.Peak.Known {
			peaks = append(peaks, unit.Bytes(pool.Peak.V)*f.SwitchAt(p).Cell.V)
		}
	}
	if peaks != nil {
		m.Peaks[f.End(p).Node] = greatestFirst(peaks)
	}
	platform, _ := profile.FindPlatform(f.SwitchAt(p).Platform)
	shown := sw.Settings(platform, port)
	for field := range setting.All(&shown.Classes[group]) {
		if from := field.Origin().Provenance; !slices.Contains(comparedKeys, field.Path) || from != source.Observed && from != source.Configured {
			continue
		}
		m.Shown[field.Path] = true
		own, err := setting.Find(&f.Ports[p].Classes[group], strings.Split(field.Path, "."))
		switch isSet := err == nil && own.Origin().Provenance != ""; {
		case !isSet && field.Path != "pfc.xon": // which resume_offset can stand for
			m.Match.differ(f.PortName(p), field.Path, field.Text(), "not set")
		case isSet && !alike(field.Text(), own.Text()):
			m.Match.differ(f.PortName(p), field.Path, field.Text(), own.Text())
		}
	}
}

// alike allows for a device's rounding of sizes to cells.
func alike(a, b string) bool {
	size := func(text string) (float64, bool) {
		var n unit.Bytes
		isSize := n.UnmarshalText([]byte(text)) == nil || n.UnmarshalText([]byte(text+"B")) == nil
		return float64(n), isSize && strings.HasSuffix(text, "B") || n > unit.KB
	}
	x, isSizeA := size(a)
	y, isSizeB := size(b)
	return a == b || isSizeA && isSizeB && math.Abs(x-y) <= 0.02*x
}
