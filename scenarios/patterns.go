package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// largestFlow keeps sums of sizes far from overflow. The size tags give the same figure.
const largestFlow = 100 * unit.TB

type sizeSpec struct {
	Size setting.Value[unit.Bytes] `key:"size" zero:"endless" min:"1B" max:"100TB"`
}

// groupSpec is the NICs that a pattern runs among.
type groupSpec struct {
	Hosts []document.Text `key:"hosts"`
}

// members returns the NICs, which lie on two hosts or more and can all reach each other, or nil.
func (s groupSpec) members(e *entry) []topology.PortID {
	list := s.Hosts
	if len(list) == 0 {
		list = []document.Text{{V: everyNode + "/" + everyNIC, At: e.like.At}}
	}
	nics := e.nics(list, firstNIC)
	if nics == nil {
		return nil
	}
	if !slices.ContainsFunc(nics, func(p topology.PortID) bool { return e.names.NodeAt(p) != e.names.NodeAt(nics[0]) }) {
		e.fail(list[0].At, "%s needs two hosts or more: list others", e.name)
		return nil
	}
	if slices.ContainsFunc(nics[1:], func(p topology.PortID) bool { return !e.joins(nics[0], p, e.like.At) }) {
		return nil
	}
	return nics
}

type flowSpec struct {
	From document.Text `key:"from" need:"h0"`
	To   document.Text `key:"to" need:"h1"`
	sizeSpec
	optionsSpec
}

func (s *flowSpec) flows(e *entry) []traffic.Flow {
	from, hasFrom := e.nic(s.From)
	to, hasTo := e.nic(s.To)
	if !hasFrom || !hasTo || !e.joins(from, to, s.To.At) || !e.fits(1) {
		return nil
	}
	e.like.Size = s.Size.V
	return []traffic.Flow{e.like.Between(from, to)}
}

// fanInSpec is senders and their one receiver.
type fanInSpec struct {
	From []document.Text `key:"from"`
	To   document.Text   `key:"to" need:"h0"`
}

func (s fanInSpec) fanIn(e *entry, size unit.Bytes) []traffic.Flow {
	list := s.From
	if len(list) == 0 {
		list = []document.Text{{V: everyNode, At: e.like.At}}
	}
	from := e.nics(list, firstNIC)
	to, hasTo := e.nic(s.To)
	if from == nil || !hasTo {
		return nil
	}
	if name, _, _ := strings.Cut(list[0].V, "/"); strings.EqualFold(name, everyNode) {
		from = slices.DeleteFunc(from, func(p topology.PortID) bool { return e.names.NodeAt(p) == e.names.NodeAt(to) })
	}
	if len(from) == 0 {
		e.fail(s.To.At, "no other host could send to %s: add one to the topology", s.To.V)
	}
	if !e.fits(float64(len(from)) * float64(max(e.like.Bursts, 1))) {
		return nil
	}
	e.like.Size = size
	return traffic.Incast(e.like, from, to)
}

type incastSpec struct {
	fanInSpec
	sizeSpec
	optionsSpec
}

func (s *incastSpec) flows(e *entry) []traffic.Flow { return s.fanIn(e, s.Size.V) }

type permutationSpec struct {
	groupSpec
	sizeSpec
	optionsSpec
}

func (s *permutationSpec) flows(e *entry) []traffic.Flow {
	nics := s.members(e)
	if nics == nil || !e.fits(float64(len(nics))) {
		return nil
	}
	e.like.Size = s.Size.V
	flows, err := traffic.Permutation(e.like, e.names.Graph, nics, traffic.Random(e.Seed, e.index))
	if err != nil {
		e.fail(e.like.At, "%v", err)
	}
	return flows
}

type backgroundSpec struct {
	From []document.Text `key:"from"`
	To   document.Text   `key:"to"`
	permutationSpec
}

func (s *backgroundSpec) flows(e *entry) []traffic.Flow {
	e.like.NotECT = !s.ECNCapable.V
	if !s.DSCP.IsSet() {
		e.like.DSCP.Origin = source.Origin{Provenance: source.Configured, At: e.like.At}
	}
	switch {
	case !s.Rate.IsSet():
		e.fail(e.like.At, "background needs rate: add, for example, rate: 10Gbps")
	case s.To.V == "" && len(s.From) == 0:
		return s.permutationSpec.flows(e)
	case s.To.V == "" || len(s.Hosts) > 0:
		e.fail(e.like.At, "background runs either among hosts, or from senders to one receiver: give hosts, or from and to")
	default:
		return fanInSpec{s.From, s.To}.fanIn(e, s.Size.V)
	}
	return nil
}

// until returns when a pattern that repeats starts nothing more.
func (e *entry) until(own setting.Value[unit.Time], otherwise string) (unit.Time, bool) {
	until := cmp.Or(own.V, e.Stop.V, e.Duration)
	e.like.Stop = 0
	switch {
	case own.IsSet() && e.Stop.IsSet():
		e.fail(e.Stop.Origin.At, "stop and until mean the same here: keep one of the two")
	case until == 0 && e.timed: // the duration is faulty
	case until == 0:
		e.fail(e.like.At, "this traffic never ends: give it %s, or give the scenario a duration", otherwise)
	case until <= e.Start.V:
		e.fail(e.Start.Origin.At, "start, %s, is not before the traffic's end, %s: both count from the start of the run", e.Start.V, until)
	default:
		return until, true
	}
	return 0, false
}

