package explain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// An experiment changes one thing. It is simulated under every hypothesis left standing, since a
// test is worth making only if they answer it differently.
type experiment struct {
	purpose string
	// change is the experiment as lines for the switch, which is then what gets simulated. Where no
	// config sets the value, set is the same as scenario keys.
	change *finding.Change
	set    []scenarios.Override
	fits   func(*diagnosis) bool
	tests  []*suspect
	after  []outcome // for each suspect
}

// A suspect is a hypothesis left standing, and what goes wrong under it.
type suspect struct {
	*hypothesis
	causes []diagnosis
}

// A design returns the experiment for the suspects whose diagnosis it fits.
type design struct {
	fits  func(*diagnosis) bool
	build func(*scenarios.Scenario, []*diagnosis) *experiment
}

func designExperiments(s *scenarios.Scenario, suspects []*suspect) (experiments []*experiment) {
	for _, design := range []design{
		{watchesProxy, lowerProxyDrain},
		{marksTooLate, lowerThresholds},
		{voqLimitHidesRamp, raiseVOQLimit},
		{func(d *diagnosis) bool { return d.id == ShortHeadroom && s.Fabric.Ports[d.port] != nil }, raiseHeadroom},
	} {
		var tested []*suspect
		var fitting []*diagnosis
		for _, suspect := range suspects {
			if i := slices.IndexFunc(suspect.causes, func(d diagnosis) bool { return design.fits(&d) }); i >= 0 {
				tested, fitting = append(tested, suspect), append(fitting, &suspect.causes[i])
			}
		}
		if len(fitting) > 0 {
			e := design.build(s, fitting)
			e.fits, e.tests, experiments = design.fits, tested, append(experiments, e)
		}
	}
	return experiments
}

func (b *bench) runExperiments(ctx context.Context, experiments []*experiment, suspects []*suspect) error {
	for _, e := range experiments {
		e.after = make([]outcome, len(suspects))
	}
	return b.each("simulating tests", len(experiments)*len(suspects), func(job int, options sim.Options) (err error) {
		e, i := experiments[job/len(suspects)], job%len(suspects)
		variation := scenarios.Variation{Set: e.set}
		if e.change != nil {
			variation = scenarios.Variation{ConfigLines: e.change.Lines}
		}
		e.after[i], err = b.simulate(ctx, suspects[i].best.scenario, variation, options)
		return err
	})
}

// typeInto makes the experiment a change to the switch's config, unless a scenario key would mask it
// or the switches have different configs, whose names the lines might not fit.
func (e *experiment) typeInto(s *scenarios.Scenario, config *nxos.Config, origin source.Origin, write func() (finding.Change, bool)) *experiment {
	if config == nil || origin.Provenance == source.Configured && !origin.InDevice {
		return e
	}
	for _, other := range s.Configs {
		if other != nil && other != config {
			return e
		}
	}
	if change, ok := write(); ok {
		e.change, e.set = &change, nil
	}
	return e
}

func classKey(at *bottleneck, key string, value any) scenarios.Override {
	return scenarios.Override{Path: fmt.Sprintf("switch.by_rate.%v.classes.%d.%s", at.rate, at.group, key), Value: fmt.Sprint(value)}
}

func watchesProxy(d *diagnosis) bool {
	return d.at != nil && d.id != ECNOff && d.at.settings.Marker.Watches.V == device.WatchProxy
}

// lowerProxyDrain goes a twentieth below what the proxy drains now, which is more than preamble and
// gap take from a link, so that it fills whether it counts them or not.
func lowerProxyDrain(s *scenarios.Scenario, found []*diagnosis) *experiment {
	at := found[0].at
	now := at.settings.Marker.Proxy.Drain
	drain := at.rate * 19 / 20
	if now.V > 0 && now.V <= drain {
		drain = now.V * 19 / 20
	}
	e := &experiment{
		purpose: "Drain the proxy queue at " + drain.Short(),
		set:     []scenarios.Override{{Path: fmt.Sprintf("switch.by_rate.%v.marker.proxy.drain", at.rate), Value: drain.String()}},
	}
	config := configOf(s, at.id)
	return e.typeInto(s, config, now.Origin, func() (finding.Change, bool) { return config.ChangeProxyDrain(at.rate, drain) })
}

func marksTooLate(d *diagnosis) bool {
	return d.at != nil && d.id != SendersIgnoreCNP && !watchesProxy(d)
}

