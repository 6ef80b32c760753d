package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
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

// A design returns the experiment for the suspects whose diagnosis it fits, or nil if it would change nothing.
type design struct {
	fits  func(*diagnosis) bool
	build func(*scenarios.Scenario, []*diagnosis) *experiment
}

// designExperiments also returns why it left out those that the switches cannot take.
func designExperiments(s *scenarios.Scenario, suspects []*suspect) (experiments []*experiment, refused []string) {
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
		if len(fitting) == 0 {
			continue
		}
		e := design.build(s, fitting)
		if e == nil {
			continue
		}
		if err := e.check(suspects); err != nil {
			refused = append(refused, fmt.Sprintf("%q cannot be tried: %s.", e.purpose, firstCause(err)))
			continue
		}
		e.fits, e.tests, experiments = design.fits, tested, append(experiments, e)
	}
	return experiments, refused
}

func (e *experiment) variation() scenarios.Variation {
	if e.change != nil {
		return scenarios.Variation{ConfigLines: e.change.Lines}
	}
	return scenarios.Variation{Set: e.set}
}

// check returns why the experiment would leave some suspect's scenario invalid.
func (e *experiment) check(suspects []*suspect) error {
	for _, s := range suspects {
		if _, err := s.best.scenario.Vary(e.variation()); err != nil {
			return err
		}
	}
	return nil
}

// firstCause leaves out a problem's place and fix, which speak of a flag that the user never typed.
func firstCause(err error) string {
	message := err.Error()
	if problem, ok := errors.AsType[*source.Problem](err); ok {
		message = problem.Message
	}
	if fix := strings.LastIndex(message, ": "); fix > 0 {
		return message[:fix]
	}
	return message
}

func (b *bench) runExperiments(ctx context.Context, experiments []*experiment, suspects []*suspect) error {
	for _, e := range experiments {
		e.after = make([]outcome, len(suspects))
	}
	return b.each("simulating tests", len(experiments)*len(suspects), func(job int, options sim.Options) (err error) {
		e, i := experiments[job/len(suspects)], job%len(suspects)
		e.after[i], err = b.simulate(ctx, suspects[i].best.scenario, e.variation(), options)
		return err
	})
}

// typeInto makes the experiment a change to the switch's config, unless a scenario key would mask it
// or the switches have different configs, whose names the lines might not fit.
func (e *experiment) typeInto(s *scenarios.Scenario, config *nxos.Config, origins []source.Origin, write func() (finding.Change, bool)) *experiment {
	if config == nil || slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Provenance == source.Configured && !o.InDevice }) {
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

func assign(key string, value any) profile.Assignment {
	return profile.Assignment{Key: key, Value: fmt.Sprint(value)}
}

// onItsPlatform addresses keys to the switches that are like the owner of p, as others may lack them.
func onItsPlatform(s *scenarios.Scenario, p topology.PortID, keys ...profile.Assignment) []scenarios.Override {
	var alike []topology.NodeID
	own := s.Fabric.SwitchAt(p)
	for id, sw := range s.Fabric.Switches {
		if sw != nil && isLike(sw, own) {
			alike = append(alike, topology.NodeID(id))
		}
	}
	return overrides(s, alike, keys)
}

func isLike(a, b *device.Switch) bool {
	return a.Platform == b.Platform && a.Architecture.V == b.Architecture.V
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
		set:     onItsPlatform(s, at.id, assign(fmt.Sprintf("by_rate.%v.marker.proxy.drain", at.rate), drain)),
	}
	config := configOf(s, at.id)
	return e.typeInto(s, config, []source.Origin{now.Origin}, func() (finding.Change, bool) { return config.ChangeProxyDrain(at.rate, drain) })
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
	cells := max(1, at.settings.VOQ.Limit.V/at.cell)
	for cells*at.cell <= at.kmax {
		cells *= 2
	}
	if s.Fabric.SwitchAt(at.id).Platform == profile.Nexus5600 {
		cells = min(cells, profile.Nexus5600MostVOQCells)
	}
	if cells*at.cell <= at.settings.VOQ.Limit.V {
		return nil
	}
	e := &experiment{
		purpose: "Let each VOQ grow to " + (cells * at.cell).Short(),
		set:     onItsPlatform(s, at.id, assign("voq.limit", cells*at.cell)),
	}
	config := configOf(s, at.id)
	return e.typeInto(s, config, []source.Origin{at.settings.VOQ.Limit.Origin}, func() (finding.Change, bool) { return config.ChangeVOQLimit(int(cells)) })
}

func raiseHeadroom(s *scenarios.Scenario, found []*diagnosis) *experiment {
	port, group := found[0].port, s.RoCEGroup(found[0].port)
	pfc, needed := &s.Fabric.Ports[port].Classes[group].PFC, s.Fabric.Buffers().HeadroomNeeded(port)
	e := &experiment{
		purpose: "Give each port the headroom that its link needs",
		set:     onItsPlatform(s, port, assign("pfc.headroom", "auto")),
	}
	config := configOf(s, port)
	return e.typeInto(s, config, []source.Origin{pfc.Headroom.Origin, pfc.XOFF.Origin, pfc.XON.Origin}, func() (finding.Change, bool) {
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
