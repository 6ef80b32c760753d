package nxos

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
)

var (
	// pfcCells follow the port. The bitmap is absent when Oper is Off.
	pfcCells = regexp.MustCompile(`(?i)^ +(on|off|auto) +(on|off) *(?:\( *([0-9a-f]{1,2}) *\))? +(\d+) +(\d+)($| *[-=<>←→#!]+| +[^\d ])`)
	// pfcRowLike tells a damaged row from a sentence that starts with a port.
	pfcRowLike = regexp.MustCompile(`(?i)^ +((on|off|auto)( +(on|off)\b| *$)|[a-z]+ +[a-z]+ *\(\w*\) +\d+ +\d+|(auto +[a-z]+|[a-z]+ +off) +\d+ +\d+)`)
	pfcHeader  = regexp.MustCompile(`(?i)^port\b.*\b(rx|tx)ppp\b.*\b(rx|tx)ppp\b`)
	// Markdown and spreadsheets put these between cells.
	cellBorders = strings.NewReplacer("|", " ", ";", " ", `"`, " ")
)

// cutPFCRow splits a line that is meant as a row of the table.
func cutPFCRow(line pastedLine) (name, cells string, ok bool) {
	p, cells, ok := cutPort(strings.TrimSpace(cellBorders.Replace(line.text)))
	return p.String(), cells, ok && pfcRowLike.MatchString(cells)
}

// HoldsPFCTable reports whether f holds a row of `show interface priority-flow-control`.
func HoldsPFCTable(f text.File) bool {
	for line := range pastedLines(f) {
		if _, _, ok := cutPFCRow(line); ok {
			return true
		}
	}
	return false
}

// ReadPFCTable reads `show interface priority-flow-control`, with or without its header. Only the
// pause counts are known, and Node is empty. It reports all source.Problems at once.
func ReadPFCTable(f text.File) ([]counter.Port, error) {
	var (
		ports []counter.Port
		found problems
		index = map[string]int{}
	)
	for line := range pastedLines(f) {
		if header := pfcHeader.FindStringSubmatch(strings.TrimLeft(line.text, `|" `)); header != nil && !strings.EqualFold(header[1], "rx") {
			found.add(line.at, "TxPPP stands before RxPPP: paste the columns in the switch's own order")
		}
		name, cells, ok := cutPFCRow(line)
		if !ok {
			continue
		}
		port, ok := readPFCRow(name, cells, line.at)
		switch earlier, repeated := index[name]; {
		case !ok:
			found.add(line.at, "the row of %s is damaged: give Mode, Oper, RxPPP and TxPPP in plain digits, as in `%[1]s On On (8) 0 204`", name)
		case !repeated:
			index[name], ports = len(ports), append(ports, port)
		case !sameRow(ports[earlier], port):
			found.add(line.at, "%s has other values on line %d: keep one table of one switch in each file", name, ports[earlier].Shown.At.Line)
		}
	}
	if len(ports)+len(found.found) == 0 {
		found.add(source.Position{File: f.Name},
			"holds no PFC table: save the output of `show interface priority-flow-control` in it, as plain text and without `detail`")
	}
	if err := found.err(); err != nil {
		return nil, err
	}
	return ports, nil
}

func readPFCRow(name, cells string, at source.Position) (counter.Port, bool) {
	cell := pfcCells.FindStringSubmatch(cells)
	if cell == nil {
		return counter.Port{}, false
	}
	note := cells[len(cell[0])-len(cell[6]):]
	shown := &counter.Shown{
		At:        at,
		PFCMode:   strings.ToLower(cell[1]),
		PFCActive: counter.Of(strings.EqualFold(cell[2], "on")),
		Note:      clip(strings.Join(strings.Fields(strings.TrimLeft(note, " -=<>←→#!")), " ")),
	}
	if bitmap, err := strconv.ParseUint(cell[3], 16, 8); err == nil {
		shown.PFCPriorities = counter.Of(device.PrioritySet(bitmap))
	}
	received, rxErr := strconv.ParseInt(cell[4], 10, 64)
	sent, txErr := strconv.ParseInt(cell[5], 10, 64)
	port := counter.Port{Port: name, Shown: shown}
	port.PauseRx, port.PauseTx = counter.Of(received), counter.Of(sent)
	return port, rxErr == nil && txErr == nil
}

func sameRow(a, b counter.Port) bool {
	first, second := *a.Shown, *b.Shown
	first.At, first.Note = second.At, second.Note
	return first == second && a.PauseRx == b.PauseRx && a.PauseTx == b.PauseTx
}
