package seen

import (
	"cmp"
	"slices"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// UsesRDMA reports whether its control group has an RDMA device open, or it was given a NIC.
func (w *Workload) UsesRDMA() bool {
	return w.Group != nil && w.Group.OpensRDMA.V || len(w.Devices) > 0 || w.Pod != nil && w.Pod.UsesNIC()
}

// IsIdle reports whether it was seen to use under a hundredth of a CPU, and not for want of one.
func (w *Workload) IsIdle() bool {
	return w.Used().Known && w.Used().V < cpu.One/100 && w.Stall().Share == 0
}

// Applications returns the workloads that use RDMA and are not idle, the busiest first.
func Applications(all []*Workload) []*Workload {
	users := slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool { return !w.UsesRDMA() || w.IsIdle() })
	slices.SortStableFunc(users, func(a, b *Workload) int { return cmp.Compare(b.Used().V, a.Used().V) })
	return users
}

// HeldUp is the share of the time spent waiting for a CPU from which a workload counts as held up.
const HeldUp = 0.1

// A Stall is how a workload is kept from running.
type Stall struct {
	Share unit.Fraction // of the time
	At    source.Position
	// Known is true when the counters would have shown a quota that ran out, and a wait for a CPU.
	Known bool
	// Quota is the group whose limit stops it, or nil if it waits for others. Each stop then lasts
	// about Each, after Threads CPUs have spent the quota together.
	Quota   *ControlGroup
	Each    unit.Time
	Threads float64
}

// Stall goes by throttling if that accounts for most of its wait, and otherwise by its pressure.
func (w *Workload) Stall() Stall {
	g := cmp.Or(w.Group, &ControlGroup{})
	waits := Stall{Share: g.Pressure.V.Share(), At: g.Pressure.At, Known: g.Pressure.V.Waited.Growth.Known}
	if g = g.ThrottledBy(); g == nil {
		return waits
	}
	stops, period := float64(g.Throttled.V.Growth.V), float64(cmp.Or(g.Period, cpu.UsualPeriod))
	quota := period * g.Limit.V.CPUs()
	// The kernel sums the time throttled over CPUs, so that and the quota make a period for each thread.
	each := float64(g.ThrottledTime.V.Growth.V) * float64(unit.Microsecond) / stops
	s := Stall{At: g.Throttled.At, Known: waits.Known, Quota: g, Threads: max((quota+each)/period, 1)}
	s.Each = unit.Time(min(each/s.Threads, period))
	span := cmp.Or(float64(g.Throttled.V.Interval), period*max(float64(g.Periods.V.Growth.V), stops))
	if s.Share = unit.Fraction(min(stops*float64(s.Each)/span, 1)); 2*s.Share < waits.Share {
		return waits
	}
	return s
}

// IsFar reports whether the buffers of a workload, or else of a benchmark, are on another NUMA node than
// a card. Memory that is not bound comes from the node of the CPU that first uses it. The workload may be nil.
func (h *Host) IsFar(card *PCIDevice, w *Workload) Fact[bool] {
	if card == nil || !card.NUMANode.Known {
		return Fact[bool]{}
	}
	near := card.NUMANode.V
	if w != nil {
		nodes, unplaced := cmp.Or(h.Compute, &Compute{}).NodesOf(w.CPUs.V)
		for _, on := range []Fact[CPUSet]{w.Memory, {nodes, w.CPUs.At, unplaced.IsEmpty()}} {
			if on.Known && !on.V.IsEmpty() && (!on.V.Contains(near) || on.V.Size() == 1) {
				return Shown(!on.V.Contains(near), on.At)
			}
		}
	}
	for _, b := range h.Benchmarks {
		named := slices.IndexFunc(h.AllNICs(), func(n *NIC) bool { return b.Device.Known && n.RDMADevice.V == b.Device.V && h.CardOf(n) == card })
		if b.NUMANode.Known && !b.GPUMemory && (named >= 0 || len(h.Cards()) == 1) {
			return Shown(b.NUMANode.V != near, b.NUMANode.At)
		}
	}
	return Fact[bool]{}
}
