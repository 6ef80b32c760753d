package nxos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Running is the QoS configuration of a simulated switch, in the forms that a real one shows.
type Running struct {
	Release string
	// Losses lists the settings that do not read back on the switch's own platform. Of ports that are
	// set alike, it names the first.
	Losses []Loss

	hostname string
	w        *writer
}

var releases = map[Dialect]string{Nexus5000: "7.3(8)N1(1)", Nexus3000: "7.0(3)I7(9)", Nexus9000: "10.3(4a)"}

// WriteRunning is Write for lines that will be read, not typed: what NX-OS could only round is left
// out, so that it stays unknown, and dynamic pause thresholds are spelt too.
func WriteRunning(hostname string, platform *profile.Platform, cell unit.Bytes, ports []PortSettings) (*Running, error) {
	w, err := newWriter(platform, ports)
	if err != nil {
		return nil, err
	}
	w.platform, w.cell, w.forReading = platform, cell, true
	w.writeAll()
	r := &Running{Release: releases[w.dialect], hostname: hostname, w: w}
	type alike struct {
		settings *device.Port
		rate     unit.Rate
	}
	sample, met := *w, map[alike]bool{}
	sample.ports = slices.DeleteFunc(slices.Clone(w.ports), func(p PortSettings) bool {
		repeat := met[alike{p.Settings, p.Rate}]
		met[alike{p.Settings, p.Rate}] = true
		return repeat
	})
	read, err := readBack(slices.Concat([]string{"version " + r.Release}, w.lines))
	if err != nil {
		return nil, err
	}
	r.Losses = sample.losses(read)
	return r, nil
}

// dynamicPause spells a threshold that follows the free pool, or nothing for a fixed one.
func (w *writer) dynamicPause(p PortSettings, g device.Group) string {
	pfc := &p.Settings.Classes[g].PFC
	if !w.forReading || !p.Settings.Lossless(g) || !pfc.Dynamic() {
		return ""
	}
	line := "pause"
	if step := slices.Index(broadcomAlphas, pfc.Alpha.V); step >= 0 {
		line += fmt.Sprint(" dynamic ", step)
	}
	return fmt.Sprintf("%s headroom %d resume-offset %d", line, min(p.Headroom(pfc.Headroom.V), largestSize), min(pfc.ResumeGap(), largestSize))
}

// ShowCommands are those that Running.Show answers.
var ShowCommands = []string{
	"show running-config", "show running-config ipqos", "show running-config interface",
	"show class-map", "show policy-map", "show policy-map system", "show policy-map interface",
}

// Show returns the reply to a command that shows the configuration, of one port or of all.
func (r *Running) Show(command, onePort string) (reply string, known bool) {
	var lines []string
	ports := r.w.ports
	if onePort != "" {
		ports = slices.DeleteFunc(slices.Clone(ports), func(p PortSettings) bool { return p.Name != onePort })
	}
	switch command {
	case "show running-config", "show running-config ipqos", "show running-config interface":
		lines = []string{"!Command: " + command, "", "version " + r.Release}
		if !strings.HasSuffix(command, "interface") {
			lines = slices.Concat(lines, []string{"hostname " + r.hostname, ""}, r.w.definitions, []string{"system qos"}, r.w.system)
		}
		for _, p := range ports {
			lines = append(append(lines, "", "interface "+p.Name), r.w.stanzaOf[p.Name]...)
		}
	case "show class-map":
		lines = r.listed("class-map", kindQoS, kindQueuing, kindNetwork)
	case "show policy-map":
		lines = r.listed("policy-map", kindQoS, kindQueuing, kindNetwork)
	case "show policy-map system":
		lines = r.listed("policy-map", kindNetwork)
	case "show policy-map interface":
		lines = []string{"", "Global statistics status :   enabled"}
		for _, p := range ports {
			lines = append(lines, "", p.Name)
			for _, line := range r.w.stanzaOf[p.Name] {
				lines = append(lines, r.attached(strings.Fields(line))...)
			}
		}
	default:
		return "", false
	}
	return strings.Join(lines, "\n") + "\n", true
}

// listed returns the maps of some kinds, each kind under its heading.
func (r *Running) listed(what string, kinds ...kind) (lines []string) {
	for _, k := range kinds {
		heading := fmt.Sprintf("Type %s %ss", k, what)
		lines = append(lines, "", "  "+heading, "  "+strings.Repeat("=", len(heading)), "")
		inside := false
		for _, line := range r.w.definitions {
			if inside = inside && line[0] == ' ' || strings.HasPrefix(line, fmt.Sprintf("%s type %s ", what, k)); inside {
				lines = append(lines, "  "+line)
			}
		}
	}
	return lines
}

// attached lays out the policy that a port's line attaches, if it does.
func (r *Running) attached(words []string) []string {
	if words[0] != "service-policy" {
		return nil
	}
	k, way, name := words[2], words[3], words[4]
	lines := []string{"", fmt.Sprintf("  Service-policy (%s) %s:   %s", k, way, name)}
	for _, line := range r.w.bodies["policy-map type "+k+" "+name] {
		if !strings.HasPrefix(line, "  class ") {
			lines = append(lines, "  "+line)
			continue
		}
		_, class, _ := strings.CutLast(line, " ")
		all := r.w.bodies["class-map type qos match-all "+class]
		lines = append(lines, "", fmt.Sprintf("    Class-map (%s):   %s (%s)", k, class, map[bool]string{true: "match-all", false: "match-any"}[all != nil]))
		for _, match := range slices.Concat(all, r.w.bodies["class-map type "+k+" "+class]) {
			lines = append(lines, "      Match:"+strings.TrimPrefix(match, "  match"))
		}
	}
	return lines
}

// bareRampOf gives a Nexus 5600's thresholds as numbers. Read off a switch, they do not tell their unit.
func (w *writer) bareRampOf(port *device.Port, g device.Group) bareRamp {
	bare := func(t device.Threshold) int64 {
		n := int64(t.Depth(port.Marker.Unit.V, w.cell))
		if w.forReading && port.Marker.Unit.V == device.InCells {
			n = cmp.Or(t.Bare, int64(t.Size/w.cell))
		}
		return clamp(n, 1, highestBareThreshold)
	}
	return bareRamp{bare(port.Classes[g].ECN.Kmin.V), bare(port.Classes[g].ECN.Kmax.V)}
}

// Uses reports whether some port classifies traffic into a group.
func (r *Running) Uses(g device.Group) bool { return r.w.used[g] }
