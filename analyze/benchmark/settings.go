package benchmark

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	// Below smallMessage, the rate at which one CPU posts messages may be the limit.
	smallMessage = 16 * unit.KiB
	// usualMessages is an assumed rate of posting, a second. Published sweeps show 3 to 9 million.
	usualMessages = 5_000_000
	// usualRoundTrip is assumed, for a few switches and both hosts' PCIe.
	usualRoundTrip = 10 * unit.Microsecond
	// translated is what a cache of 2,000 translations covers with 4 KiB pages (Guo et al., SIGCOMM 2016, §4.4).
	translated = 8 * unit.MB
)

func quote[T any](fact seen.Fact[T], format string, args ...any) []finding.Evidence {
	if !fact.Known {
		return nil
	}
	return []finding.Evidence{{At: fact.At, Text: fmt.Sprintf(format, args...)}}
}

func (r *Run) failure() (failure seen.Fact[string]) {
	for _, e := range r.Ends {
		failure = cmp.Or(failure, e.shown.Failure)
	}
	return failure
}

// find records something about the test itself, and how it bears on the result.
func (r *Run) find(e *End, bearing Bearing, f finding.Finding) {
	f.Verdict = cmp.Or(f.Verdict, finding.Warn)
	r.claims = append(r.claims, audit.Claim{Finding: f, Places: []audit.Place{e.place()}})
	r.blame(bearing, e.place(), f.Rule)
}

func (r *Run) checkMTU() {
	least := r.leastMTU()
	if !r.Measured.Known || !least.Known || r.shown.Loopback || r.shown.OverIP || r.mtu == 0 {
		return
	}
	own, full := r.wireAt(r.bestSize(), least.V), r.bestWire()
	if !exceeds(full, own, notable) {
		return
	}
	f := finding.Finding{
		Rule: "benchmark-mtu", Summary: fmt.Sprintf("The test's MTU is %d, which carries %s of what 4096 would.", least.V, share(own, full)),
		Detail: "A connection takes the smaller MTU of its two ends. RoCE's is the largest that fits in the interface's.",
		Next:   "Give both interfaces, and the switches between, an MTU of at least 4200, and leave out -m. `ibv_devinfo` shows active_mtu.",
	}
	for _, e := range r.Ends {
		f.Evidence = append(f.Evidence, quote(e.MTU, "%s has MTU %d", e.Host, e.MTU.V)...)
	}
	r.find(r.Ends[0], r.holdsDown(own), f)
}

func (r *Run) checkSize() {
	if r.size() >= smallMessage || r.bestSize() == r.size() || r.Collapse.Known {
		return
	}
	bearing := MayExplain
	if !reaches(unit.Rate(r.size())*8*usualMessages, r.goal()) {
		bearing = Explains
	}
	r.find(r.Ends[0], bearing, finding.Finding{
		Rule: "benchmark-size", Summary: fmt.Sprintf("Messages of %s are too small to measure bandwidth.", sizeText(r.size())),
		Detail:   "One CPU posts a few million messages a second, and each pays its own headers.",
		Evidence: []finding.Evidence{{At: r.row.At, Text: fmt.Sprintf("%.3g million messages a second", float64(r.Measured.V)/8e6/float64(r.size()))}},
		Next:     "Run it with -s 65536, or with -a for every size.",
	})
}

func (r *Run) checkLength() {
	const briefest = 0.05 // seconds
	seconds := float64(r.row.Iterations) * float64(r.size()) * 8 / float64(max(r.Measured.V, 1))
	if r.row.Iterations == 0 || r.Latency.Known || r.size() < smallMessage || seconds >= briefest {
		return
	}
	r.find(r.Ends[0], MayExplain, finding.Finding{
		Rule: "benchmark-brief", Summary: fmt.Sprintf("The test lasted only %.3g ms.", seconds*1000),
		Detail:   "Cold caches, or one pause, then weigh on its average.",
		Evidence: []finding.Evidence{{At: r.row.At, Text: fmt.Sprintf("%d messages of %s", r.row.Iterations, sizeText(r.size()))}},
		Next:     "Run both ends with -D 10.",
	})
}

