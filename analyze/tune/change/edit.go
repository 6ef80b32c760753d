package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A ramp is how a class marks; the zero ramp does not.
type ramp struct {
	kmin, kmax unit.Bytes
	pmax       unit.Fraction
}

func (k *switchKind) ramp(port *device.Port, g device.Group) (r ramp) {
	if ecn := &port.Classes[g].ECN; ecn.Enabled.V {
		r.kmin, r.kmax = port.Ramp(g, k.chassis.Cell.V)
		r.pmax = ecn.Pmax.V
	}
	return r
}

// A pause is a class's fixed thresholds, if it has them.
type pause struct{ xoff, xon unit.Bytes }

func pauseOf(port *device.Port, g device.Group) pause {
	if pfc := &port.Classes[g].PFC; port.Lossless(g) && !pfc.Dynamic() {
		return pause{pfc.XOFF.V, pfc.XOFF.V - pfc.ResumeGap()}
	}
	return pause{}
}

// An editor types changes on a config, and keeps them as one.
type editor struct {
	config *nxos.Config
	all    finding.Change
	err    error
}

// take passes over a change that was refused: either it is made already, or reading back will tell.
func (e *editor) take(c finding.Change, ok bool) {
	if !ok || e.err != nil {
		return
	}
	changed, err := e.config.With(c.Lines)
	if e.err = err; err != nil {
		return
	}
	join := func(all *string, part string) {
		if !strings.Contains(*all, part) {
			*all = strings.TrimPrefix(*all+"; "+part, "; ")
		}
	}
	e.config, e.all.Lines, e.all.Rollback = changed, slices.Concat(e.all.Lines, c.Lines), slices.Concat(c.Rollback, e.all.Rollback)
	join(&e.all.Purpose, c.Purpose)
	join(&e.all.Ports, c.Ports)
	join(&e.all.Interrupts, c.Interrupts)
	join(&e.all.Verify, c.Verify)
}

// edit returns the lines in a config's own names. They are read back, and so is their rollback.
func (k *switchKind) edit(config *nxos.Config) (finding.Change, error) {
	e := &editor{config: config}
	for i, g := range k.groups {
		p, was := k.is[i], k.was[i].Settings
		class := &was.Classes[g]
		for _, origin := range []source.Origin{class.ECN.Kmin.Origin, class.PFC.Enabled.Origin, class.Weight.Origin} {
			if origin.InDevice && origin.At.File != "" && origin.At.File != config.Name {
				return e.all, fmt.Errorf("the policies are spread over %s and %s", origin.At.File, config.Name)
			}
		}
		switch r := k.ramp(p.Settings, g); {
		case r == k.ramp(was, g):
		case k.platform.Name == profile.Nexus5600:
			one := device.Threshold{Bare: 1}.Depth(was.Marker.Unit.V, k.chassis.Cell.V)
			e.take(e.config.ChangeMarking(g, p.Rate, int64(r.kmin/one), int64(r.kmax/one)))
		default:
			e.take(e.config.ChangeRamp(p.Name, g, r.kmin, r.kmax, r.pmax, class.ECN.Weight.V))
		}
		if at := pauseOf(p.Settings, g); at != pauseOf(was, g) {
			e.take(e.config.ChangePause(g, at.xoff+k.mostHeadroom(), at.xoff, at.xon))
		}
	}
	if e.err != nil {
		return e.all, e.err
	}
	return e.all, k.readBack(config, e)
}

// mostHeadroom serves for all ports, as they may share the line that sets it.
func (k *switchKind) mostHeadroom() (most unit.Bytes) {
	for i, p := range k.is {
		most = max(most, p.Headroom(p.Settings.Classes[k.groups[i]].PFC.Headroom.V))
	}
	return most
}

func (k *switchKind) readBack(before *nxos.Config, e *editor) error {
	undone, err := e.config.With(e.all.Rollback)
	if err != nil {
		return err
	}
	for i, g := range k.groups {
		p, was := k.is[i], k.was[i].Settings
		under := func(config *nxos.Config) *device.Port {
			port := k.platform.Port(p.Rate)
			config.ApplyPort(&port, p.Name, p.Rate)
			port.Marker.Unit = was.Marker.Unit
			return &port
		}
		got, first, last := under(e.config), under(before), under(undone)
		switch r, at := k.ramp(p.Settings, g), pauseOf(p.Settings, g); {
		case r != k.ramp(was, g) && r != k.ramp(got, g), at != pauseOf(was, g) && at != pauseOf(got, g):
			return fmt.Errorf("no edit of %s gives %s these thresholds", before.Name, p.Name)
		case k.ramp(first, g) != k.ramp(last, g), pauseOf(first, g) != pauseOf(last, g):
			return errors.New("they could not be rolled back")
		}
	}
	return nil
}
