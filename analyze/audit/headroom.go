package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A short cable and a slow port need the least headroom, so they stand in for unknown ones in a failure.
const (
	shortCable  = 3 * unit.Metre
	slowestPort = 10 * unit.Gbps
)

// A demand is how hard a case the headroom is sized for.
type demand int

const (
	atBest     demand = iota // both ends react at once, and no cell is wasted
	fullFrames               // they take as long as IEEE 802.3 allows
	tinyFrames               // and every frame wastes most of its cells
)

// headroomFor applies the simulator's formula to one link.
func (q queue) headroomFor(load demand, rate unit.Rate, delay unit.Time) unit.Bytes {
	sw, port, nic := q.Platform.Switch(), q.Platform.Port(rate), *q.nic
	nic.Pause = port.Pause
	if load < tinyFrames {
		sw.Cell.V = unit.Byte
	}
	if load == atBest {
		sw.Latency.V, nic.Pause.Reaction.V = 0, 0
	} else if q.NIC == nil {
		nic.MTU.V = q.largestPayload(q.group)
	}
	graph := &topology.Graph{}
	ends := [2]topology.End{{Node: graph.AddNode("switch", true)}, {Node: graph.AddNode("peer", false)}}
	graph.AddLink(topology.Link{Ends: ends, Rate: rate, Delay: delay})
	link := fabric.Fabric{Graph: graph, Switches: []*device.Switch{&sw, nil}, Ports: []*device.Port{&port, nil}, NICs: []*device.NIC{nil, &nic}}
	return link.Buffers().HeadroomNeeded(0)
}

// cable returns the link's delay, and words the link.
func (q queue) cable(rate unit.Rate) (delay unit.Time, words string) {
	delay = cmp.Or(q.delays[q.name], q.options.Cable.Delay())
	assumed := delay == 0
	delay = cmp.Or(delay, shortCable.Delay())
	return delay, fmt.Sprintf("%s%s over %.4g m%s", speedName(rate), assumedIf(!q.knowsSpeed),
		float64(delay)/float64(unit.Metre.Delay()), assumedIf(assumed))
}

func smallHeadroom(q queue) []finding.Finding {
	if !q.lossless {
		return nil
	}
	origin, room := q.PFC.Headroom.Origin, q.PFC.Headroom.V.Bytes
	if !origin.InDevice {
		return []finding.Finding{{
			Rule: "headroom-small", Verdict: finding.Unknown,
			Summary:  fmt.Sprintf("The headroom of qos-group %d is left to the switch, so it was not judged.", q.group),
			Detail:   "A switch's own choice may not cover a long cable.",
			Evidence: q.cite(q.PFC.Enabled.Origin, fmt.Sprintf("qos-group %d is no-drop", q.group)),
			Next:     showThresholds + ".",
		}}
	}
	sureRate := q.rate
	if !q.knowsSpeed {
		sureRate = slowestPort
	}
	delay, link := q.cable(q.rate)
	least, full, worst := q.headroomFor(atBest, sureRate, delay), q.headroomFor(fullFrames, q.rate, delay), q.headroomFor(tinyFrames, q.rate, delay)
	f := finding.Finding{
		Rule: "headroom-small", Verdict: failIf(room < least),
		Summary: fmt.Sprintf("qos-group %d has %s of headroom, and full frames may need %s.", q.group, rounded(room), rounded(full)),
		Detail: fmt.Sprintf("What arrives after a pause is sent must fit above the threshold. At %s, with the slowest peer that IEEE 802.3 allows, "+
			"that is %s of full frames, or %s of the smallest.", link, rounded(full), rounded(worst)),
		Evidence: q.cite(origin, fmt.Sprintf("qos-group %d has %d B above its pause threshold", q.group, room)),
		Next:     "Look for ingress drops in `show queuing interface`. --speed and --cable give the real link.",
	}
	switch {
	case room < least:
		_, sureLink := q.cable(sureRate)
		f.Summary = fmt.Sprintf("qos-group %d has %s of headroom, less than the %s it surely needs.", q.group, rounded(room), rounded(least))
		f.Detail += fmt.Sprintf(" The least figure is for %s and a peer that stops at once.", sureLink)
	case room >= full:
		spare := q.rate.Transmit(room-full) / 2
		f.Verdict = finding.Pass
		f.Summary = fmt.Sprintf("qos-group %d's headroom of %s holds full frames up to %d m at %s%s.",
			q.group, rounded(room), (delay+spare)/unit.Metre.Delay(), speedName(q.rate), assumedIf(!q.knowsSpeed))
	}
	if f.Verdict != finding.Pass && origin.Provenance == source.Configured && q.knowsSpeed && !q.showsThresholds {
		f.Change = q.suggest(func(e editor) (finding.Change, bool) {
			return e.ChangePause(q.group, q.PFC.XOFF.V+worst, q.PFC.XOFF.V, q.PFC.XON.V)
		})
		if f.Change != nil {
			f.Change.Purpose = fmt.Sprintf("Give qos-group %d %s of headroom, which the shared buffer loses", q.group, rounded(worst))
			f.Change.Verify = "`show queuing interface` should show the new buffer size, and no more ingress drops"
		}
	}
	f.Detail += q.caveat(origin)
	if origin.Provenance == source.Observed {
		return []finding.Finding{f}
	}
	return q.unlessDoubted(f, Pausing)
}