// lowerThresholds puts Kmax at a quarter of the depth that the marker gets to see, under whichever
// suspect that is least, and Kmin at a third of that.
func lowerThresholds(s *scenarios.Scenario, found []*diagnosis) *experiment {
	at, kmax, bare := found[0].at, unit.Bytes(math.MaxInt64), int64(math.MaxInt64)
	for _, d := range found {
		reach := d.at.QueueAtFirstPause
		if d.at.counters.MarkerMax.Known {
			reach = min(reach, d.at.counters.MarkerMax.V, 2*d.at.kmax)
		}
		lowered := max(reach/4, 3*d.at.cell)
		one := device.Threshold{Bare: 1}.Depth(d.at.settings.Marker.Unit.V, d.at.cell)
		kmax, bare = min(kmax, lowered), min(bare, int64(lowered/one))
	}
	kmax, bare = twoDigits(kmax), twoDigits(bare)
	kmin := twoDigits(kmax / 3)
	e := &experiment{
		purpose: fmt.Sprintf("Mark from %s to %s", kmin.Short(), kmax.Short()),
		set:     []scenarios.Override{classKey(at, "ecn.enabled", true), classKey(at, "ecn.kmin", kmin), classKey(at, "ecn.kmax", kmax)},
	}
	config := configOf(s, at.id)
	ecn := &at.class().ECN
	return e.typeInto(s, config, ecn.Kmin.Origin, func() (finding.Change, bool) {
		if s.Fabric.SwitchAt(at.id).Platform != profile.Nexus5600 {
			return config.ChangeRamp(s.Fabric.End(at.id).Port, at.group, kmin, kmax, ecn.Pmax.V, ecn.Weight.V)
		}
		change, ok := config.ChangeMarking(at.group, at.rate, twoDigits(bare/3), bare)
		if ok {
			e.purpose = fmt.Sprintf("Lower the marking thresholds to %d and %d", twoDigits(bare/3), bare)
		}
		return change, ok
	})
}

// twoDigits rounds down to a number that a person would type.
func twoDigits[N ~int64](n N) N {
	scale := N(1)
	for n/scale >= 100 {
		scale *= 10
	}
	return n / scale * scale
}

func voqLimitHidesRamp(d *diagnosis) bool {
	if !marksTooLate(d) || d.id == ECNOff {
		return false
	}
	limit := d.at.settings.VOQ.Limit.V
	return d.at.settings.Marker.Watches.V == device.WatchVOQ && limit > 0 && limit < d.at.kmax
}

// raiseVOQLimit lets one VOQ pass Kmax. It helps only if the limit is what pauses the ingress.
func raiseVOQLimit(s *scenarios.Scenario, found []*diagnosis) *experiment {
	at := found[0].at
	cells := at.settings.VOQ.Limit.V / at.cell
	for cells*at.cell <= at.kmax {
		cells *= 2
	}
	cells = min(cells, profile.Nexus5600MostVOQCells)
	e := &experiment{
		purpose: "Let each VOQ grow to " + (cells * at.cell).Short(),
		set:     []scenarios.Override{{Path: "switch.voq.limit", Value: (cells * at.cell).String()}},
	}
	config := configOf(s, at.id)
	return e.typeInto(s, config, at.settings.VOQ.Limit.Origin, func() (finding.Change, bool) { return config.ChangeVOQLimit(int(cells)) })
}

func raiseHeadroom(s *scenarios.Scenario, found []*diagnosis) *experiment {
	port, group := found[0].port, s.RoCEGroup(found[0].port)
	pfc, needed := &s.Fabric.Ports[port].Classes[group].PFC, s.Fabric.Buffers().HeadroomNeeded(port)
	e := &experiment{
		purpose: "Give each port the headroom that its link needs",
		set:     []scenarios.Override{{Path: "switch.pfc.headroom", Value: "auto"}},
	}
	config := configOf(s, port)
	return e.typeInto(s, config, pfc.Headroom.Origin, func() (finding.Change, bool) {
		change, ok := config.ChangePause(group, pfc.XOFF.V+needed, pfc.XOFF.V, pfc.XOFF.V-pfc.ResumeGap())
		return change, ok && !pfc.Dynamic()
	})
}

// cures reports whether the experiment took away nine tenths of the diagnosed symptom.
func cures(d *diagnosis, before, after outcome) bool {
	if d.id == ShortHeadroom {
		return 10*after.run.Totals.Drops <= before.run.Totals.Drops
	}
	return 10*after.run.Totals.PauseFrames <= before.run.Totals.PauseFrames && after.run.Totals.Drops <= before.run.Totals.Drops
}
