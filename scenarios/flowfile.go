package scenarios

import (
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

type csvSpec struct {
	File document.Text `key:"file" short:"true" need:"flows.csv"`
	optionsSpec
}

// The columns of a flow file.
const (
	fromColumn = iota
	toColumn
	sizeColumn
	startColumn
	dscpColumn
	udpPortColumn
	windowColumn
)

var (
	columnNames   = []string{"from", "to", "size", "start", "dscp", "udp_port", "window"}
	columnAliases = map[string]int{
		"from": fromColumn, "src": fromColumn, "source": fromColumn,
		"to": toColumn, "dst": toColumn, "dest": toColumn, "destination": toColumn,
		"size": sizeColumn, "bytes": sizeColumn, "start": startColumn, "start_time": startColumn,
		"dscp": dscpColumn, "udp_port": udpPortColumn, "udpport": udpPortColumn, "window": windowColumn,
	}
)

// A column is where a value stands in each row, and the unit of a bare number there.
type column struct {
	index int
	unit  string
}

// A flowFile is a table of flows, read up to its header.
type flowFile struct {
	*entry
	rows    *text.Table
	columns map[int]column
	styles  map[traffic.Style]*traffic.Style // so that rows which are alike share one
}

func (s *csvSpec) flows(e *entry) []traffic.Flow {
	file, ok := e.read(s.File)
	if !ok {
		return nil
	}
	table := e.openFlowFile(file)
	lines := strings.Count(file.Text, "\n")
	if table == nil || !e.fits(float64(lines)) {
		return nil
	}
	flows, before := make([]traffic.Flow, 0, lines), e.count
	for !e.exhausted() {
		row, fault := table.rows.Next()
		if fault != nil {
			e.fail(fault.At, "%s", fault.Message)
		}
		if row == nil {
			break
		}
		if flow, ok := table.flow(row); ok {
			flows = append(flows, flow)
		}
	}
	if len(flows) == 0 && e.count == before {
		e.fail(source.Position{File: file.Name}, "there is no flow under the header: add a row such as h0,h1,1MB,0s")
	}
	return flows
}

func (e *entry) openFlowFile(file text.File) *flowFile {
	if rows, ok := text.OpenTable(file, isHeader); ok {
		table := &flowFile{e, rows, map[int]column{}, map[traffic.Style]*traffic.Style{}}
		return table.readHeader(rows.Header)
	}
	e.fail(source.Position{File: file.Name, Line: 1}, "no header names the columns: start the table with from,to,size,start")
	return nil
}

func isHeader(row []string) bool {
	found := map[int]bool{}
	for _, cell := range row {
		if which, _, ok := readHeading(cell); ok {
			found[which] = true
		}
	}
	return found[fromColumn] && found[toColumn]
}

// readHeading reads a column's name and, as in "size (KB)" or start_us, its unit.
func readHeading(cell string) (which int, bareUnit string, ok bool) {
	name := text.Heading(cell)
	if which, ok = columnAliases[strings.ToLower(name)]; ok {
		if strings.EqualFold(name, "bytes") {
			bareUnit = "B"
		}
		return which, bareUnit, true
	}
	cut := strings.LastIndex(name, "_")
	which, ok = columnAliases[strings.ToLower(name[:max(cut, 0)])]
	return which, name[cut+1:], ok && (which == sizeColumn || which == startColumn || which == windowColumn)
}

// readHeader returns t, or nil when the header is faulty.
func (t *flowFile) readHeader(row []string) *flowFile {
	before := t.count
	for index, cell := range row {
		which, bareUnit, isKnown := readHeading(cell)
		_, isTaken := t.columns[which]
		switch fix := source.Suggest(cell, columnNames); {
		case isKnown && isTaken:
			t.fail(t.rows.At(index), "a second column gives %s: keep one of the two", columnNames[which])
		case isKnown:
			t.columns[which] = column{index, bareUnit}
		case len(cell) > len("to") && strings.HasSuffix(fix, "?"):
			t.fail(t.rows.At(index), "unknown column %.60q: %s", cell, fix)
		case strings.TrimSpace(cell) != "":
			t.note(t.rows.At(index), "column %.60q is not used: the columns are %s", cell, strings.Join(columnNames, ", "))
		}
	}
	if _, hasSize := t.columns[sizeColumn]; !hasSize && t.count == before {
		t.fail(t.rows.At(0), "the header has no size column: add one")
	}
	if t.count > before {
		return nil
	}
	return t
}

func (t *flowFile) cell(row []string, which int) document.Text {
	c, exists := t.columns[which]
	if !exists || c.index >= len(row) {
		return document.Text{At: t.rows.At(0)}
	}
	if which == fromColumn || which == toColumn {
		return document.Text{V: strings.TrimSpace(row[c.index]), At: t.rows.At(c.index)}
	}
	value, fault := t.rows.Quantity(row, c.index, c.unit)
	if fault != nil {
		t.fail(fault.At, "%s", fault.Message)
	}
	return document.Text{V: value, At: t.rows.At(c.index)}
}

// number reads an optional cell, which must lie from 0 to most.
func number[T ~int8 | ~uint16 | ~int64](t *flowFile, row []string, which int, most T) (value setting.Value[T]) {
	cell := t.cell(row, which)
	if cell.V == "" {
		return value
	}
	if err := setting.Parse(strings.TrimSuffix(cell.V, ".0"), &value.V); err != nil {
		t.fail(cell.At, "%s: %v", columnNames[which], err)
	} else if value.V < 0 || value.V > most {
		t.fail(cell.At, "%s: %s is out of range: write %v or less", columnNames[which], cell.V, most)
	}
	value.Origin = source.Origin{Provenance: source.Configured, At: t.like.At}
	return value
}

func (t *flowFile) flow(row []string) (traffic.Flow, bool) {
	if t.rows.Overflows(row) {
		t.fail(t.rows.At(len(t.rows.Header)), "this row has more cells than the header: write numbers without commas")
		return traffic.Flow{}, false
	}
	before := t.count
	sender, receiver := t.cell(row, fromColumn), t.cell(row, toColumn)
	if sender.V == "" || receiver.V == "" {
		t.fail(t.rows.At(0), "this row lacks its from or its to: fill them in, or remove the row")
		return traffic.Flow{}, false
	}
	from, hasFrom := t.nic(sender)
	to, hasTo := t.nic(receiver)
	if !hasFrom || !hasTo || !t.joins(from, to, receiver.At) {
		return traffic.Flow{}, false
	}
	flow := t.like.Between(from, to)
	flow.Size = number(t, row, sizeColumn, largestFlow).V
	if flow.Size == 0 && t.count == before {
		t.fail(t.cell(row, sizeColumn).At, "this flow has no size: write 1B or more")
	}
	flow.Start += number(t, row, startColumn, unit.MaxTime-flow.Start).V
	flow.Style = t.style(row)
	return flow, t.count == before
}

func (t *flowFile) style(row []string) *traffic.Style {
	dscp, udpPort := number(t, row, dscpColumn, device.DSCP(device.DSCPs-1)), number(t, row, udpPortColumn, ^uint16(0))
	window := number(t, row, windowColumn, unit.TB)
	if !dscp.IsSet() && !udpPort.IsSet() && !window.IsSet() {
		return t.like.Style
	}
	style := *t.like.Style
	if dscp.IsSet() {
		style.DSCP = dscp
	}
	if udpPort.IsSet() {
		style.UDPPort = udpPort.V
	}
	if window.IsSet() {
		style.Window = window.V
	}
	if t.styles[style] == nil {
		t.styles[style] = new(style)
	}
	return t.styles[style]
}