type burstSpec struct {
	fanInSpec
	Size  setting.Value[unit.Bytes] `key:"size" need:"1MB" min:"1B" max:"100GB"`
	Every setting.Value[unit.Time]  `key:"every" need:"1ms" min:"1ns" max:"3600s"`
	Count setting.Value[int]        `key:"count" min:"1"`
	Until setting.Value[unit.Time]  `key:"until" min:"1ns" max:"3600s"`
	optionsSpec
}

func (s *burstSpec) flows(e *entry) []traffic.Flow {
	e.forbid(s.Message.Origin, "message", "each burst is one message")
	e.like.Bursts, e.like.Every = s.Count.V, s.Every.V
	if s.Count.IsSet() {
		e.forbid(cmp.Or(s.Until.Origin, s.Stop.Origin), "end beside a count", "keep one of the two")
		if unit.Time(s.Count.V-1) > (unit.MaxTime-s.Start.V)/s.Every.V {
			e.fail(s.Count.Origin.At, "the last burst would start after the longest run, %s: lower count", unit.MaxTime)
		}
	} else if until, ok := e.until(s.Until, "a count or an until"); ok {
		e.like.Bursts = int((until - s.Start.V + s.Every.V - 1) / s.Every.V)
	} else {
		return nil
	}
	return s.fanIn(e, s.Size.V)
}

type poissonSpec struct {
	Sizes document.Text                `key:"sizes" need:"websearch"`
	Load  setting.Value[unit.Fraction] `key:"load" need:"50%" min:"0.0001%"`
	Until setting.Value[unit.Time]     `key:"until" min:"1ns" max:"3600s"`
	groupSpec
	optionsSpec
}

func (s *poissonSpec) flows(e *entry) []traffic.Flow {
	until, ends := e.until(s.Until, "an until")
	arrivals := traffic.Poisson{
		Graph: e.names.Graph, NICs: s.members(e), Sizes: e.sizes(s.Sizes), Load: s.Load.V, From: s.Start.V, Until: until,
	}
	if !ends || arrivals.NICs == nil || arrivals.Sizes == nil || !e.fits(arrivals.Expected()) {
		return nil
	}
	flows := arrivals.Flows(e.like.Style, traffic.Random(e.Seed, e.index))
	if len(flows) == 0 {
		e.note(e.like.At, "no flow arrives before %s with this seed; %.2g are expected", until, arrivals.Expected())
	}
	return flows
}

type collectiveSpec struct {
	Size       setting.Value[unit.Bytes] `key:"size" need:"16MB" min:"1B" max:"100TB"`
	Iterations setting.Value[int]        `key:"iterations" min:"1" max:"1000000"`
	Name       document.Text             `key:"name"`
	groupSpec
	optionsSpec
}

// job returns the collective, with its ranks if it is sound.
func (s *collectiveSpec) job(e *entry) traffic.Collective {
	e.forbid(s.Message.Origin, "message", "each step is one message")
	e.forbid(s.Stop.Origin, "stop", "it ends after its iterations")
	if s.Verb.V == traffic.Read {
		e.forbid(s.Verb.Origin, "read", "a rank pushes its data, so use write or send")
	}
	e.like.Size, e.like.Job = s.Size.V, cmp.Or(s.Name.V, fmt.Sprintf("%s-%d", e.name, e.index))
	if first, taken := e.jobs[e.like.Job]; taken {
		e.fail(e.like.At, "the job at %s is named %s too: give each its own name", first, e.like.Job)
	}
	e.jobs[e.like.Job] = e.like.At
	job := traffic.Collective{Ranks: s.members(e), Iterations: cmp.Or(s.Iterations.V, 1), QueuePairs: e.qps, FirstGate: e.gates + 1}
	e.gates += traffic.Gate(len(job.Ranks))
	if s.Size.V > largestFlow/unit.Bytes(job.Iterations) {
		e.fail(s.Size.Origin.At, "size times iterations is above %s: lower one of the two", largestFlow)
		job.Ranks = nil
	}
	return job
}

type allReduceSpec struct{ collectiveSpec }

func (s *allReduceSpec) flows(e *entry) []traffic.Flow {
	if job := s.job(e); job.Ranks != nil && e.fits(float64(len(job.Ranks))) {
		return job.Ring(e.like)
	}
	return nil
}

type allToAllSpec struct{ collectiveSpec }

func (s *allToAllSpec) flows(e *entry) []traffic.Flow {
	job := s.job(e)
	if n := float64(len(job.Ranks)); n > 0 && e.fits(n*(n-1)) {
		return job.AllToAll(e.like, e.names.Graph)
	}
	return nil
}
