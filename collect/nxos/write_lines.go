package nxos

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A writer spells settings as nearly as its dialect can. Write finds out how nearly.
type writer struct {
	platform   *profile.Platform
	dialect    Dialect
	cell       unit.Bytes
	ports      []PortSettings
	used       [device.Groups]bool // some port classifies traffic into it
	forReading bool                // see WriteRunning

	// lines are the definitions, then the system's stanza, then the ports'.
	lines, definitions, system []string
	stanzaOf, bodies           map[string][]string // by a port's name, and by a block's first line
	names                      map[string]string   // of the blocks written, by their lines
	counts                     map[string]int      // of the blocks that share the start of a name
}

// groups yields those in use. The default goes first, to free the bandwidth that others take.
func (w *writer) groups(yield func(device.Group) bool) {
	for g, used := range w.used {
		if used && !yield(device.Group(g)) {
			return
		}
	}
}

func (w *writer) add(format string, args ...any) {
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

// define writes a block, unless one like it exists, and returns its name.
func (w *writer) define(opener, name string, body []string) string {
	key := opener + name + strings.Join(body, "\n")
	if w.names[key] == "" {
		if w.counts[opener+name]++; w.counts[opener+name] > 1 {
			name += "-" + strconv.Itoa(w.counts[opener+name])
		}
		w.names[key], w.bodies[opener+" "+name] = name, body
		w.lines = append(append(w.lines, opener+" "+name), body...)
	}
	return w.names[key]
}

// attach defines a policy that has lines, and returns the line that attaches it.
func (w *writer) attach(k kind, way, name string, body []string) []string {
	if body == nil {
		return nil
	}
	name = w.define("policy-map type "+string(k), name, body)
	return []string{"  " + strings.Join(strings.Fields(fmt.Sprintf("service-policy type %s %s %s", k, way, name)), " ")}
}

// class returns a group's class with its actions. stem starts the names of the Nexus 9000's own.
func (w *writer) class(k kind, stem string, g device.Group, actions ...string) []string {
	name := defaultClass
	if w.dialect == Nexus9000 {
		name = fixedClass(stem, g)
	} else if g != 0 {
		name = w.define("class-map type "+string(k), fmt.Sprint("GROUP", g), []string{fmt.Sprint("  match qos-group ", g)})
	}
	lines := []string{fmt.Sprintf("  class type %s %s", k, name)}
	for _, action := range actions {
		lines = append(lines, "    "+action)
	}
	return lines
}

func (w *writer) writeAll() {
	w.names, w.counts = map[string]string{}, map[string]int{}
	w.stanzaOf, w.bodies = map[string][]string{}, map[string][]string{}
	// Global lines go first: after an interface, the watchdog's would be taken for that port's.
	if w.dialect == Nexus5000 {
		w.writeHardware()
	} else {
		w.writeNonECN()
		w.writeWatchdog()
	}
	w.system = w.attach(kindNetwork, "", "ROCE-NQ", w.networkPolicy())
	var stanzas stanzaList
	for _, p := range w.ports {
		w.stanzaOf[p.Name] = slices.Concat(w.portLines(p.Settings),
			w.attach(kindQoS, "input", "ROCE-CLASSIFY", w.classifier(p.Settings)),
			w.attach(kindQueuing, "input", "ROCE-IN", w.inputPolicy(p)),
			w.attach(kindQueuing, "output", copiedPolicy, w.outputPolicy(p)))
		stanzas.add(p.Name, w.stanzaOf[p.Name]...)
	}
	w.definitions = w.lines
	w.lines = slices.Concat(w.definitions, []string{"system qos"}, w.system, stanzas.lines())
}

func (w *writer) portLines(port *device.Port) (lines []string) {
	if w.dialect == Nexus9000 {
		var mtu unit.Bytes
		for g := range w.groups {
			mtu = max(mtu, port.Classes[g].MTU.V)
		}
		lines = append(lines, "  "+spellMTU(mtu))
	}
	pfcMode := "off"
	if port.Pause.Enabled.V {
		pfcMode = "on"
	}
	lines = append(lines, "  priority-flow-control mode "+pfcMode)
	if w.dialect != Nexus5000 && port.Watchdog.Enabled.V {
		lines = append(lines, "  priority-flow-control watch-dog-interval on")
	}
	return lines
}

func spellMTU(mtu unit.Bytes) string {
	return fmt.Sprintf("mtu %d", clamp(mtu, defaultMTU, largestMTU))
}

// classifier puts the classes that match DSCP first, as a DSCP wins over a CoS.
func (w *writer) classifier(port *device.Port) (body []string) {
	byCoS := slices.ContainsFunc(port.ByCoS[:], func(v setting.Value[device.Group]) bool { return v.V != 0 })
	add := func(field string, table []setting.Value[device.Group], keepsDefault bool) {
		for g := range w.groups {
			if values := spellMatches(table, g); values != "" && (g != 0 || keepsDefault) {
				name := w.define("class-map type qos match-all", fmt.Sprintf("%s-GROUP%d", strings.ToUpper(field), g), []string{"  match " + field + " " + values})
				body = append(body, "  class "+name, fmt.Sprint("    set qos-group ", g))
			}
		}
	}
	add("dscp", port.ByDSCP[:], byCoS)
	add("cos", port.ByCoS[:], false)
	return body
}

// spellMatches lists the values that a table puts in a group, as in 24-31,48.
func spellMatches(table []setting.Value[device.Group], g device.Group) string {
	in := func(value int) bool { return value < len(table) && table[value].IsSet() && table[value].V == g }
	var items []string
	for value := 0; value < len(table); value++ {
		if !in(value) {
			continue
		}
		item := strconv.Itoa(value)
		if in(value + 1) {
			for in(value + 1) {
				value++
			}
			item += "-" + strconv.Itoa(value)
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

func (w *writer) networkPolicy() (body []string) {
	for g := range w.groups {
		p := w.lead(g)
		class := &p.Settings.Classes[g]
		actions := []string{spellMTU(class.MTU.V)}
		switch {
		case !p.Settings.Lossless(g):
		case w.dialect == Nexus9000:
			actions = append(actions, fmt.Sprint("pause pfc-cos ", class.CoS.V))
		case w.dialect == Nexus5000:
			actions = append(actions, strings.TrimSpace("pause no-drop "+w.pauseSizes(p, g)))
		default:
			actions = append(actions, "pause no-drop")
		}
		if w.dialect != Nexus9000 && (g != 0 || class.CoS.V != 0) {
			actions = append(actions, fmt.Sprint("set cos ", class.CoS.V))
		}
		if w.dialect == Nexus3000 && class.ECN.Enabled.V {
			actions = append(actions, "congestion-control random-detect ecn")
		}
		if reserve := class.PFC.Reserve.V; w.dialect == Nexus5000 && reserve != w.factory(p, g).PFC.Reserve.V {
			actions = append(actions, fmt.Sprintf("queue-limit %d bytes", clamp(reserve, 1, largestSize)))
		}
		body = append(body, w.class(kindNetwork, "c-8q-nq", g, actions...)...)
	}
	return body
}

func (w *writer) factory(p PortSettings, g device.Group) device.Class {
	return w.platform.Port(p.Rate).Classes[g]
}

// pauseSizes spells fixed thresholds. Those that the platform has anyway are left to the switch.
func (w *writer) pauseSizes(p PortSettings, g device.Group) string {
	sizes := func(pfc device.PFC) string {
		xoff := clamp(pfc.XOFF.V, 1, largestSize)
		return spellPauseSizes(min(xoff+p.Headroom(pfc.Headroom.V), largestSize), xoff, clamp(xoff-pfc.ResumeGap(), 0, xoff))
	}
	pfc := p.Settings.Classes[g].PFC
	if !p.Settings.Lossless(g) || pfc.Dynamic() || sizes(pfc) == sizes(w.factory(p, g).PFC) {
		return ""
	}
	return sizes(pfc)
}

func (w *writer) inputPolicy(p PortSettings) (body []string) {
	for g := range w.groups {
		if sizes := w.pauseSizes(p, g); sizes != "" && w.dialect != Nexus5000 {
			body = append(body, w.class(kindQueuing, "c-in-q", g, "pause "+sizes)...)
		} else if line := w.dynamicPause(p, g); line != "" {
			body = append(body, w.class(kindQueuing, "c-in-q", g, line)...)
		}
	}
	return body
}

func (w *writer) outputPolicy(p PortSettings) (body []string) {
	total := 0
	for g := range w.groups {
		if class := &p.Settings.Classes[g]; class.Strict.V == 0 {
			total += class.Weight.V
		}
	}
	for g := range device.Group(device.Groups) {
		if w.used[g] {
			body = append(body, w.class(kindQueuing, "c-out-8q-q", g, w.outputActions(p, g, max(total, 100))...)...)
		} else if w.dialect == Nexus9000 {
			body = append(body, w.class(kindQueuing, "c-out-8q-q", g, "bandwidth remaining percent 0")...)
		}
	}
	return body
}

// outputActions gives a class its weight as a percentage of whole.
func (w *writer) outputActions(p PortSettings, g device.Group, whole int) []string {
	class := &p.Settings.Classes[g]
	share := max(class.Weight.V*100/whole, min(class.Weight.V, 1))
	var actions []string
	switch strict := class.Strict.V; {
	case strict > 0 && w.dialect == Nexus5000:
		actions = []string{"priority"}
	case strict > 0:
		actions = []string{fmt.Sprint("priority level ", strict)}
	case w.dialect == Nexus9000:
		actions = []string{fmt.Sprint("bandwidth remaining percent ", share)}
	default:
		actions = []string{fmt.Sprint("bandwidth percent ", share)}
	}
	if w.dialect == Nexus5000 {
		return actions
	}
	if ecn := &class.ECN; ecn.Enabled.V {
		kmin, kmax := p.Settings.Ramp(g, w.cell)
		line := spellRamp(min(kmin, largestSize), min(kmax, largestSize), ecn.Pmax.V, ecn.Weight.V)
		if percent := wholePercent(ecn.Pmax.V); w.forReading && math.Abs(float64(ecn.Pmax.V)*100-float64(percent)) > 1e-6 {
			line = strings.Replace(line, fmt.Sprint(" drop-probability ", percent), "", 1)
		}
		actions = append(actions, line)
	}
	alphas := broadcomAlphas
	if w.dialect == Nexus9000 {
		alphas = cloudScaleAlphas
	}
	step := slices.Index(alphas, class.QueueAlpha.V)
	if limit := class.QueueLimit.V; limit > 0 {
		actions = append(actions, fmt.Sprintf("queue-limit %d bytes", min(limit, largestSize)))
	} else if step >= 0 && !p.Settings.Lossless(g) && class.QueueAlpha.V != w.factory(p, g).QueueAlpha.V {
		actions = append(actions, fmt.Sprint("queue-limit dynamic ", step))
	}
	return actions
}
