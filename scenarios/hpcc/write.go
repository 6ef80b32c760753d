package hpcc

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Heading is the first line of every file that is written.
const Heading = "# Written by rocelab import from the input files of the HPCC ns-3 simulator.\n"

type writer struct {
	*Case
	*bufio.Writer
	used []device.Priority
}

func (c *Case) newWriter(to io.Writer) writer {
	w := writer{c, bufio.NewWriter(to), c.priorities()}
	fmt.Fprint(w, Heading)
	return w
}

func (w writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// set writes a key, with where it came from beside it.
func (w writer) set(indentedKey string, value any, from string) {
	w.line("%-44s # %s", fmt.Sprintf("%s: %v", indentedKey, value), from)
}

// WriteScenario writes the scenario as YAML. It lists the flows itself, unless table names the file
// beside it that holds those of WriteFlows.
func (c *Case) WriteScenario(to io.Writer, table string) error {
	w := c.newWriter(to)
	w.line("# Times count from %s of its clock. The numbers in node names are its ids, and decide ECMP paths.", c.origin())
	w.line("name: %q", c.Name)
	w.set("duration", c.config.stop-c.origin(), "SIMULATOR_STOP_TIME; the run ends sooner if the flows do")
	w.switches()
	w.nic()
	w.topology()
	w.line("\ntraffic:")
	if table != "" {
		w.line("  - csv: %q", table)
		return w.Flush()
	}
	for _, f := range c.flows {
		names, values := w.fields(f)
		for i, name := range names {
			values[i] = name + ": " + values[i]
		}
		w.line("  - flow: {%s}", strings.Join(values, ", "))
	}
	return w.Flush()
}

// WriteFlows writes the flows as CSV. No cell needs quotes.
func (c *Case) WriteFlows(to io.Writer) error {
	w := c.newWriter(to)
	for i, f := range c.flows {
		names, values := w.fields(f)
		if i == 0 {
			w.line("%s", strings.Join(names, ","))
		}
		w.line("%s", strings.Join(values, ","))
	}
	return w.Flush()
}

// fields returns a flow's keys, which are the same for all flows, and its values.
func (w writer) fields(f flow) (names, values []string) {
	add := func(name, value string) { names, values = append(names, name), append(values, value) }
	add("from", w.network.name(f.from))
	add("to", w.network.name(f.to))
	add("size", f.size.String())
	add("start", (f.start - w.origin()).String())
	add("udp_port", strconv.Itoa(int(f.port)))
	if len(w.used) > 1 {
		add("dscp", strconv.Itoa(int(dscp(f.priority))))
	}
	if w.config.hasWindow && !w.config.oneWindow {
		add("window", f.window.String())
	}
	return names, values
}

func (w writer) switches() {
	w.line("\nswitch:")
	w.set("  platform", profile.HPCC, "headroom, reserve and timing, which it has compiled in")
	w.set("  buffer", fmt.Sprintf("%dMiB", w.config.buffer/unit.MiB), "BUFFER_SIZE")
	w.set("  ecn.enabled", w.config.marks, "ENABLE_QCN")
	if len(w.used) > 1 {
		w.line("  classes:")
		for _, priority := range w.used {
			w.line("    %d: {strict: none, pfc.enabled: true, ecn.enabled: %v}", priority, w.config.marks)
		}
	}
	if rates := w.network.portRates(); len(rates) > 0 {
		w.line("  # KMIN_MAP, KMAX_MAP and PMAX_MAP. Ports faster than the first host get a larger alpha.")
		w.line("  by_rate:")
		for _, rate := range rates {
			w.thresholds(rate)
		}
	}
	w.buffers()
}

func (w writer) thresholds(rate unit.Rate) {
	keys := fmt.Sprintf("pfc.alpha: %s", w.network.alpha(rate))
	if w.config.marks {
		keys += fmt.Sprintf(", ecn: {kmin: %s, kmax: %s, pmax: %s}", w.config.kmin[rate], w.config.kmax[rate], unit.Factor(w.config.pmax[rate]))
	}
	if len(w.used) == 1 {
		w.line("    %s: {%s}", rate, keys)
		return
	}
	w.line("    %s:", rate)
	for _, priority := range w.used {
		w.line("      classes.%d: {%s}", priority, keys)
	}
}

func (w writer) buffers() {
	heading := "# These sizes leave the simulator's shared pool: it sets headroom aside by port, not by class.\nswitches:\n"
	for id, n := range w.network.nodes {
		if size := w.buffer(&n, len(w.used)); n.isSwitch && size != w.config.buffer {
			w.line("%s  %s: {buffer: %s}", heading, w.network.name(nodeID(id)), size)
			heading = ""
		}
	}
}

func (w writer) nic() {
	c := w.config
	w.line("\nnic:")
	w.set("  profile", profile.HPCC, "frame sizes, and marks reported on ACKs")
	w.set("  mtu", int64(c.payload), "PACKET_PAYLOAD_SIZE")
	w.set("  dscp", dscp(w.used[0]), fmt.Sprintf("priority %d", w.used[0]))
	if len(w.used) > 1 {
		var all device.PrioritySet
		for _, priority := range w.used {
			all |= priority.Set()
		}
		w.set("  pfc_priorities", "["+all.String()+"]", "those of the flows")
	}
	w.line("  transport:")
	w.set("    acks_pausable", !c.acksFirst && slices.Contains(w.used, usualPriority), "ACK_HIGH_PRIO")
	if c.hasWindow && c.oneWindow {
		w.set("    window", w.flows[0].window, "HAS_WIN, GLOBAL_T: the largest bandwidth-delay product")
	}
	if c.hasWindow {
		w.set("    window_scales", c.windowScales, "VAR_WIN")
	}
	if !c.obeysRate {
		w.set("  cc", device.NoControl, "RATE_BOUND")
		return
	}
	w.line("  dcqcn:")
	w.set("    dce_tcp_g", unit.Factor((1-c.gain)*device.AlphaScale), "(1 - EWMA_GAIN) * 1024")
	w.set("    dce_tcp_rtt", c.alphaPeriod, "ALPHA_RESUME_INTERVAL")
	w.set("    rate_reduce_monitor_period", c.cutPeriod, "RATE_DECREASE_INTERVAL")
	w.set("    rpg_time_reset", c.increasePeriod, "RP_TIMER")
	w.set("    rpg_threshold", c.fastRecoverySteps, "FAST_RECOVERY_TIMES")
	w.set("    rpg_ai_rate", c.additiveStep, "RATE_AI")
	w.set("    rpg_hai_rate", c.hyperStep, "RATE_HAI")
	w.set("    rpg_min_rate", c.minRate, "MIN_RATE")
	w.set("    clamp_tgt_rate", c.clampsTarget, "CLAMP_TARGET_RATE")
}

func (w writer) topology() {
	usual := w.network.links[0].cable
	w.line("\ntopology:\n  rate: %s\n  delay: %s\n  links:", usual.rate, usual.delay)
	for _, l := range w.network.links {
		keys := fmt.Sprintf("ends: [%s, %s]", w.end(l, 0), w.end(l, 1))
		if l.rate != usual.rate {
			keys += ", rate: " + l.rate.String()
		}
		if l.delay != usual.delay {
			keys += ", delay: " + l.delay.String()
		}
		if l.loss > 0 {
			keys += ", loss: " + unit.Factor(l.loss).String()
		}
		if f := w.config.failure; f != nil && unordered(f.ends) == unordered(l.ends) {
			w.line("    # LINK_DOWN")
			keys += ", fails_at: " + (f.at - w.origin()).String()
		}
		w.line("    - {%s}", keys)
	}
}

func (w writer) end(l *link, side int) string {
	name := w.network.name(l.ends[side])
	if !w.network.nodes[l.ends[side]].isSwitch {
		return name
	}
	return fmt.Sprintf(`"%s:Ethernet1/%d"`, name, l.ports[side])
}
