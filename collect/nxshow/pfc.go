package nxshow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

// Markdown and spreadsheets put borders between cells, so a space in these patterns stands for any.
var (
	cellBorders = strings.NewReplacer("|", " ", ";", " ", `"`, " ")
	bordered    = strings.NewReplacer(" ", `[ |;"]+`, "~", `[ |;"]*`).Replace
)

var pfcTable = &layout{kind: "show interface priority-flow-control", selfContained: true, rules: []rule{
	{line: bordered(`~port\b.*\b(rx|tx)ppp\b.*\b(?:rx|tx)ppp\b`), opens: true, then: func(r *reader, match []string) {
		if !strings.EqualFold(match[1], "rx") {
			r.problem("TxPPP stands before RxPPP: paste the columns in the switch's own order")
		}
	}},
	// This is loose enough for a damaged row, but not for a sentence that starts with a port.
	{
		line:  bordered(`~{port}( (?:(?:on|off|auto)(?: (?:on|off)\b|~$)|[a-z]+ [a-z]+~\(\w*\) \d+ \d+|(?:auto [a-z]+|[a-z]+ off) \d+ \d+).*)`),
		opens: true, awaits: nothingMore, then: (*reader).readPFCRow,
	},
	{line: portPattern + `(?: a| aut?| of?)?$`, awaits: "the end of a row"},
}}

// pfcCells follow the port. The bitmap is absent when Oper is Off.
var pfcCells = regexp.MustCompile(`(?i)^ +(on|off|auto) +(on|off) *(?:\( *([0-9a-f]{1,2}) *\))? +(\d{1,18}) +(\d{1,18})( *$| *[-=<>←→#!]+.*| +[^\d ].*)`)

type pfcRow struct {
	cells   []string
	line    int
	section *section
}

func (r *reader) readPFCRow(match []string) {
	r.foundPFC = true
	cell := pfcCells.FindStringSubmatch(cellBorders.Replace(match[2]))
	if cell == nil {
		r.problem("the row of %s is damaged: give Mode, Oper, RxPPP and TxPPP in plain digits, as in `%[1]s On On (8) 0 204`", match[1])
		return
	}
	// Only a prompt shows that a second table is a later one of the same switch.
	earlier, repeated := r.pfcRows[r.port]
	if repeated && (earlier.section == r.section || r.section.host == nil) {
		if !slices.EqualFunc(earlier.cells, cell[1:6], strings.EqualFold) {
			r.problem("%s has other values on line %d: keep one table of one switch in each file", r.port.Name, earlier.line)
		}
		return
	}
	r.pfcRows[r.port] = pfcRow{cell[1:6], r.at.Line, r.section}
	for i, key := range []string{"admin", "oper", "vl_bitmap", "rx_ppp", "tx_ppp"} {
		r.set(key, cell[i+1])
	}
	if note := squeeze(strings.Trim(strings.TrimLeft(cell[6], " -=<>←→#!"), " ")); note != "" {
		r.port.Note = clip(note)
	}
}

var pfcDetail = &layout{kind: "show interface priority-flow-control detail", rules: []rule{
	{line: `{port}:?$`, opens: true, above: `admin mode ?:`, awaits: "Total Tx PFC Frames"},
	{line: `admin mode ?: ?{admin}$`},
	{line: `oper mode ?: ?{oper...}`},
	{line: `vl bitmap ?:{vl_bitmap...}`},
	{line: `total rx pfc frames ?:{rx_ppp...}`},
	{line: `total tx pfc frames ?:{tx_ppp...}`, awaits: nothingMore},
	{line: `\| ?priority0`, awaits: "the Tx row"},
	{line: `rx ?\|(.*)`, then: pausesByPriority("rx_pause_count")},
	{line: `tx ?\|(.*)`, then: pausesByPriority("tx_pause_count"), awaits: nothingMore},
}}

func pausesByPriority(key string) func(*reader, []string) {
	return func(r *reader, match []string) {
		cells := strings.Fields(cellBorders.Replace(match[1]))
		if len(cells) != device.Priorities {
			r.problem("the row has %d counts for %d priorities: save it again, after `terminal width 511`", len(cells), device.Priorities)
			return
		}
		for i, cell := range cells {
			r.priority = counter.Of(device.Priority(i))
			r.set(key, cell)
		}
	}
}

var pfcQueue = &layout{kind: "show queuing pfc-queue", rules: []rule{
	{line: `global watch-?dog interval \[{glb_wd_status}\]`, opens: true},
	{line: `{port} interface pfc watchdog ?: \[{wd_status}\]`, opens: true},
	{line: `\|? ?{port}[ |]+(?P<wd_status>enabled|disabled)\b`},
	{line: `\| ?qos group {qosgrp} \[\w*\](?: pfc \[{pfc_configured}\] pfc-cos \[{pfc_cos}\])?`, opens: true},
	{line: `\|.*`, then: (*reader).readBox},
}}

func (r *reader) setPFCMode(mode string) {
	r.foundPFC = true
	if mode = strings.ToLower(mode); mode != "on" && mode != "off" && mode != "auto" {
		r.problem("the PFC mode %q is damaged: it is On, Off or Auto", clip(mode))
		return
	}
	r.thePort().PFCMode = shown(r, mode)
}

func (r *reader) setPFCActive(state string) {
	state, bitmap, _ := strings.Cut(state, "(")
	port := r.thePort()
	r.flag(&port.PFCActive, strings.TrimSpace(state), "on", "off")
	if !port.PFCActive.V {
		port.PFCPriorities = seen.Fact[device.PrioritySet]{}
	}
	r.setPFCPriorities(bitmap)
}

func (r *reader) setPFCPriorities(bitmap string) {
	if bitmap = strings.Trim(bitmap, "() "); unknown(bitmap) {
		return
	}
	set, err := strconv.ParseUint(bitmap, 16, device.Priorities)
	if err != nil {
		r.problem("the VL bitmap %q is damaged: it has one or two hex digits", clip(bitmap))
		return
	}
	r.thePort().PFCPriorities = shown(r, device.PrioritySet(set))
}

// setGroupOfPriority passes over group 0, which Cloud Scale prints for every priority without PFC.
func (r *reader) setGroupOfPriority(group string) {
	if r.selectGroup(group); r.priority.Known && r.group.V != 0 {
		r.class().Priority = shown(r, r.priority.V)
	}
}
