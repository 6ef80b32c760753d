package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/sim/result"
)

// A reserve is the work that an application has posted ahead, on which its NIC runs through a stall.
type reserve struct {
	receives bool
	depth    int // zero where each message waits for the application, as in a ping-pong
	message  unit.Bytes
}

func (r reserve) bytes() unit.Bytes { return unit.Bytes(r.depth) * r.message }

func (r reserve) String() string {
	size := r.message.Short()
	if r.message%unit.KiB == 0 {
		size = fmt.Sprint(int64(r.message/unit.KiB), " KiB")
	}
	return fmt.Sprintf("%d posted %s of %s", r.depth, cmp.Or(when(r.receives, "receives"), "messages"), size)
}

// reserves returns the smallest of each NIC that needs its host's CPU while its traffic runs.
func (f *facts) reserves() map[port]reserve {
	least := map[port]reserve{}
	offer := func(nic port, r reserve) {
		if old, has := least[nic]; f.Fabric.CPUAt(nic) != nil && (!has || r.bytes() < old.bytes()) {
			least[nic] = r
		}
	}
	for _, flow := range f.Flows {
		poster, message := flow.From, cmp.Or(flow.Message, flow.Size)
		if flow.Verb == traffic.Read {
			poster = flow.To
		}
		switch {
		case flow.Role != 0 || flow.Waits != traffic.NoGate || flow.Message == 0 && flow.Size != traffic.Endless:
			offer(poster, reserve{})
		case flow.Message > 0:
			offer(poster, reserve{depth: cmp.Or(flow.Depth, traffic.UsualSendDepth), message: message})
		}
		if flow.Verb == traffic.Send && flow.Role == 0 && (flow.Message > 0 || flow.Bursts > 0) {
			offer(flow.To, reserve{true, cmp.Or(flow.ReceiveDepth, traffic.UsualReceiveDepth), message})
		}
	}
	return least
}

// A lapse is what the stalls of one simulated host come to.
type lapse struct {
	nic port
	reserve
	result.Host
	longest unit.Time
	lost    float64 // the share of the run in which its reserve was spent
}

func (f *facts) lapses() (all []lapse) {
	reserves, end := f.reserves(), f.Run.Totals.End
	hosts := map[string]result.Host{}
	for _, h := range f.Run.Hosts {
		hosts[h.Name] = h
	}
	for _, nic := range slices.Sorted(maps.Keys(reserves)) {
		l := lapse{nic: nic, reserve: reserves[nic], Host: hosts[f.Fabric.NodeAt(nic).Name]}
		lasts := f.rate(nic).Transmit(l.bytes())
		for stall := range f.Fabric.CPUAt(nic).Stalls(f.Seed, l.Name, end) {
			l.longest, l.lost = max(l.longest, stall), l.lost+float64(max(stall-lasts, 0))/float64(end)
		}
		all = append(all, l)
	}
	slices.SortStableFunc(all, func(a, b lapse) int { return cmp.Compare(b.lost, a.lost) })
	return all
}

