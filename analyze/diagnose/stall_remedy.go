package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim"
)

// editCPUs changes the processors of some NICs' hosts. One that has none starts from an isolated core.
func editCPUs(nics []port, change func(*cpu.Host)) edit {
	return func(e *sim.Experiment) {
		all := map[topology.NodeID]*cpu.Host{}
		maps.Copy(all, e.Fabric.CPUs)
		for _, nic := range nics {
			host := *cmp.Or(e.Fabric.CPUAt(nic), new(profile.CPU(true)))
			change(&host)
			all[e.Fabric.End(nic).Node] = &host
		}
		e.Fabric.CPUs = all
	}
}

const stallIsGone = "nr_throttled and the pressure of its control group, and out_of_buffer in `rdma statistic show`, should stand still"

// unstall lifts the limit where that is all, and otherwise isolates the application. The group may be nil.
func (f *facts) unstall(nics []port, byQuota bool, group *seen.ControlGroup) *Remedy {
	r := &Remedy{Purpose: "Give the application CPUs of its own", Change: f.ownCPUs(nics), replacesPlant: true}
	if byQuota {
		r.Purpose, r.Change = "Lift the application's CPU limit", f.noLimit(nics, group)
	}
	r.edit = editCPUs(nics, func(host *cpu.Host) {
		if host.Limit.V = 0; !byQuota {
			host.Isolated.V, host.Tick.Every.V, host.IRQ.Every.V, host.Cores.V = true, 0, 0, max(host.Cores.V, host.Threads.V)
		}
	})
	return r
}

func (f *facts) ownCPUs(nics []port) *finding.Change {
	return &finding.Change{
		Purpose: "Give the application CPUs of its own. For a pod under the static CPU manager, ask for a whole CPU for each polling thread; " +
			"the annotations need a performance profile's runtime class",
		Lines: []string{
			"resources: {requests: {cpu: THREADS, memory: MEMORY}, limits: {cpu: THREADS, memory: MEMORY}}",
			"annotations: {cpu-quota.crio.io: disable, irq-load-balancing.crio.io: disable}",
		},
		Ports: f.list(nics), Interrupts: newJob, Verify: stallIsGone, Rollback: []string{},
	}
}

var plainPath = regexp.MustCompile(`^[\w/.@:-]+$`)

func (f *facts) noLimit(nics []port, g *seen.ControlGroup) *finding.Change {
	change := &finding.Change{
		Purpose: "Lift the application's CPU limit. This line tries it at once; to keep it, raise or remove the pod's resources.limits.cpu or the unit's CPUQuota",
		Ports:   f.list(nics), Interrupts: "no, but its neighbours then get less", Verify: stallIsGone, Rollback: []string{},
	}
	if g == nil || !plainPath.MatchString(g.Path) || !g.Limit.Known {
		change.Lines = []string{"echo max > /sys/fs/cgroup/GROUP/cpu.max"}
		return change
	}
	file, none := "/sys/fs/cgroup"+g.Path+"/cpu.max", "max"
	if g.Shares.Known && !g.Weight.Known { // version 1
		file, none = "/sys/fs/cgroup/cpu"+g.Path+"/cpu.cfs_quota_us", "-1"
	}
	change.Lines = []string{"echo " + none + " > " + file}
	change.Rollback = []string{fmt.Sprintf("echo %d > %s", int64(cpu.Quota(g.Limit.V, g.Period)/unit.Microsecond), file)}
	return change
}

// plantStall gives a cause its fix, its arithmetic, and a twin whose host stalls as long and as often as
// the real one. No counter shows the application's queues, so the twin gets perftest's, or
// smaller ones that the stall outlasts.
func (d *Diagnosis) plantStall(c *Cause, h hold, receives bool) {
	nic := c.at[0]
	in, depth, verb := nic, traffic.UsualSendDepth, traffic.Write
	if receives {
		in, depth, verb = nic.Peer(), traffic.UsualReceiveDepth, traffic.Send
	}
	c.nics, c.remedy = []string{d.name(nic)}, d.unstall(c.at, h.Quota != nil, h.Quota)
	var demands []twin.Demand
	hops := 0
	for _, demand := range d.crossing[in] {
		demands, hops = append(demands, *demand), max(hops, len(demand.Path))
	}
	queue := d.outlasted(nic, reserve{receives, depth, usualMessage}, h.Each/unit.Time(max(len(demands), 1)))
	if c.Evidence = append(c.Evidence, d.coverOf(nic, queue, h.Each)...); h.Quota == nil {
		c.Evidence[len(c.Evidence)-1].Text += " Its length is assumed, from the scheduler's slice."
	}
	if h.Share < slight || demands == nil {
		c.remedy.edit = nil
		return
	}
	// Each packet has an ACK. A period that the budget cannot hold is shortened, and keeps its share.
	share, fits := min(float64(h.Share), 1-slight), d.rate(nic).Transmit(unit.Bytes(d.budget()/int64(hops))*d.Fabric.NICs[nic].MTU.V)
	period := min(unit.Time(float64(h.Each)/share), fits)
	stall := unit.Time(share * float64(period))
	c.plant = editCPUs(c.at, func(host *cpu.Host) {
		const threads = 64 // so that a short turn is still above the kernel's least quota
		*host = profile.CPU(true)
		host.Threads.V, host.Period.V, host.Limit.V = threads, period, cpu.Amount((1-share)*threads*float64(cpu.One))
	})
	if d.KnowsTraffic {
		return
	}
	queue = d.outlasted(nic, queue, stall/unit.Time(len(demands)))
	name := fmt.Sprintf("endless %ss with %s (assumed), and a stall of %s in every %s", strings.ToUpper(string(verb)), queue, stall.Short(), period.Short())
	c.traffic = []workload{{name, func(e *sim.Experiment) {
		e.Duration, e.Warmup = period*max(min(10*unit.Millisecond, fits)/period, 1), 0
		e.Flows = editFlows(d.FlowsOf(demands, 1, 1), func(flow *traffic.Flow) {
			flow.Size, flow.Verb, flow.Message, flow.Depth = traffic.Endless, verb, queue.message, queue.depth
			if receives {
				flow.Depth, flow.ReceiveDepth = traffic.UsualSendDepth, queue.depth
			}
		})
	}}}
}

// outlasted shrinks a queue until it lasts under half of a stall: first its messages, then its depth.
func (f *facts) outlasted(nic port, queue reserve, stall unit.Time) reserve {
	const smallest, shallowest = 4 * unit.KiB, 16
	for 2*f.rate(nic).Transmit(queue.bytes()) > stall && queue.depth > shallowest {
		if queue.message > smallest {
			queue.message /= 4
		} else {
			queue.depth /= 2
		}
	}
	return queue
}
