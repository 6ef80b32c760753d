package isolation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/kube"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func (s *site) throttled() []finding.Finding {
	const rule, why = "throttled", "A group that has spent its quota stops until the next period, even while CPUs are idle."
	counted := slices.DeleteFunc(slices.Clone(s.Groups), func(g *seen.ControlGroup) bool { return !g.Throttled.Known })
	slices.SortStableFunc(counted, func(a, b *seen.ControlGroup) int {
		return cmp.Or(cmp.Compare(b.Throttled.V.Growth.V, a.Throttled.V.Growth.V), cmp.Compare(b.Throttled.V.Total, a.Throttled.V.Total))
	})
	names, isGrave := map[*seen.ControlGroup]string{}, map[*seen.ControlGroup]bool{}
	for _, w := range s.all {
		if names[w.Group] = w.Name; w.Group != nil && w.MindsDelay() {
			isGrave[w.Group.ThrottledBy()] = true
		}
	}
	d, unsure := found(rule, finding.Warn, "").because(why), found(rule, finding.Unknown, "Quotas have run out at some time, but only growth shows whether they still do.").because(why)
	stopped := 0
	for _, g := range counted {
		name, count := cmp.Or(names[g], g.Name()), g.Throttled.V
		if count.Growth.V > 0 {
			if stopped++; isGrave[g] {
				d.Verdict = finding.Fail
			}
			d.cite(g.Throttled.At, "%s was stopped in %d of %d periods %s", name, count.Growth.V, g.Periods.V.Growth.V, over(count.Interval))
			if g.Limit.V > 0 {
				d.cite(g.Limit.At, "its limit is %s CPUs", g.Limit.V)
			}
		} else if !count.Growth.Known && count.Total > 0 {
			unsure.cite(g.Throttled.At, "%s was stopped in %d of %d periods since it started", name, count.Total, g.Periods.V.Total)
		}
	}
	switch {
	case stopped > 0:
		d.Summary = "A CPU limit is throttling " + output.Plural(stopped, "control group") + "."
		return d.next("Raise or drop the limit of work that minds delay. For a batch job, it may be meant.")
	case len(unsure.Evidence) > 0:
		return unsure.next(addTwice, groupCounter)
	case len(counted) > 0:
		return found(rule, finding.Pass, "No CPU limit is throttling anything.").because("Own and parent quotas were looked at.").
			cite(counted[0].Throttled.At, "%s with this counter", output.Plural(len(counted), "control group")).keep()
	case s.isSurveyed() && len(s.Groups) == 0:
		return found(rule, finding.Unknown, "No file shows whether CPU limits throttle anything.").because(why).next(addTwice, groupCounter)
	}
	return nil
}

// exceeds reports whether a workload used at least half a CPU, and more than it asked for.
func exceeds(w *seen.Workload) bool { return w.Used().V >= cpu.One/2 && w.Used().V > w.Request.V }

func citeUse(d *draft, w *seen.Workload) {
	asked := ""
	if w.Request.Known {
		asked = fmt.Sprintf(", and requests %s", w.Request.V)
	}
	d.cite(w.Used().At, "%s used %.1f CPUs%s", w.Name, w.Used().V.CPUs(), asked)
}

func (s *site) noisyNeighbour() []finding.Finding {
	const rule, why = "noisy-neighbour", "Its own use may look as usual, as the harm is time spent ready to run."
	measured := slices.DeleteFunc(slices.Clone(s.all), func(w *seen.Workload) bool { return w.Group == nil || !w.Group.Pressure.Known })
	// A throttled group waits too, but for its own quota.
	victims := slices.DeleteFunc(slices.Clone(measured), func(w *seen.Workload) bool {
		return w.Group.Pressure.V.Share() < seen.HeldUp || w.Group.ThrottledBy() != nil
	})
	slices.SortStableFunc(victims, func(a, b *seen.Workload) int {
		return cmp.Compare(b.Group.Pressure.V.Share(), a.Group.Pressure.V.Share())
	})
	excess := func(w *seen.Workload) cpu.Amount { return w.Used().V - w.Request.V }
	d := found(rule, finding.Warn, "").because(why)
	var harmed, noisy []string
	for _, w := range victims {
		others := slices.DeleteFunc(w.Neighbours(s.all), func(other *seen.Workload) bool { return !exceeds(other) || excess(other) <= excess(w) })
		if len(others) == 0 {
			continue
		}
		loudest := slices.MaxFunc(others, func(a, b *seen.Workload) int { return cmp.Compare(excess(a), excess(b)) })
		if harmed = append(harmed, w.Name); !slices.Contains(noisy, loudest.Name) {
			noisy = append(noisy, loudest.Name)
		}
		if w.MindsDelay() {
			d.Verdict = finding.Fail
		}
		citeUse(d.cite(w.Group.Pressure.At, "%s waited for a CPU %s of the time, and no quota was seen to stop it", w.Name, w.Group.Pressure.V.Share().Short()), loudest)
	}
	if harmed != nil {
		d.Summary = fmt.Sprintf("A noisy neighbour, %s, is holding up %s.", some(noisy), some(harmed))
		return d.next("Set requests to real use, give the neighbour a limit, or pin the work that minds delay.")
	}
	return s.waiting(measured, victims)
}