func (r *Run) checkQueues() {
	b := r.shown
	if r.Latency.Known || !b.Streams.Known {
		return
	}
	f := finding.Finding{Rule: "benchmark-queues", Evidence: quote(b.Streams, "%d in parallel", b.Streams.V)}
	switch inFlight := float64(r.size()) * float64(b.Depth.V) * float64(b.Streams.V); {
	case b.OverIP && b.Streams.V == 1:
		f.Summary, f.Detail, f.Next = "The test has one stream, and so one CPU at each end.", "One CPU seldom fills a fast link.", "Run it with -P 8."
	case b.Depth.Known && r.size() >= smallMessage && inFlight < float64(r.goal().Carries(usualRoundTrip)):
		f.Summary = fmt.Sprintf("The test keeps only %s in flight.", sizeText(unit.Bytes(inFlight)))
		f.Detail = fmt.Sprintf("Filling the link over an assumed round trip of %s takes %s.", usualRoundTrip.Short(), sizeText(r.goal().Carries(usualRoundTrip)))
		f.Evidence, f.Next = append(f.Evidence, quote(b.Depth, "a queue depth of %d", b.Depth.V)...), "Run it with -t 128, or with -q 4."
	case b.Streams.V == 1 && r.goal()/r.ways() > 150*unit.Gbps:
		f.Summary, f.Next = "The test has one queue pair, which may not fill so fast a link.", "Run both ends with -q 4."
		f.Detail = "One queue pair also takes one path, and one port of a bond."
	default:
		return
	}
	r.find(r.Ends[0], MayExplain, f)
}

func (r *Run) checkClass() {
	if r.wire.InfiniBand || r.shown.InfiniBand.V || r.shown.OverIP || r.shown.Loopback {
		return
	}
	near, far := r.Ends[0], r.Ends[len(r.Ends)-1]
	f := finding.Finding{
		Rule: "benchmark-class", Detail: "If the fabric is lossless for another DSCP, this traffic has no PFC and may be dropped.",
		Next: "Give both ends the fabric's class: for DSCP 26, --tclass=106, or -R -T 106.",
	}
	for _, e := range r.Ends {
		f.Evidence = append(f.Evidence, quote(e.ToS, "%s sends with ToS %d", e.Host, e.ToS.V)...)
	}
	switch {
	case near.ToS.Known && far.ToS.Known && near.ToS.V>>2 != far.ToS.V>>2:
		f.Summary = fmt.Sprintf("One end of the test sends with DSCP %d, and the other with DSCP %d.", near.ToS.V>>2, far.ToS.V>>2)
	case near.ToS.Known && near.ToS.V>>2 == 0 && r.isShort() && r.hasResidue():
		f.Summary = "The test sets no traffic class, so it is sent with DSCP 0."
	default:
		return
	}
	r.find(near, r.suspect(), f)
}

func (r *Run) checkNUMA(e *End) {
	bound, cards := e.shown.NUMANode, e.path.NUMANode
	if !cards.Known || e.guess != "" || e.shown.Test == "" || e.shown.GPUMemory {
		return
	}
	f := finding.Finding{
		Rule: "benchmark-numa", Summary: fmt.Sprintf("The test ran on NUMA node %d, and its NIC is on node %d.", bound.V, cards.V),
		Detail:   "Crossing between nodes has halved the rate on one EPYC, and cost nothing on other hosts.",
		Evidence: append(quote(bound, "bound to node %d", bound.V), quote(cards, "the NIC is on node %d", cards.V)...),
		Next:     fmt.Sprintf("Run it under `numactl -N %d -m %d`.", cards.V, cards.V),
	}
	if !bound.Known && r.suspect() == MayExplain {
		f.Verdict, f.Summary = finding.Unknown, fmt.Sprintf("No file shows whether the test ran on its NIC's NUMA node, %d.", cards.V)
	} else if !bound.Known || bound.V == cards.V {
		return
	}
	r.find(e, r.suspect(), f)
}

func (r *Run) checkPages() {
	b := r.shown
	largest := slices.MaxFunc(b.Rows, func(a, b seen.BenchmarkRow) int { return cmp.Compare(a.Size, b.Size) })
	touched := float64(largest.Size) * float64(max(b.Streams.V, 1))
	if b.Tool != "perftest" || b.HugePages || b.GPUMemory || touched < float64(translated) {
		return
	}
	r.find(r.Ends[0], MayExplain, finding.Finding{
		Rule: "small-pages", Verdict: finding.Unknown, Summary: "The test's buffers are large, and no file shows that they have huge pages.",
		Detail:   "With 4 KiB pages, one NIC's cache of translations covered 8 MB, and its misses made it pause. Later NICs hold more.",
		Evidence: []finding.Evidence{{At: largest.At, Text: fmt.Sprintf("%s for each of %d queue pairs", sizeText(largest.Size), max(b.Streams.V, 1))}},
		Next:     "Reserve huge pages with `sysctl vm.nr_hugepages=1024`, and run both ends with --use_hugepages.",
	})
}
