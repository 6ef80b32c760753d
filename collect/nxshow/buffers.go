package nxshow

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const poolRows = `(total instant usage|remaining instant usage|max cell usage|peak/max cells used|switch cell count)`

var bufferPools = &layout{kind: "show hardware internal buffer info pkt-stats", rules: []rule{
	{line: `slot (?P<module_number>\d+)$`, opens: true, above: `instance:? \d`},
	{line: `instance:? (?P<instance>\d+)$`, opens: true, above: `.*(?:buffer utilization|instant usage)`, first: func(r *reader) { r.columns = nil }},
	{line: `\|? ?((?:sp-0|drop-pg)\b.*)`, opens: true, above: `\|? ?total instant usage`, then: func(r *reader, match []string) {
		r.columns = strings.Fields(strings.ToLower(cellBorders.Replace(match[1])))
	}},
	{line: `\|? ?` + poolRows + `(?: ?\(cells\))?((?:[ |]+(?:\d+|n/a|-+))+)[ |]*$`, opens: true, then: (*reader).readPoolRow},
}}

func (r *reader) readPoolRow(match []string) {
	cells := strings.Fields(cellBorders.Replace(match[2]))
	for i, cell := range cells {
		name := fmt.Sprint("pool ", i)
		if len(r.columns) == len(cells) {
			name = strings.TrimRight(r.columns[i], "-")
		}
		r.setPool(name, strings.ToLower(match[1]), cell)
	}
}

// setPool takes a row's label or a JSON key, which start alike.
func (r *reader) setPool(column, row, value string) {
	n, err := strconv.ParseUint(value, 10, 64)
	if err != nil { // pools that a model lacks have words for values
		return
	}
	name := clip(fmt.Sprintf("module %s slice %s %s", cmp.Or(r.module, "1"), cmp.Or(r.slice, "0"), column))
	if r.pools[name] == nil {
		r.pools[name] = &seen.Pool{Name: name}
		r.sw.Pools = append(r.sw.Pools, r.pools[name])
	}
	switch pool := r.pools[name]; row[:3] {
	case "tot":
		pool.Used = shown(r, n)
	case "rem":
		pool.Free = shown(r, n)
	case "swi":
		pool.Size = shown(r, n)
	default:
		pool.Peak = shown(r, n)
	}
}

// bufferMonitor is that of the Nexus 5600 and 6000. A heading may split each window's column, as in (Min|Max|Avg).
var bufferMonitor = &layout{kind: "show hardware profile buffer monitor", rules: []rule{
	{line: `interface ?: ?{port}$`, opens: true, above: `sampling mode|.*buffer utilization detected`},
	{
		line:  `(ingress|egress(?: unicast| multicast)?) buffer utilization detected ?(?:\(([a-z]{3,9}(?: ?\| ?[a-z]{3,9}){1,2})\))? ?\(in kb\)`,
		opens: true, enters: "heading", awaits: "its values",
		then: func(r *reader, match []string) {
			r.heading, r.columns = append([]string{strings.ToLower(match[1])}, strings.Split(statisticKey(match[2]), "|")...), nil
		},
	},
	{in: "heading", line: `[ |]*(?:` + window + `[ |]*){1,8}$`, enters: "values", then: func(r *reader, match []string) {
		r.columns = windows.FindAllString(strings.ToLower(match[0]), -1)
	}},
	{in: "values", line: `(?:[ |]*(?:[\d.]+|n/a))+[ |]*$`, enters: "end", awaits: nothingMore, then: (*reader).readSamples},
}}

const window = `\d\d? ?(?:sec|min|hour|hr)`

var windows = regexp.MustCompile(window)

func (r *reader) readSamples(match []string) {
	cells, splits := strings.Fields(cellBorders.Replace(match[0])), r.heading[1:]
	if len(cells) != len(r.columns)*len(splits) {
		r.problem("the row has %d values for %d columns: paste it as the switch printed it", len(cells), len(r.columns)*len(splits))
		return
	}
	for i, cell := range cells {
		kilobytes, err := strconv.ParseFloat(cell, 64)
		if err != nil || kilobytes > largestAmount/1000 {
			continue // N/A until the window has passed once
		}
		sample := seen.BufferSample{
			Buffer: r.heading[0], Window: statisticKey(r.columns[i/len(splits)]),
			Used: shown(r, unit.Bytes(math.Round(kilobytes*float64(unit.KB)))),
		}
		switch split := splits[i%len(splits)]; split {
		case "unicast", "multicast":
			sample.Buffer += " " + split
		case "min", "max", "avg":
			sample.Window += " " + split
		}
		port := r.thePort()
		port.Samples = append(slices.DeleteFunc(port.Samples, func(o seen.BufferSample) bool {
			return o.Buffer == sample.Buffer && o.Window == sample.Window
		}), sample)
	}
}