// waiting judges pressure that no neighbour explains.
func (s *site) waiting(measured, victims []*seen.Workload) []finding.Finding {
	const rule, why = "noisy-neighbour", "Pressure is the time for which a thread was ready and had no CPU."
	d := found(rule, finding.Warn, "Threads are waiting for CPUs, and no file shows a neighbour to blame.").because(why)
	for _, w := range victims {
		d.cite(w.Group.Pressure.At, "%s waited %s of the time", w.Name, w.Group.Pressure.V.Share().Short())
	}
	// The host's own figure counts throttled threads too, so the groups' come first.
	if len(measured) == 0 && s.Pressure.V.Share() >= seen.HeldUp {
		d.cite(s.Pressure.At, "some thread waited %s of the time", s.Pressure.V.Share().Short())
	}
	switch {
	case len(d.Evidence) > 0 && slices.ContainsFunc(s.all, func(w *seen.Workload) bool { return w.Used().Known }):
		return d.next("Give that work more CPUs, or fewer threads.")
	case len(d.Evidence) > 0:
		return d.next(addTwice, groupCounter)
	case len(measured) > 0:
		return found(rule, finding.Pass, "No workload is kept waiting by its neighbours.").because(why).cite(measured[0].Group.Pressure.At, "the pressure of %s", output.Plural(len(measured), "workload")).keep()
	case s.Pressure.Known:
		return found(rule, finding.Pass, "Threads seldom wait for a CPU.").because(why).cite(s.Pressure.At, "some thread waited %s of the time", s.Pressure.V.Share().Short()).keep()
	case s.Boot.V.Has("psi=0"):
		return found(rule, finding.Unknown, "The kernel does not measure CPU pressure, which would show a noisy neighbour.").because(why).cite(s.Boot.At, "psi=0").
			next("Boot with psi=1, or watch the threads' involuntary switches.")
	case s.isSurveyed():
		return found(rule, finding.Unknown, "No file shows CPU pressure, which would show a noisy neighbour.").because(why).next(addTwice, groupCounter)
	}
	return nil
}

// sharers returns the containers that share CPUs, and how many those are.
func (s *site) sharers() (sharers []*seen.Workload, capacity seen.Fact[cpu.Amount]) {
	capacity = s.capacity()
	for _, w := range s.all {
		if w.Pinned && w.IsContainer() {
			capacity.V -= cpu.Amount(w.CPUs.V.Size()) * cpu.One
		} else if w.Peak.Known || w.IsContainer() {
			sharers = append(sharers, w)
		}
	}
	return sharers, capacity
}

const statePeaks = "Where a pod has no limit, annotate it with " + kube.PeakKey + "."

