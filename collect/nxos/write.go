package nxos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// PortSettings are what Write is to give one port.
type PortSettings struct {
	Name     string
	Rate     unit.Rate
	Settings *device.Port
	// Headroom returns the size of a headroom on this port's link.
	Headroom func(device.Headroom) unit.Bytes
}

// Written is a switch's settings as NX-OS lines.
type Written struct {
	Dialect  Dialect
	Platform string // on whose factory settings the lines were read back
	Lines    []string
	// Losses lists every setting in use that the lines do not give back.
	Losses []Loss
	// Cautions name lines that read back, but that a real switch is recalled to refuse.
	Cautions []string
}

// A Loss is a setting that NX-OS cannot express, or can only round.
type Loss struct {
	Key         string // as in a scenario
	Wanted, Got string
	Ports       []string
}

// standIn is the platform that settings from hardware other than a Nexus are written for.
const standIn = "nexus-9300-fx3"

// dialectOf returns the platform to write for, and its dialect.
func dialectOf(platform *profile.Platform) (*profile.Platform, Dialect) {
	switch {
	case platform.Name == profile.Nexus5600:
		return platform, Nexus5000
	case strings.HasPrefix(platform.Name, "nexus-3"):
		return platform, Nexus3000
	case !strings.HasPrefix(platform.Name, "nexus-9"):
		platform, _ = profile.FindPlatform(standIn)
	}
	return platform, Nexus9000
}

// Write returns the lines that give a switch with no QoS config these settings. It reads them back
// to find what they lose, so nothing is left out in silence.
func Write(platform *profile.Platform, ports []PortSettings) (*Written, error) {
	w, err := newWriter(platform, ports)
	if err != nil {
		return nil, err
	}
	w.writeAll()
	read, err := readBack(w.lines)
	if err != nil {
		return nil, err
	}
	return &Written{w.dialect, w.platform.Name, w.lines, w.losses(read), w.cautions()}, nil
}

func newWriter(platform *profile.Platform, ports []PortSettings) (*writer, error) {
	w := &writer{ports: slices.Clone(ports), cell: platform.Switch().Cell.V, used: [device.Groups]bool{0: true}}
	w.platform, w.dialect = dialectOf(platform)
	if len(ports) == 0 {
		return nil, source.Problemf(source.Position{}, "the switch has no ports: give it a link")
	}
	for i, p := range w.ports {
		name := CanonicalPort(p.Name)
		if _, rest, ok := cutPort(name); !ok || rest != "" || !strings.HasPrefix(name, ethernet) {
			return nil, source.Problemf(source.Position{}, "NX-OS has no port %.40q: name it as Ethernet1/5", p.Name)
		}
		w.ports[i].Name = name
		for _, match := range slices.Concat(p.Settings.ByDSCP[:], p.Settings.ByCoS[:]) {
			w.used[match.V] = true
		}
	}
	slices.SortStableFunc(w.ports, func(a, b PortSettings) int { return ComparePorts(a.Name, b.Name) })
	return w, nil
}

func readBack(lines []string) (*Config, error) {
	read, err := ReadConfig(text.File{Name: "the NX-OS lines", Text: strings.Join(lines, "\n")})
	if err != nil {
		return nil, fmt.Errorf("NX-OS cannot express these settings: %w", err)
	}
	return read, nil
}

func (w *writer) losses(read *Config) (losses []Loss) {
	index := map[[3]string]int{}
	for _, p := range w.ports {
		back := w.platform.Port(p.Rate)
		read.ApplyPort(&back, p.Name, p.Rate)
		got := slices.Collect(setting.All(w.inEffect(p, back)))
		for i, wanted := range slices.Collect(setting.All(w.inEffect(p, *p.Settings))) {
			key := [3]string{wanted.Path, wanted.Text(), got[i].Text()}
			if key[1] == key[2] {
				continue
			}
			if _, listed := index[key]; !listed {
				index[key], losses = len(losses), append(losses, Loss{Key: key[0], Wanted: spellValue(wanted), Got: spellValue(got[i])})
			}
			losses[index[key]].Ports = append(losses[index[key]].Ports, p.Name)
		}
	}
	return losses
}

func spellValue(f setting.Field) string {
	if f.Origin().Provenance == "" && strings.Trim(f.Text(), "0B") == "" {
		return "unset"
	}
	return f.Text()
}

// inEffect spells each behaviour of a port in one way, and clears the settings that have no effect.
func (w *writer) inEffect(p PortSettings, port device.Port) *device.Port {
	marks := false
	for g := range port.Classes {
		class := &port.Classes[g]
		if !w.used[g] {
			*class = device.Class{}
		}
		if class.Strict.V > 0 {
			class.Weight.V = 0
		}
		class.ECN.Kmin.V, class.ECN.Kmax.V = w.rampOf(&port, device.Group(g))
		if marks = marks || class.ECN.Enabled.V; !class.ECN.Enabled.V {
			class.ECN = device.ECN{}
		}
		pfc := &class.PFC
		pfc.Headroom.V = device.Headroom{Bytes: p.Headroom(pfc.Headroom.V)}
		if !pfc.Dynamic() {
			pfc.XON.V, pfc.ResumeOffset = pfc.XOFF.V-pfc.ResumeGap(), setting.Value[unit.Bytes]{}
		}
		if port.Lossless(device.Group(g)) {
			class.QueueAlpha.V = 0
		} else {
			*pfc = device.PFC{Reserve: pfc.Reserve}
		}
	}
	if port.Marker.Unit.V = ""; !marks {
		port.Marker = device.Marker{}
	}
	if w.dialect != Nexus5000 {
		port.VOQ = device.VOQ{Limit: port.VOQ.Limit}
	}
	if !port.Watchdog.Enabled.V {
		port.Watchdog = device.Watchdog{}
	}
	return &port
}

func (w *writer) rampOf(port *device.Port, g device.Group) (kmin, kmax device.Threshold) {
	kmin.Size, kmax.Size = port.Ramp(g, w.cell)
	return kmin, kmax
}

// Recalled limits of real switches.
const (
	highest5000Group = 5
	mostStrict9000   = 3
)

func (w *writer) cautions() (cautions []string) {
	caution := func(format string, args ...any) {
		if c := fmt.Sprintf(format, args...); !slices.Contains(cautions, c) {
			cautions = append(cautions, c)
		}
	}
	for _, p := range w.ports {
		strict := 0
		for g := range w.groups {
			level := p.Settings.Classes[g].Strict.V
			if strict += min(level, 1); w.dialect == Nexus9000 && level > 0 && (level > mostStrict9000 || level != device.Groups-int(g)) {
				caution("qos-group %d has priority level %d, but levels 1 to 3 are recalled to belong to groups 7, 6 and 5, in turn", g, level)
			}
			if w.dialect == Nexus5000 && g > highest5000Group {
				caution("qos-group %d is used, but a Nexus 5000 is recalled to have none above %d", g, highest5000Group)
			}
		}
		if strict > 1 && w.dialect == Nexus5000 {
			caution("several classes have priority, but a Nexus 5000 allows one")
		}
	}
	return cautions
}

// lead returns the port whose values of a class go into the lines that bind every port.
func (w *writer) lead(g device.Group) PortSettings {
	return w.ports[max(slices.IndexFunc(w.ports, func(p PortSettings) bool { return p.Settings.Lossless(g) }), 0)]
}

func clamp[T cmp.Ordered](v, least, most T) T { return min(max(v, least), most) }
