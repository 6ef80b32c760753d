package compute

import (
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (r *reader) readInterrupts() {
	r.SoftIRQs = r.growthIn(r.root.File("/proc/softirqs"), "softirqs")
	table, listed := r.growthIn(r.root.File("/proc/interrupts"), "interrupts"), r.Interrupts.Rows
	byID := map[string]*seen.IRQ{}
	for _, row := range table.Rows {
		byID[row.ID] = row
	}
	isWhole := table.Rows != nil && !table.Partial
	for _, folder := range r.root.Glob("/proc/irq/*") {
		allowed, effective := r.listIn(folder, "smp_affinity_list"), r.listIn(folder, "effective_affinity_list")
		row := byID[path.Base(folder)]
		// One that the table leaves out has no handler, and never fires.
		if row == nil && isWhole || !allowed.Known && !effective.Known {
			continue
		}
		if row == nil {
			row = &seen.IRQ{ID: path.Base(folder)}
			table.Rows = append(table.Rows, row)
		}
		if row.Allowed, row.Effective, listed = allowed, effective, nil; row.At.File == "" {
			row.At = row.Target().At
		}
		r.found("IRQ affinity", row.Target().At)
	}
	table.Rows, table.Partial = append(table.Rows, listed...), table.Partial || listed != nil
	r.Interrupts = table
}

// growthIn reads both reads of a table. Without their times, the counts tell which came first.
func (r *reader) growthIn(f *sysroot.File, kind string) seen.Interrupts {
	if f == nil {
		return seen.Interrupts{}
	}
	now := r.tableIn(f, kind)
	if f.Earlier == nil || now.Rows == nil {
		return now
	}
	before := r.tableIn(f.Earlier, kind)
	up, down := compare(before, now)
	if up == 0 && down > 0 && f.Interval() == 0 {
		before, now = now, before
		up, down = compare(before, now)
	}
	// A few counts go back when a driver gives up its IRQs. Timers never stand still.
	if now.Twice = (up > 0 || f.Interval() > 0) && 10*down <= up && now.Counted.V.Is(before.Counted.V); now.Twice {
		now.Interval = f.Interval()
		return now
	}
	for _, row := range now.Rows {
		row.Growth = nil
	}
	r.sections = append(r.sections, seen.Section{At: f.Earlier.At, Kind: "an earlier read of " + kind, Skipped: "the two are the same, or not of one host since one boot"})
	return now
}

// compare sets each row's growth, and returns how many counts went up and down.
func compare(before, now seen.Interrupts) (up, down int) {
	old := map[string]map[int]int64{}
	for _, row := range before.Rows {
		old[row.ID] = row.Total
	}
	for _, row := range now.Rows {
		earlier, wasShown := old[row.ID]
		if row.Growth = nil; !wasShown && before.Partial {
			continue
		}
		for cpu, count := range row.Total {
			growth := count - earlier[cpu]
			if growth < -math.MaxInt32 { // the kernel counts in 32 bits
				growth += 1 << 32
			}
			if growth < 0 {
				down++
			} else if growth > 0 {
				if up++; row.Growth == nil {
					row.Growth = map[int]int64{}
				}
				row.Growth[cpu] = growth
			}
		}
	}
	return up, down
}

var (
	rowStart = regexp.MustCompile(`^\s*([A-Za-z_]{0,10}\d{0,7}):`)
	// chip matches what stands before the handlers' names: the controller, and the line's number and trigger.
	chip = regexp.MustCompile(`^.*?(?:-(?:edge|fasteoi|level)|\b(?:Edge|Level))\b ?`)
)

func (r *reader) tableIn(f *sysroot.File, kind string) (table seen.Interrupts) {
	var columns []int
	for at, line := range f.Lines() {
		if strings.HasPrefix(strings.TrimLeft(line, " \t"), "CPU") && !strings.Contains(line, ":") {
			columns = columnsOf(line)
			table.Counted = seen.Shown(seen.CPUsOf(columns...), at)
			continue
		}
		start := rowStart.FindStringSubmatch(line[:min(len(line), 40)])
		if start == nil || start[1] == "" || columns == nil {
			continue
		}
		row := &seen.IRQ{ID: strings.Clone(start[1]), At: at}
		rest, counted := readCounts(line[len(start[0]):], columns, row)
		switch id := strings.ToUpper(row.ID); {
		case id == "ERR" || id == "MIS" || id == "BAD" || counted == 0: // one count for all CPUs, or no row at all
		case counted < len(columns):
			r.fail(at, "this row has %d counts for %d CPUs: save the file again, with no line cut off or wrapped", counted, len(columns))
			return seen.Interrupts{}
		default:
			row.Name = strings.Join(strings.Fields(rest), " ")
			if row.IsOfDevice() {
				row.Name = row.Name[len(chip.FindString(row.Name)):]
			}
			table.Rows = append(table.Rows, row)
		}
	}
	if table.Rows == nil {
		r.sections = append(r.sections, seen.Section{At: f.At, Kind: kind, Skipped: "it has no rows below a header of CPUs, which grep leaves out"})
		return seen.Interrupts{}
	}
	r.found(kind, f.At)
	// Each architecture ends the table with rows of its own.
	table.Partial = table.Rows[len(table.Rows)-1].IsOfDevice() || kind == "interrupts" && !slices.ContainsFunc(table.Rows, (*seen.IRQ).IsOfDevice)
	return table
}

func columnsOf(header string) (columns []int) {
	listed := map[int]bool{}
	for word := range strings.FieldsSeq(header) {
		id, err := strconv.Atoi(strings.TrimPrefix(word, "CPU"))
		if err != nil || id < 0 || id >= seen.MostCPUs {
			return nil
		}
		listed[id] = true
	}
	return slices.Sorted(maps.Keys(listed))
}

func readCounts(line string, columns []int, row *seen.IRQ) (rest string, counted int) {
	for rest = line; counted < len(columns); counted++ {
		rest = strings.TrimLeft(rest, " \t")
		end := 0
		for end < len(rest) && rest[end] != ' ' && rest[end] != '\t' {
			end++
		}
		count, err := strconv.ParseUint(rest[:end], 10, 63)
		if err != nil {
			break
		}
		if rest = rest[end:]; count > 0 {
			if row.Total == nil {
				row.Total = map[int]int64{}
			}
			row.Total[columns[counted]] = int64(count)
		}
	}
	return rest, counted
}
