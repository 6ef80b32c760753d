package nxos

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// This file writes the Nexus 5600's `hardware` lines. A config with none of them may still be a
// 5600's, so they are refused only for one that shows another family's syntax. Like every change,
// they are also refused when a value is out of range or nothing would change.

const (
	everyPort    = "every port"
	undocumented = "not documented; use a maintenance window"
	verifyPauses = "TxPPP in `show interface priority-flow-control` should grow more slowly"
	verifyMarks  = "np_ecn_marked_roce_packets should rise on the receiving NICs, and TxPPP slow in `show interface priority-flow-control`"
)

// ChangeProxyDrain sets the proxy queue's drain on ports of one speed, in whole Mb/s. Where the
// config has no such line, the other speed gets its line rate.
func (c *Config) ChangeProxyDrain(portRate, drain unit.Rate) (finding.Change, bool) {
	speed := slices.Index(hardwareSpeeds[:], portRate)
	drain -= drain % unit.Mbps
	if !c.mayBe5600() || speed < 0 || drain <= 0 || drain > fastestDrain || drain == c.drain.v[speed] {
		return finding.Change{}, false
	}
	drains := c.drain.or(stated[perSpeed[unit.Rate]]{v: hardwareSpeeds}).v
	drains[speed] = drain
	line := "hardware pq-drain" + spellSpeeds(func(i int) int64 { return int64(drains[i] / unit.Mbps) })
	return finding.Change{
		Purpose:    fmt.Sprintf("Drain the proxy queue of %s ports at %d Mb/s", SpeedName(portRate), drain/unit.Mbps),
		Lines:      []string{line},
		Ports:      portsOfSpeed(portRate, c.drain.given()),
		Interrupts: undocumented,
		Verify:     verifyMarks,
		Rollback:   []string{undo(c.drain.line, line)},
	}, true
}

// ChangeMarking sets a group's `hardware random-detect` thresholds on ports of one speed. Where the
// config has no such line, both speeds get them, as the command is recalled to need both.
func (c *Config) ChangeMarking(group device.Group, portRate unit.Rate, kmin, kmax int64) (finding.Change, bool) {
	speed, wanted := slices.Index(hardwareSpeeds[:], portRate), bareRamp{kmin, kmax}
	if !c.mayBe5600() || speed < 0 || group < 0 || group >= device.Groups ||
		kmin < 1 || kmin > kmax || kmax > highestBareThreshold || c.ramps[group].v[speed] == wanted {
		return finding.Change{}, false
	}
	old := c.ramps[group]
	ramps := old.or(stated[perSpeed[bareRamp]]{v: perSpeed[bareRamp]{wanted, wanted}}).v
	ramps[speed] = wanted
	line := spellHardwareRamp(group, ramps)
	return finding.Change{
		Purpose:    fmt.Sprintf("Mark qos-group %d between %d and %d on %s ports", group, kmin, kmax, SpeedName(portRate)),
		Lines:      []string{line},
		Ports:      portsOfSpeed(portRate, old.given()),
		Interrupts: undocumented,
		Verify:     verifyMarks,
		Rollback:   []string{undo(old.line, line)},
	}, true
}

// highestBareThreshold is the recalled top of the range of `hardware random-detect`.
const highestBareThreshold = 1<<26 - 1

// ChangeVOQLimit caps each VOQ at so many cells. Zero removes the cap.
func (c *Config) ChangeVOQLimit(cells int) (finding.Change, bool) {
	if !c.mayBe5600() || cells < 0 || cells > profile.Nexus5600MostVOQCells || cells == c.voqLimit() {
		return finding.Change{}, false
	}
	const command = "hardware unicast voq-limit"
	purpose, line := "Remove the cap on each VOQ", "no "+command
	if cells > 0 {
		purpose = fmt.Sprintf("Cap each VOQ at %d cells (%s)", cells, (unit.Bytes(cells) * profile.Nexus5600Cell).Short())
		line = fmt.Sprintf("%s threshold %d", command, cells)
	}
	return finding.Change{
		Purpose:    purpose,
		Lines:      []string{line},
		Ports:      everyPort,
		Interrupts: "yes: all ports, for under a second (documented)",
		Verify:     "`show running-config | include voq-limit`; then compare TxPPP, and np_ecn_marked_roce_packets on the NICs",
		Rollback:   []string{undo(c.voqCells.line, command)},
	}, true
}

// undo returns the line that takes back a new one: the old one, or the new one's `no` form.
func undo(old *Line, line string) string {
	if old == nil || old.builtIn != nil {
		return "no " + line
	}
	return old.Text
}

func spellSpeeds(value func(speed int) int64) string {
	var spelt strings.Builder
	for i, word := range hardwareSpeedWords {
		if value(i) > 0 {
			fmt.Fprintf(&spelt, " %s %d", word, value(i))
		}
	}
	return spelt.String()
}

// SpeedName spells a port speed as engineers do: 40G.
func SpeedName(rate unit.Rate) string { return fmt.Sprintf("%gG", rate.Gigabits()) }

func portsOfSpeed(rate unit.Rate, onlyThat bool) string {
	if !onlyThat {
		return "every 10G and 40G port"
	}
	return "every " + SpeedName(rate) + " port"
}
