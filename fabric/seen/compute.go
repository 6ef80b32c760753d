package seen

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Compute is a host's CPUs and what runs on them. Cluster.Workloads joins the latter up.
type Compute struct {
	CPUs []*CPU `json:"cpus,omitempty"` // those that are shown and online, in order
	// Online is unknown when the files may show only some CPUs.
	Online       Fact[CPUSet]  `json:"online,omitzero"`
	Offline      CPUSet        `json:"offline,omitzero"`
	Architecture Fact[string]  `json:"architecture,omitzero"` // amd64 or arm64
	HugePages    []HugePages   `json:"huge_pages,omitempty"`
	Boot         Fact[Cmdline] `json:"kernel_arguments,omitzero"`
	// Tickless is the kernel's own word on what nohz_full came to.
	Tickless      Fact[CPUSet] `json:"nohz_full,omitzero"`
	NUMABalancing Fact[int]    `json:"numa_balancing,omitzero"`

	Interrupts Interrupts      `json:"interrupts,omitzero"`
	SoftIRQs   Interrupts      `json:"softirqs,omitzero"`
	Pressure   Fact[Pressure]  `json:"pressure,omitzero"`
	Groups     []*ControlGroup `json:"control_groups,omitempty"` // each after its parent
	Tasks      []*Task         `json:"tasks,omitempty"`
	Containers []*Container    `json:"containers,omitempty"`
}

// EnsureCompute returns the host's Compute, which it makes if need be.
func (h *Host) EnsureCompute() *Compute {
	h.Compute = cmp.Or(h.Compute, &Compute{})
	return h.Compute
}

// A CPU is one hardware thread.
type CPU struct {
	ID       int          `json:"id"`
	Node     Fact[int]    `json:"numa_node,omitzero"`
	Core     Fact[CPUSet] `json:"siblings,omitzero"` // with itself
	Cache    Fact[CPUSet] `json:"shares_l3_with,omitzero"`
	Governor Fact[string] `json:"governor,omitzero"`
	// Allowed is the most that the governor may choose, and Fastest the most that the CPU can do.
	Allowed Fact[int] `json:"allowed_khz,omitzero"`
	Fastest Fact[int] `json:"fastest_khz,omitzero"`
}

func (c *Compute) indexOf(id int) (int, bool) {
	return slices.BinarySearchFunc(c.CPUs, id, func(c *CPU, id int) int { return c.ID - id })
}

// CPU returns what is shown of a CPU, which may be nothing.
func (c *Compute) CPU(id int) CPU {
	if i, found := c.indexOf(id); found {
		return *c.CPUs[i]
	}
	return CPU{ID: id}
}

// EnsureCPU returns a CPU, which it adds if need be.
func (c *Compute) EnsureCPU(id int) *CPU {
	i, found := c.indexOf(id)
	if !found {
		c.CPUs = slices.Insert(c.CPUs, i, &CPU{ID: id})
	}
	return c.CPUs[i]
}

// Where returns the CPUs that are shown and pass a test.
func (c *Compute) Where(test func(*CPU) bool) CPUSet {
	var ids []int
	for _, one := range c.CPUs {
		if test(one) {
			ids = append(ids, one.ID)
		}
	}
	return CPUsOf(ids...)
}

// Shown returns the CPUs that any file shows to be online.
func (c *Compute) Shown() CPUSet { return c.Online.V.Or(c.Where(func(*CPU) bool { return true })) }

// OnNode returns the CPUs that are shown to be on a NUMA node.
func (c *Compute) OnNode(node int) CPUSet {
	return c.Where(func(one *CPU) bool { return one.Node.Known && one.Node.V == node })
}

// NodesOf returns the NUMA nodes of some CPUs, and those of the CPUs whose node is unknown.
func (c *Compute) NodesOf(cpus CPUSet) (nodes, unplaced CPUSet) {
	var known, others []int
	for _, id := range cpus.UnsortedList() {
		if node := c.CPU(id).Node; node.Known {
			known = append(known, node.V)
		} else {
			others = append(others, id)
		}
	}
	return CPUsOf(known...), CPUsOf(others...)
}

// ThreadsPerCore returns the most that any core shows, or zero.
func (c *Compute) ThreadsPerCore() (threads int) {
	for _, one := range c.CPUs {
		threads = max(threads, one.Core.V.Size())
	}
	return threads
}

// HugePages are those of one size that a NUMA node has set aside.
type HugePages struct {
	Node  int        `json:"numa_node"`
	Size  unit.Bytes `json:"size_bytes"`
	Count Fact[int]  `json:"count"`
}

// A Tally is a counter's last reading and, if it was read twice, its growth.
type Tally struct {
	Total  int64                  `json:"total"`
	Growth counter.Reading[int64] `json:"growth"`
	// Interval is zero when the files do not say how far apart the reads were.
	Interval unit.Time `json:"interval_us,omitzero"`
}

// PerSecond returns the rate of growth, if it is known.
func (t Tally) PerSecond() (rate float64, known bool) {
	if !t.Growth.Known || t.Interval == 0 {
		return 0, false
	}
	return float64(t.Growth.V) / (float64(t.Interval) / float64(unit.Second)), true
}

// Busy takes a tally of microseconds, and returns how many pass in each.
func (t Tally) Busy() (share float64, known bool) {
	rate, known := t.PerSecond()
	return rate / 1e6, known
}

// Interrupts are the rows of /proc/interrupts or /proc/softirqs, and where each IRQ is sent.
type Interrupts struct {
	Rows []*IRQ `json:"rows"`
	// Counted is the CPUs whose counts are shown.
	Counted Fact[CPUSet] `json:"counted,omitzero"`
	// Twice is true when each row's Growth is known.
	Twice    bool      `json:"read_twice"`
	Interval unit.Time `json:"interval_us,omitzero"`
	// Partial is true when the rows may be only some of the host's.
	Partial bool `json:"partial,omitempty"`
}

