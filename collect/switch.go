package collect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Switch is what one switch shows, and its config.
type Switch struct {
	seen.Switch
	Config *nxos.Config // nil without one
	Shown  []text.File  // the texts that hold its show commands

	configTexts []text.File // what Config was read from; they may hold secrets
}

// ConfigIsAllOf reports whether Config was read from the whole of this file, and from no other.
func (s *Switch) ConfigIsAllOf(file text.File) bool {
	return len(s.configTexts) == 1 && strings.TrimRight(s.configTexts[0].Text, "\n") == strings.TrimRight(file.Text, "\n")
}

// ShownPort returns what the switch shows of a port, or nil.
func (s *Switch) ShownPort(name string) *seen.SwitchPort {
	name = nxos.CanonicalPort(name)
	isFront := IsFrontPort(name)
	for _, port := range s.Ports {
		if port.Name == name || !isFront && nxos.SamePort(port.Name, name) {
			return port
		}
	}
	return nil
}

// Port returns what the switch shows of a port, with the config's word on its speed, port-channel,
// description and shutdown wherever it shows none.
func (s *Switch) Port(name string) seen.SwitchPort {
	port := *cmp.Or(s.ShownPort(name), &seen.SwitchPort{Name: name})
	if s.Config == nil {
		return port
	}
	typed, _ := s.Config.Port(name)
	port.Rate, port.Channel, port.Description = cmp.Or(port.Rate, typed.Rate), cmp.Or(port.Channel, typed.Channel), cmp.Or(port.Description, typed.Description)
	if typed.Shutdown.V && !port.Up.Known && len(port.Neighbours) == 0 {
		port.Up = converted(typed.Shutdown, false)
	}
	return port
}

// Profile returns the platform that the switch's model, or else its config's commands, point to. It
// is nil when neither tells.
func (s *Switch) Profile() *profile.Platform {
	name := s.Platform.V
	if name == "" && s.Config != nil {
		name, _, _ = s.Config.Platform()
	}
	platform, _ := profile.FindPlatform(name)
	return platform
}

// Rate returns a port's speed. Where none is shown or typed, it is a guess: the fastest that the config names,
// or else 100 Gbps.
func (s *Switch) Rate(port string) (rate unit.Rate, isKnown bool) {
	if rate := s.Port(port).Rate.V; rate > 0 {
		return rate, true
	}
	if s.Config != nil && len(s.Config.Rates()) > 0 {
		return slices.Max(s.Config.Rates()), false
	}
	return 100 * unit.Gbps, false
}

// Settings returns how a port runs: the platform's factory state, then the typed config, then what
// the switch shows, whose provenance is source.Observed.
func (s *Switch) Settings(platform *profile.Platform, port string) device.Port {
	rate, _ := s.Rate(port)
	settings := platform.Port(rate)
	if s.Config != nil {
		s.Config.ApplyPort(&settings, port, rate)
	}
	if shown := s.ShownPort(port); shown != nil {
		ApplyShown(&settings, shown)
	}
	return settings
}

// ApplyShown puts what a port shows over its settings.
func ApplyShown(settings *device.Port, shown *seen.SwitchPort) {
	observe(&settings.Pause.Enabled, shown.PFCActive)
	observe(&settings.Watchdog.Enabled, shown.Watchdog)
	for _, c := range shown.Classes {
		class := &settings.Classes[c.Group]
		observe(&class.MTU, c.MTU)
		observe(&class.Strict, c.Strict)
		observe(&class.Weight, c.Weight)
		observe(&class.PFC.Enabled, c.NoDrop)
		observe(&class.ECN.Enabled, c.ECN)
		observe(&class.ECN.Kmin, converted(c.Kmin, device.Threshold{Size: c.Kmin.V}))
		observe(&class.ECN.Kmax, converted(c.Kmax, device.Threshold{Size: c.Kmax.V}))
		observe(&class.ECN.Pmax, converted(c.Pmax, unit.Fraction(c.Pmax.V)/100))
		if c.NoDrop.V {
			observe(&class.CoS, c.Priority)
		}
		// A drop class shows thresholds of zero.
		if c.XOFF.V == 0 || c.NoDrop.Known && !c.NoDrop.V {
			continue
		}
		observe(&class.PFC.XOFF, c.XOFF)
		observe(&class.PFC.XON, c.XON)
		class.PFC.Alpha = setting.Value[unit.Factor]{}
		if !c.XON.Known && class.PFC.XON.V >= c.XOFF.V {
			class.PFC.XON = setting.Value[unit.Bytes]{}
		}
		if c.Buffer.V >= c.XOFF.V {
			observe(&class.PFC.Headroom, converted(c.Buffer, device.Headroom{Bytes: c.Buffer.V - c.XOFF.V}))
		}
	}
}

func observe[T comparable](target *setting.Value[T], shown seen.Fact[T]) {
	if shown.Known {
		*target = setting.Value[T]{V: shown.V, Origin: source.Origin{Provenance: source.Observed, At: shown.At, InDevice: true}}
	}
}

func converted[From, To any](shown seen.Fact[From], v To) seen.Fact[To] {
	return seen.Fact[To]{V: v, At: shown.At, Known: shown.Known}
}
