package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

func latencySection(run *result.Run) []report.Section {
	return ranking[result.Latency]{
		heading: "Ping-pongs, in half round trips", order: "slowest", items: run.Latencies,
		header: []string{"Ends", "Size", "Done", "Min", "p50", "Mean", "p99", "p99.9", "Max"},
		before: func(a, b result.Latency) int { return cmp.Compare(orLongest(b.P99), orLongest(a.P99)) },
		row: func(l result.Latency) []string {
			row := []string{l.From + " <> " + l.To, l.Bytes.Short(), output.Count(l.Iterations)}
			for _, t := range []counter.Reading[unit.Time]{l.Min, l.P50, l.Mean, l.P99, l.P999, l.Max} {
				row = append(row, known(t, unit.Time.Short))
			}
			return row
		},
	}.section(screenRows)
}

func hostSections(run *result.Run) []report.Section {
	return slices.Concat(memorySection(run), processorSection(run), notReadySection(run), basisSection(run))
}

func memorySection(run *result.Run) []report.Section {
	type nic struct {
		host string
		result.MemoryPath
	}
	var nics []nic
	for i := range run.Hosts {
		for _, path := range run.Hosts[i].PCIe {
			nics = append(nics, nic{run.Hosts[i].Name, path})
		}
	}
	kept := func(n nic) float64 {
		return device.Slower(n.ReceiveLimit.V, n.WireLimit).Gigabits() / n.WireLimit.Gigabits()
	}
	return ranking[nic]{
		heading: "NIC to memory, in payload", order: "tightest", items: nics,
		header: []string{"NIC", "PCIe link", "Wire limit", "Can receive", "Can send", "Tighter"},
		before: func(a, b nic) int { return cmp.Compare(kept(a), kept(b)) },
		row: func(n nic) []string {
			bound := "the wire"
			if kept(n) < 1 {
				bound = "the host"
			}
			return []string{
				n.host + "/" + n.NIC, cmp.Or(n.Link.V, output.Absent), n.WireLimit.Short(),
				known(n.ReceiveLimit, unit.Rate.Short), known(n.SendLimit, unit.Rate.Short), bound,
			}
		},
	}.section(screenRows)
}

func processorSection(run *result.Run) []report.Section {
	type pod struct {
		host *result.Host
		name string
		result.Processors
	}
	var pods []pod
	for i := range run.Hosts {
		host := &run.Hosts[i]
		if host.CPUs.Known {
			pods = append(pods, pod{host, "(RDMA)", host.Processors})
		}
		for _, n := range host.Neighbours {
			if n.Pods != 1 {
				n.Name += " x" + strconv.FormatInt(n.Pods, 10)
			}
			pods = append(pods, pod{host, n.Name, n.Processors})
		}
	}
	return ranking[pod]{
		heading: "CPU time", order: "pods of the most starved hosts", items: pods,
		header: []string{"Host", "Overcommit", "Pod", "CPUs used", "Of its demand", "Throttled"},
		before: func(a, b pod) int { return cmp.Compare(a.host.Share.V, b.host.Share.V) },
		row: func(p pod) []string {
			share := known(p.Share, func(share float64) string { return unit.Fraction(share).Short() })
			return []string{p.host.Name, known(p.host.Overcommit, ratio), p.name, known(p.CPUs, ratio), share, known(p.Throttled, unit.Time.Short)}
		},
	}.section(2 * screenRows)
}

func notReadySection(run *result.Run) []report.Section {
	naks := func(h result.Host) int64 { return h.OutOfBuffer + h.RNRNAKRetryErr }
	return ranking[result.Host]{
		heading: "RNR NAKs, for want of a posted receive", order: "busiest hosts",
		header: []string{"Host", "Sent (out_of_buffer)", "Received (rnr_nak_retry_err)", "Queue pairs lost"},
		items:  slices.DeleteFunc(slices.Clone(run.Hosts), func(h result.Host) bool { return naks(h) == 0 }),
		before: func(a, b result.Host) int { return cmp.Compare(naks(b), naks(a)) },
		row: func(h result.Host) []string {
			return []string{h.Name, output.Count(h.OutOfBuffer), output.Count(h.RNRNAKRetryErr), output.Count(h.RNRRetriesExceeded)}
		},
	}.section(screenRows)
}

func basisSection(run *result.Run) []report.Section {
	var all result.Host
	for i := range run.Hosts {
		for _, b := range run.Hosts[i].Basis {
			all.RestsOn(b)
		}
	}
	var table report.Table
	for _, b := range all.Basis {
		table.Rows = append(table.Rows, report.Row(b.Effect, fmt.Sprintf("%s: %s", b.Provenance, b.Source)))
	}
	return tableSection("What the host models rest on", table)
}