// modelledStalls suspects each host whose stalls outlast its queues. The experiment then decides.
func (d *Diagnosis) modelledStalls() {
	if len(d.Fabric.CPUs) == 0 {
		return
	}
	lapses := d.lapses()
	refuses := func(l lapse) bool {
		return d.data[l.nic.Peer()].V > 0 && d.costly(l.nic, float64(l.OutOfBuffer), d.Fabric.NICs[l.nic].Transport.RNRTimer.V)
	}
	var shallow *Cause
	if i := slices.IndexFunc(lapses, refuses); i >= 0 {
		shallow = &Cause{ID: Unexplained, footing: leading, Clause: shallowClause, Test: "Raise receive_depth, or lower cpu.per_message.",
			Summary: fmt.Sprintf("%s draws %s, and no stall accounts for them: it posts too few receives, or handles them too slowly.", lapses[i].Name, plural(float64(lapses[i].OutOfBuffer), "RNR NAK"))}
	}
	suspects := keep(lapses, func(l lapse) bool { return l.lost >= slight || l.lost > 0 && refuses(l) })
	if len(suspects) == 0 {
		if shallow != nil {
			d.add(shallow)
		}
		return
	}
	l := suspects[max(slices.IndexFunc(suspects, refuses), 0)]
	c := &Cause{ID: HostStall, footing: testable, otherwise: shallow, Test: "Set cpu.isolated and remove cpu.limit on that host, and compare."}
	for _, suspect := range suspects {
		c.at, c.nics = append(c.at, suspect.nic), append(c.nics, d.name(suspect.nic))
	}
	model := d.Fabric.CPUAt(l.nic)
	effect := "sends with gaps"
	if refuses(l) {
		effect, c.Evidence = "runs out of receives", reasoned("%s sends %s, and its sender waits %s after each.", l.Name, plural(float64(l.OutOfBuffer), "RNR NAK"), d.Fabric.NICs[l.nic].Transport.RNRTimer.V.Short())
	} else if l.depth == 0 {
		effect = "answers late"
	}
	c.Clause = fmt.Sprintf("%s %s, as %s", l.Name, effect, culprit(l, model))
	c.Summary = fmt.Sprintf("%s %s: %s, for up to %s at a time.%s No switch setting can cure that.", l.Name, effect, culprit(l, model), l.longest.Short(),
		when(len(suspects) > 1, " In all, stalls outlast the queues of "+d.list(c.at)+"."))
	if l.Share.Known {
		c.Evidence = append(c.Evidence, reasoned("Its application gets %s of the CPU time that it wants. That is a prediction: we know of no measurement of RDMA under such stalls.", percent(l.Share.V))...)
	}
	if l.depth > 0 {
		c.Evidence = append(c.Evidence, d.coverOf(l.nic, l.reserve, l.longest)...)
	}
	c.remedy = d.unstall(c.at, every(suspects, func(l lapse) bool { return isOnlyThrottled(l, d.Fabric.CPUAt(l.nic)) }), nil)
	d.add(c)
}

func contends(model *cpu.Host) bool {
	claims := model.Peaks()
	for i := range claims {
		claims[i].Limit = 0 // a limit bounds only the mean
	}
	return !model.Isolated.V && cpu.Overcommit(model.Capacity(), claims) > 1
}

func isOnlyThrottled(l lapse, model *cpu.Host) bool { return l.Throttles.V > 0 && !contends(model) }

func culprit(l lapse, model *cpu.Host) string {
	switch {
	case l.Throttles.V > 0:
		return "a CPU limit stops its application"
	case contends(model) && len(model.Neighbours) > 0:
		return "neighbours take its CPUs"
	case contends(model):
		return "it has more threads than CPUs"
	}
	return "interrupts take its CPU"
}

// A Tail is the worst 99th percentile of the ping-pongs that a remedy concerns.
type Tail struct {
	Before counter.Reading[unit.Time] `json:"before_us"`
	After  counter.Reading[unit.Time] `json:"after_us"`
}

// service returns the goodput and the worst p99 of the traffic of some NICs, or with none given of all.
func service(run *result.Run, nics []string) (goodput float64, tail counter.Reading[unit.Time]) {
	concerns := func(from, to string) bool {
		return nics == nil || slices.Contains(nics, from) || slices.Contains(nics, to)
	}
	for _, flow := range run.Flows {
		if !flow.PingPong && concerns(flow.From, flow.To) {
			goodput += float64(flow.Goodput.V)
		}
	}
	for _, l := range run.Latencies {
		if concerns(l.From, l.To) && l.P99.Known {
			tail = counter.Of(max(tail.V, l.P99.V))
		}
	}
	return goodput, tail
}

func (c *Cause) tailOf(before, after *result.Run) *Tail {
	_, was := service(before, c.nics)
	if _, is := service(after, c.nics); was.Known || is.Known {
		return &Tail{was, is}
	}
	return nil
}

// isRelieved reports whether the stalled hosts' traffic gained a twentieth, or its tail was halved.
func (c *Cause) isRelieved(before, after *result.Run) bool {
	const worthwhile = 1.05
	was, wasTail := service(before, c.nics)
	is, isTail := service(after, c.nics)
	return is > worthwhile*was || isTail.Known && (!wasTail.Known || 2*isTail.V <= wasTail.V)
}

// reconsiderStall drops a run's stall if taking it away gains nothing. RNR NAKs that remain have another reason.
func (d *Diagnosis) reconsiderStall() {
	i := slices.IndexFunc(d.Causes, func(c *Cause) bool { return c.ID == HostStall && c.footing == testable && c.Trial != nil })
	if i < 0 {
		return
	}
	c := d.Causes[i]
	if !c.Trial.Cures {
		d.Causes = slices.Delete(d.Causes, i, i+1)
	}
	if c.otherwise != nil && float64(c.Trial.After.RNRNAKs) > cured*float64(c.Trial.Before.RNRNAKs) {
		d.add(c.otherwise)
	}
	d.health()
}
