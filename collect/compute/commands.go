package compute

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

var (
	lscpuHeader = regexp.MustCompile(`(?i)^(?:# )?CPU(?:[ \t,]+(?:NODE|SOCKET|CORE|CLUSTER|BOOK|DRAWER|ONLINE|BOGOMIPS)\b)[\w \t,:%-]*$`)
	lscpuNode   = regexp.MustCompile(`^NUMA node(\d{1,3}) CPU\(s\):\s+([\d,-]+)$`)
	lscpuOnline = regexp.MustCompile(`^On-line CPU\(s\) list:\s+([\d,-]+)$`)
	// irqsOfCPU matches a line of a listing of the IRQs that each CPU is sent, by their names.
	irqsOfCPU = regexp.MustCompile(`^CPU(\d{1,4}):((?: +[A-Za-z]\S*)*)$`)
)

func isIRQListing(b sysroot.Block) bool {
	return strings.Contains(b.Command+b.Text, "IRQ") && strings.Contains(b.Text, "CPU0:") || strings.Contains(b.Command+b.Text, "affinity_list")
}

// Holds reports whether a text has anything that Read knows.
func Holds(file text.File) bool { return len(Claims(file)) > 0 }

// Claims returns the kinds of output in a text.
func Claims(file text.File) (kinds []string) {
	var host seen.Host
	_ = Read(file, &host) // a damaged one is held too
	for _, s := range host.Sections {
		kinds = append(kinds, s.Kind)
	}
	return kinds
}

// Read adds what lscpu printed, with --extended, with --parse or alone, and listings of each CPU's IRQs.
func Read(file text.File, into *seen.Host) error {
	if !strings.Contains(file.Text, "CPU") {
		return nil
	}
	r := newReader(nil, into)
	for _, block := range sysroot.Blocks(file) {
		r.readBlock(block)
	}
	return r.addTo(into)
}

func (r *reader) readBlock(b sysroot.Block) {
	var table *cpuTable
	listsIRQs := isIRQListing(b)
	for at, line := range b.Lines() {
		if line = strings.TrimSpace(line); table != nil && table.add(r, line, at) {
			continue
		}
		table.finish(r)
		if table = nil; len(line) > 1000 || !strings.Contains(line, "CPU") {
			continue
		}
		if lscpuHeader.MatchString(line) {
			table = newTable(line, at, strings.Contains(b.Command, "|"))
			r.found("lscpu --extended", at)
		} else if m := lscpuNode.FindStringSubmatch(line); m != nil {
			node, _ := strconv.Atoi(m[1])
			for _, id := range r.list(m[2], at).V.List() {
				r.EnsureCPU(id).Node = seen.Shown(node, at)
			}
			r.found("lscpu", at)
		} else if m := lscpuOnline.FindStringSubmatch(line); m != nil {
			r.Online = r.list(m[1], at)
			r.found("lscpu", at)
		} else if m := irqsOfCPU.FindStringSubmatch(line); m != nil && listsIRQs {
			r.addNamedIRQs(r.list(m[1], at), strings.Fields(m[2]))
		}
	}
	table.finish(r)
}

func (r *reader) addNamedIRQs(cpu seen.Fact[seen.CPUSet], names []string) {
	for _, name := range names {
		r.Interrupts.Rows = append(r.Interrupts.Rows, &seen.IRQ{Name: name, At: cpu.At, Effective: cpu})
		r.Interrupts.Partial = true
		r.found("IRQs by CPU", cpu.At)
	}
}

// A cpuTable is the output of lscpu --extended or --parse.
type cpuTable struct {
	at      source.Position
	columns []string
	rows    []cpuRow
	isCut   bool
}

type cpuRow struct {
	id    int
	at    source.Position
	cells map[string]string
}

func cellsOf(line string) []string {
	if strings.Contains(line, ",") && !strings.ContainsAny(line, " \t") {
		return strings.Split(line, ",")
	}
	return strings.Fields(line)
}

func newTable(header string, at source.Position, isCut bool) *cpuTable {
	return &cpuTable{at: at, isCut: isCut, columns: cellsOf(strings.ToUpper(strings.TrimPrefix(header, "# ")))}
}

var omission = regexp.MustCompile(`(?i)\.\.\.|…|omitted|snip|truncated`)

// add reports whether a line is a part of the table.
func (t *cpuTable) add(r *reader, line string, at source.Position) bool {
	if omission.MatchString(line) && len(line) < 60 {
		t.isCut = true
		return true
	}
	cells := cellsOf(line)
	if len(cells) == 0 {
		return true
	}
	id, err := strconv.Atoi(cells[0])
	if err != nil {
		return false
	}
	// lscpu leaves a frequency that it cannot read blank.
	needed := slices.IndexFunc(append(slices.Clone(t.columns), "MHZ"), func(column string) bool { return strings.Contains(column, "MHZ") })
	if id < 0 || id >= seen.MostCPUs || len(cells) < needed {
		r.fail(at, "this row of lscpu is cut off, or does not fit its header: save the output again")
		return true
	}
	row := cpuRow{id, at, map[string]string{}}
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		row.cells[t.columns[i]] = cell
		if strings.HasSuffix(t.columns[i], ":L3") {
			_, row.cells["L3"], _ = strings.CutLast(cell, ":")
		}
	}
	t.rows = append(t.rows, row)
	return true
}

// isOffline does not go by "yes", which is translated.
func (row cpuRow) isOffline() bool {
	return row.cells["CORE"] == "-" || slices.Contains([]string{"no", "N", "nein", "non", "否"}, row.cells["ONLINE"])
}

// sharing returns, for each CPU, those that have the same cells in some columns. The last must be a number.
func (t *cpuTable) sharing(columns ...string) map[int]seen.CPUSet {
	members := map[string][]int{}
	for _, row := range t.rows {
		key := ""
		for _, column := range columns {
			key += row.cells[column] + " "
		}
		if _, err := strconv.Atoi(row.cells[columns[len(columns)-1]]); err == nil && !row.isOffline() {
			members[key] = append(members[key], row.id)
		}
	}
	sets := map[int]seen.CPUSet{}
	for _, ids := range members {
		set := seen.CPUsOf(ids...)
		for _, id := range ids {
			sets[id] = set
		}
	}
	return sets
}

func (t *cpuTable) finish(r *reader) {
	if t == nil || t.rows == nil {
		return
	}
	var online, offline []int
	cores, caches, threads := t.sharing("SOCKET", "CLUSTER", "CORE"), t.sharing("L3"), 0
	for i, row := range t.rows {
		t.isCut, threads = t.isCut || row.id != i, max(threads, cores[row.id].Size())
	}
	for _, row := range t.rows {
		if row.isOffline() {
			offline = append(offline, row.id)
			continue
		}
		c := r.EnsureCPU(row.id)
		if node, err := strconv.Atoi(row.cells["NODE"]); err == nil && node >= 0 && node < seen.MostCPUs {
			c.Node = seen.Shown(node, row.at)
		}
		// In a part of the table, a CPU's siblings may be among the rows that are left out.
		if core := cores[row.id]; !core.IsEmpty() && (!t.isCut || threads > 1 && core.Size() == threads) {
			c.Core = seen.Shown(core, row.at)
		}
		if cache := caches[row.id]; !cache.IsEmpty() {
			c.Cache = seen.Shown(cache, row.at)
		}
		online = append(online, row.id)
	}
	if r.Offline = r.Offline.Or(seen.CPUsOf(offline...)); !t.isCut {
		r.Online = seen.Shown(seen.CPUsOf(online...), t.at)
	}
}