// An IRQ is a device's interrupt, or one of the kernel's own such as LOC or NET_RX.
type IRQ struct {
	ID        string          `json:"id"` // empty if a listing gives only its name
	Name      string          `json:"name,omitempty"`
	At        source.Position `json:"source"`
	Allowed   Fact[CPUSet]    `json:"allowed,omitzero"`
	Effective Fact[CPUSet]    `json:"effective,omitzero"`
	// Total and Growth are by CPU, and leave out zeros.
	Total  map[int]int64 `json:"total,omitempty"`
	Growth map[int]int64 `json:"growth,omitempty"`
}

// IsOfDevice tells a numbered IRQ from the kernel's own.
func (q *IRQ) IsOfDevice() bool { return (q.ID == "" || q.ID[0] <= '9') && !q.IsTick() }

// IsTick reports whether it is each CPU's own timer.
func (q *IRQ) IsTick() bool { return q.ID == "LOC" || q.Name == "arch_timer" }

// Target returns where the IRQ is sent or, if that is not shown, where it may be.
func (q *IRQ) Target() Fact[CPUSet] {
	if q.Effective.Known {
		return q.Effective
	}
	return q.Allowed
}

var managed = regexp.MustCompile(`^(megasas|mpt3sas|mpi3mr|smartpqi|lpfc|qla2xxx|nvme\d+q[1-9]|virtio\d+-req)`)

// IsManaged reports whether the kernel is assumed to place the IRQ itself, as it does for these storage queues.
func (q *IRQ) IsManaged() bool { return managed.MatchString(q.Name) }

// Pressure is the time for which some task was ready to run and had no CPU.
type Pressure struct {
	Recent unit.Fraction `json:"avg10"`
	Waited Tally         `json:"waited_us"`
}

// Share returns the part of the time between two reads or, without those, of about the last ten seconds.
func (p Pressure) Share() unit.Fraction {
	if share, known := p.Waited.Busy(); known {
		return unit.Fraction(min(share, 1))
	}
	return p.Recent
}

// A ControlGroup is one cgroup, of version 1 or 2.
type ControlGroup struct {
	Path   string          `json:"path"` // without the mount and the controller; / is the root
	At     source.Position `json:"source"`
	Parent *ControlGroup   `json:"-"` // the nearest that is shown

	CPUs   Fact[CPUSet] `json:"cpus,omitzero"`
	Memory Fact[CPUSet] `json:"memory_nodes,omitzero"`
	// Limit is zero for none.
	Limit  Fact[cpu.Amount] `json:"limit_millicpus,omitzero"`
	Period unit.Time        `json:"period_us,omitzero"`
	Weight Fact[int]        `json:"weight,omitzero"` // version 2
	Shares Fact[int]        `json:"shares,omitzero"` // version 1

	Used          Fact[Tally]    `json:"used_us,omitzero"`
	Periods       Fact[Tally]    `json:"periods,omitzero"`
	Throttled     Fact[Tally]    `json:"throttled_periods,omitzero"`
	ThrottledTime Fact[Tally]    `json:"throttled_us,omitzero"` // summed over CPUs
	Pressure      Fact[Pressure] `json:"pressure,omitzero"`
	// OpensRDMA is true when some process in it has an RDMA device open. Only the rdma controller tells.
	OpensRDMA Fact[bool] `json:"opens_rdma,omitzero"`
}

// ThrottledBy returns the group, itself or one above it, whose quota ran out between two reads, or nil.
func (g *ControlGroup) ThrottledBy() *ControlGroup {
	for g != nil && g.Throttled.V.Growth.V == 0 {
		g = g.Parent
	}
	return g
}

var longID = regexp.MustCompile(`([0-9a-f]{8})[0-9a-f_-]{24,}`)

// Name returns the last part of the path, with IDs cut short.
func (g *ControlGroup) Name() string {
	if g.Path == "/" {
		return "the root group"
	}
	return longID.ReplaceAllString(path.Base(g.Path), "$1")
}

// A Task is one thread.
type Task struct {
	ID      int             `json:"id"`
	Process int             `json:"process"`
	Name    string          `json:"name,omitempty"`
	At      source.Position `json:"source"`
	Threads int             `json:"threads,omitzero"` // of its process
	Kernel  bool            `json:"kernel,omitempty"`
	Group   string          `json:"control_group,omitempty"`
	Allowed Fact[CPUSet]    `json:"allowed,omitzero"`
	// Preempted counts its involuntary switches.
	Preempted Fact[Tally] `json:"involuntary_switches,omitzero"`
}

// A Container is what its runtime says of a running one.
type Container struct {
	ID        string           `json:"id"` // or the start of it
	At        source.Position  `json:"source"`
	Name      string           `json:"name,omitempty"`
	Pod       string           `json:"pod,omitempty"`
	Namespace string           `json:"namespace,omitempty"`
	Process   int              `json:"process,omitzero"`
	CPUs      Fact[CPUSet]     `json:"cpus,omitzero"` // empty when it is not confined
	Memory    Fact[CPUSet]     `json:"memory_nodes,omitzero"`
	Shares    Fact[int]        `json:"shares,omitzero"`
	Limit     Fact[cpu.Amount] `json:"limit_millicpus,omitzero"`
	// Parent is its pod's control group, whose name tells the QoS class.
	Parent  string         `json:"parent_group,omitempty"`
	Devices []Fact[string] `json:"pci_devices,omitempty"`
}