func (s *site) overcommit() []finding.Finding {
	const rule, why = "overcommit", "That does no harm until the peaks coincide. Then threads queue, and each group gets a share by its request."
	sharers, capacity := s.sharers()
	if len(sharers) < 2 {
		return nil
	} else if !capacity.Known || capacity.V <= 0 {
		return found(rule, finding.Unknown, "No file shows how many CPUs the host's pods share.").because("Demand is judged against that.").next(addTopology)
	}
	// A workload that states no peak counts with its request, so the ratio is the least that it can be.
	claims, unbounded, requested := make([]cpu.Claim, len(sharers)), 0, cpu.Amount(0)
	for i, w := range sharers {
		claims[i] = cpu.Claim{Weight: cpu.Shares.Weight(w.Request.V), Demand: min(max(w.Peak.V, w.Request.V), capacity.V)}
		if requested += w.Request.V; !w.Peak.Known {
			unbounded++
		}
	}
	ratio, given := cpu.Overcommit(capacity.V, claims), cpu.Divide(capacity.V, claims)
	d := found(rule, finding.Warn, "Peak demand of %.4g CPUs on %.4g is %gx overcommit.", ratio*capacity.V.CPUs(), capacity.V.CPUs(), unit.Significant(ratio, 3)).
		cite(capacity.At, "%d workloads share %s CPUs, and request %s", len(sharers), capacity.V, requested)
	for i, w := range sharers {
		if w.Peak.Known {
			d.cite(w.Peak.At, "%s can use %s CPUs, and gets %.3g if all peak", w.Name, claims[i].Demand, given[i])
		}
	}
	if unbounded > 0 {
		d.because("%d with no limit count with only their requests, and can take more.", unbounded)
	}
	if trigger, demand := worstTogether(sharers, claims); demand > capacity.V {
		d.Verdict = finding.Fail
		return d.because("The pods that peak with %.40q, and the others' requests, come to %s CPUs, so they contend at each such peak.", trigger, demand).
			next("Spread those pods over nodes, or raise their requests to their peaks.")
	}
	switch {
	case ratio > 1:
		return d.because(why).next("Mark pods that peak together with one %s. Size the requests of those that mind delay for their peaks.", kube.PeaksWithKey)
	case unbounded > 0:
		d.Verdict, d.Summary = finding.Unknown, fmt.Sprintf("%d of %d workloads have no CPU limit, so their peak demand is unknown.", unbounded, len(sharers))
		return d.next(statePeaks)
	}
	d.Verdict, d.Summary = finding.Pass, fmt.Sprintf("Peak demand of %.4g CPUs fits in %.4g.", ratio*capacity.V.CPUs(), capacity.V.CPUs())
	return d.because("They cannot contend, even if all peak at once.").keep()
}

// worstTogether returns the most that is asked for when one set of pods peaks and the others use their requests.
func worstTogether(sharers []*seen.Workload, claims []cpu.Claim) (trigger string, demand cpu.Amount) {
	above, requested := map[string]cpu.Amount{}, cpu.Amount(0)
	for i, w := range sharers {
		if requested += w.Request.V; w.Pod != nil && w.Pod.PeaksWith != "" {
			above[w.Pod.PeaksWith] += claims[i].Demand - w.Request.V
		}
	}
	for _, name := range slices.Sorted(maps.Keys(above)) {
		if requested+above[name] > demand {
			trigger, demand = name, requested+above[name]
		}
	}
	return trigger, demand
}

func unplacedPods(cluster *seen.Cluster, sites []*site) []finding.Finding {
	if len(cluster.Pods) < 2 || slices.ContainsFunc(sites, func(s *site) bool {
		return slices.ContainsFunc(s.all, func(w *seen.Workload) bool { return w.Pod != nil })
	}) {
		return nil
	}
	return found("overcommit", finding.Unknown, "No file shows the pods' host, so their demand was not set against its CPUs.").because("Pods that name no node are taken to share the only host.").
		cite(cluster.Pods[0].At, "%s", output.Plural(len(cluster.Pods), "pod")).next("Add `lscpu --extended` from one host, or `oc get pods,nodes -o yaml`.")
}

func (s *site) requests() []finding.Finding {
	const rule, far = "request-mismatch", 4
	d, judged := found(rule, finding.Warn, "").because("A request places a pod and sets its weight, so too small a one loses under contention, and too large a one wastes the node."), 0
	var off []string
	for _, w := range s.all {
		used := w.Used()
		if w.Pinned || !w.Request.Known || !used.Known {
			continue
		}
		if judged++; max(used.V, w.Request.V) >= max(far*min(used.V, w.Request.V), cpu.One*9/10) {
			off = append(off, w.Name)
			citeUse(d, w)
		}
	}
	switch {
	case off != nil:
		d.Summary = "Use is at least four times off the request, for " + some(off) + "."
		return d.next("Watch a whole day's use, and set the requests from it.")
	case judged > 0:
		return found(rule, finding.Pass, "The workloads use about what they request.").because("%s were measured.", output.Plural(judged, "workload")).keep()
	}
	return nil
}
