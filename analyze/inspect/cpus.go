package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/seen"
)

func (v view) cpuBlocks(h *seen.Host) (blocks []report.Block) {
	if h.Compute == nil {
		return nil
	}
	var table report.Table
	for _, row := range cpuRows(h.Compute) {
		if row[1] != "" {
			table.Rows = append(table.Rows, report.Row(row[:]...))
		}
	}
	if table.Rows != nil {
		blocks = append(blocks, table)
	}
	return slices.Concat(blocks, v.table(workloadTable(v.Workloads(h))), v.table(taskTable(h.Compute.Tasks, v.verbose)))
}

func cpuRows(c *seen.Compute) [][2]string {
	shown, governors := "", map[string]bool{}
	if all := c.Shown(); !all.IsEmpty() {
		shown = output.JoinKnown(", ", fmt.Sprintf("%d (%s)", all.Size(), all.Short()), either("", "of a table that may be partial")(c.Online.Known),
			ifSet(c.ThreadsPerCore(), func(n int) string { return output.Plural(n, "thread") + " a core" }), c.Architecture.V)
	}
	rows := [][2]string{{"CPUs", shown}, {"Offline", c.Offline.Short()}}
	nodes, _ := c.NodesOf(c.Shown())
	for _, node := range nodes.List() {
		rows = append(rows, [2]string{fmt.Sprint("NUMA node ", node), c.OnNode(node).Short()})
	}
	for _, one := range c.CPUs {
		governors[one.Governor.V] = true
	}
	_, tickless := c.Boot.V.List("nohz_full")
	return append(rows,
		[2]string{"Isolated", c.Boot.Spell(func(boot seen.Cmdline) string { return cmp.Or(boot.Isolated().Short(), "none") })},
		[2]string{"Without a tick", cmp.Or(c.Tickless.Spell(seen.CPUSet.Short), tickless.Short())},
		[2]string{"Governors", output.JoinKnown(", ", slices.Sorted(maps.Keys(governors))...)},
		[2]string{"Interrupts", spellInterrupts(c.Interrupts)},
		[2]string{"Pressure", c.Pressure.Spell(spellPressure)},
		[2]string{"Control groups", ifSet(len(c.Groups), output.Count)},
		[2]string{"Threads", ifSet(len(c.Tasks), output.Count)})
}

func spellInterrupts(table seen.Interrupts) string {
	if table.Rows == nil {
		return ""
	}
	devices, placed := 0, 0
	for _, q := range table.Rows {
		if q.IsOfDevice() {
			devices++
		}
		if q.Target().Known {
			placed++
		}
	}
	return output.JoinKnown(", ", output.Plural(devices, "IRQ")+" of devices", ifSet(placed, func(n int) string { return output.Count(n) + " with their CPUs" }),
		either("counted twice", table.Counted.Spell(func(seen.CPUSet) string { return "counted once" }))(table.Twice), seen.Fact[string]{V: table.Interval.Short() + " apart", Known: table.Interval > 0}.Spell(printed))
}

func spellPressure(p seen.Pressure) string { return p.Share().Short() }

// spellTally marks growth with a plus.
func spellTally(t seen.Tally) string {
	if t.Growth.Known {
		return "+" + output.Count(t.Growth.V)
	}
	return output.Count(t.Total) + " in all"
}

func spellLimit(limit cpu.Amount) string { return cmp.Or(ifSet(limit, cpu.Amount.String), "none") }

func workloadTable(all []*seen.Workload) report.Table {
	rank := func(w *seen.Workload) int {
		if w.Pinned {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b *seen.Workload) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Used().V, a.Used().V)) })
	table := report.Table{Header: []string{"Workload", "Pinned to", "Request", "Limit", "Used", "Throttled", "Waited"}}
	for _, w := range all {
		group := cmp.Or(w.Group, &seen.ControlGroup{})
		table.Rows = append(table.Rows, report.Row(w.Name, either(w.CPUs.V.Short(), "")(w.Pinned), w.Request.Spell(cpu.Amount.String), w.Limit.Spell(spellLimit),
			w.Used().Spell(func(used cpu.Amount) string { return fmt.Sprintf("%.2f", used.CPUs()) }), group.Throttled.Spell(spellTally), group.Pressure.Spell(spellPressure)))
	}
	return table
}

// taskTable lists a whole host's threads only when asked to.
func taskTable(tasks []*seen.Task, verbose bool) report.Table {
	const few = 8
	table := report.Table{Header: []string{"Thread", "May use", "Involuntary switches"}}
	if verbose || len(tasks) <= few {
		for _, t := range tasks {
			table.Rows = append(table.Rows, report.Row(strings.TrimSpace(fmt.Sprint(t.ID, " ", t.Name)), t.Allowed.Spell(seen.CPUSet.Short), t.Preempted.Spell(spellTally)))
		}
	}
	return table
}

func (v view) clusterBlocks() []report.Block {
	profiles := report.Table{Header: []string{"Profile", "Reserved", "Isolated", "Topology policy"}}
	for _, p := range v.Cluster.Profiles {
		profiles.Rows = append(profiles.Rows, report.Row(p.Name, p.Settings["cpu.reserved"].V, p.Settings["cpu.isolated"].V, p.Settings["numa.topologyPolicy"].V))
	}
	pools := report.Table{Header: []string{"Pool", "State", "Machines", "Updated"}}
	for _, p := range v.Cluster.Pools {
		pools.Rows = append(pools.Rows, report.Row(p.Name, either("degraded", either("updated", "not updated")(p.Updated))(p.Degraded), p.Machines.Spell(printed), p.Done.Spell(printed)))
	}
	nodes := report.Table{Header: []string{"Node", "CPUs", "Architecture"}}
	for _, n := range v.Cluster.Nodes {
		nodes.Rows = append(nodes.Rows, report.Row(n.Name, n.Capacity.Spell(cpu.Amount.String), n.Architecture))
	}
	pods := report.Table{Header: []string{"Pod", "QoS", "Own CPUs", "Runtime class", "Node"}}
	for _, p := range v.Cluster.Pods {
		own := 0
		for _, c := range p.Containers {
			own += p.OwnCPUs(c)
		}
		pods.Rows = append(pods.Rows, report.Row(p.Title(), p.QoS(), ifSet(own, output.Count), p.RuntimeClass.V, cmp.Or(p.Node, v.Cluster.Placements[p.Name])))
	}
	var slips []string
	for _, slip := range v.Cluster.Slips {
		slips = append(slips, fmt.Sprintf("%s: the key %.40q was left out: %s", slip.At.Short(), slip.V.Key, slip.V.Fix))
	}
	return slices.Concat(v.table(profiles), v.table(pools), v.table(nodes), v.table(pods), v.list(slips))
}