// largestCell is more than any switch rounds a threshold by.
const largestCell = 512 * unit.Byte

func shownDiffers(v *view) (found []finding.Finding) {
	typedPort := v.typedAt(v.speeds[0])
	for _, g := range v.groups() {
		typed, shown := &typedPort.Classes[g].PFC, &v.port.Classes[g].PFC
		f := finding.Finding{Rule: "shown-differs", Verdict: finding.Warn, Next: "Tune by the shown values, and read them again after each change."}
		differences := differingThresholds(typed, shown)
		switch {
		case typed.Enabled.V && !shown.Enabled.V && v.port.Pause.Enabled.V:
			f.Verdict, f.Summary = finding.Fail, fmt.Sprintf("qos-group %d is typed as no-drop, but the switch shows that it drops.", g)
			f.Detail, f.Next = "The policy is not in force.", "Compare with `show policy-map system type network-qos`."
			f.Evidence = append(v.quote(typed.Enabled.Origin), v.cite(shown.Enabled.Origin, fmt.Sprintf("%s: qos-group %d drops", v.name, g))...)
		case !typed.XOFF.Origin.InDevice || shown.XOFF.Origin.Provenance != source.Observed:
			continue
		case differences == nil:
			f.Verdict, f.Summary = finding.Pass, fmt.Sprintf("qos-group %d runs with the pause thresholds that were typed.", g)
			f.Detail, f.Evidence = "They agree to within a cell.", v.quote(typed.XOFF.Origin)
		default:
			f.Summary = fmt.Sprintf("The pause thresholds that qos-group %d shows differ from the typed ones.", g)
			f.Detail = "It shows " + strings.Join(differences, "; ") + ". The other findings use the shown values. " +
				"Ports that show none may differ from their config too."
			f.Evidence = slices.Concat(v.quote(typed.XOFF.Origin), v.cite(shown.XOFF.Origin, fmt.Sprintf("qos-group %d pauses at %d B", g, shown.XOFF.V)))
		}
		found = append(found, f)
	}
	return found
}

func differingThresholds(typed, shown *device.PFC) (differences []string) {
	for _, pair := range []struct {
		name         string
		typed, shown unit.Bytes
		origin       source.Origin
	}{
		{"a buffer of", typed.XOFF.V + typed.Headroom.V.Bytes, shown.XOFF.V + shown.Headroom.V.Bytes, shown.Headroom.Origin},
		{"a pause at", typed.XOFF.V, shown.XOFF.V, shown.XOFF.Origin},
		{"a resume at", typed.XON.V, shown.XON.V, shown.XON.Origin},
	} {
		if pair.origin.Provenance == source.Observed && max(pair.typed-pair.shown, pair.shown-pair.typed) > largestCell {
			differences = append(differences, fmt.Sprintf("%s %d B, not %d", pair.name, pair.shown, pair.typed))
		}
	}
	return differences
}
