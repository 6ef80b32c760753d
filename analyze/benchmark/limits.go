package benchmark

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Limits are payload rates. Those of a test in both directions are the sum of the two, as its result is.
type Limits struct {
	Wire      counter.Reading[unit.Rate] `json:"wire_limit_gbps"`
	Estimate  counter.Reading[unit.Rate] `json:"pcie_estimate_gbps"`
	HardBound counter.Reading[unit.Rate] `json:"pcie_hard_bound_gbps"`
	Binds     counter.Reading[Bound]     `json:"binds"`
	// Potential is what the same NICs should give with large messages, the largest MTU and full PCIe links.
	Potential counter.Reading[unit.Rate] `json:"potential_gbps"`

	wire     pcie.Wire // if Wire is unknown, the slowest usual one that could carry the result
	mtu      unit.Bytes
	best     unit.Rate // the estimate with full links
	tightest *End      // by PCIe; nil if no link is known
	// The bases say what each limit rests on.
	wireBasis, pcieBasis string
}

// given marks a value that comes from a flag.
func given[T comparable](v T) seen.Fact[T] { return seen.Fact[T]{V: v, Known: v != *new(T)} }

func origin[T any](f seen.Fact[T]) string {
	switch {
	case !f.Known:
		return "assumed"
	case f.At == source.Position{}:
		return "given"
	}
	return f.At.Short()
}

func (r *Run) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Assumed, text) {
		r.Assumed = append(r.Assumed, text)
	}
}

func (r *Run) findLimits(options audit.Options) {
	if !r.Measured.Known || r.shown.Loopback && r.shown.OverIP {
		return
	}
	r.findMTU(options)
	for _, e := range r.Ends {
		// A guess that the result contradicts is dropped.
		if e.guess != "" && (e.Rate.Known && r.Measured.V > e.Rate.V*r.ways()*r.ports() || e.Link.Known && r.Measured.V > e.Link.V.Raw()*r.ways()) {
			*e = End{Host: e.Host, host: e.host, shown: e.shown, nic: &seen.NIC{}, MTU: e.shown.MTU, Streams: e.Streams, ToS: e.ToS, Ordering: e.Ordering}
		}
		if e.guess != "" {
			r.assume("%s", e.guess)
		}
		if r.shown.GPUMemory && e.card != nil { // the links above the card may not be on the way to the GPU
			e.Link, e.path.Best = e.card.Trained, cmp.Or(e.card.Capable, e.card.Trained)
		}
		e.Rate, e.Link, e.Payload = cmp.Or(e.Rate, given(options.Speed)), cmp.Or(e.Link, given(options.PCIe)), cmp.Or(e.Payload, given(options.MaxPayload))
	}
	r.findWire(options)
	r.findPCIe()
	switch {
	case r.Wire.Known && r.Estimate.Known:
		r.Potential = counter.Of(min(r.bestWire(), r.best))
	case r.Wire.Known:
		r.Potential = counter.Of(r.bestWire())
	case r.Estimate.Known && r.shown.Loopback:
		r.Potential = counter.Of(r.best)
	}
}

func (r *Run) ways() unit.Rate  { return pick[unit.Rate](r.shown.BothWays, 2, 1) }
func (r *Run) ports() unit.Rate { return pick[unit.Rate](r.shown.DualPort, 2, 1) }

// size is the message's, or a large one for the tools that print none.
func (r *Run) size() unit.Bytes { return cmp.Or(r.row.Size, pcie.Bulk) }

// bestSize is a large message, unless the transport takes none beyond a packet.
func (r *Run) bestSize() unit.Bytes {
	if r.shown.Transport == "UD" || r.shown.Transport == "SRD" {
		return r.size()
	}
	return max(r.size(), pcie.Bulk)
}

func (r *Run) leastMTU() (least seen.Fact[unit.Bytes]) {
	for _, e := range r.Ends {
		mtu := e.MTU
		if r.shown.OverIP {
			mtu = e.nic.MTU
		}
		if mtu.V >= 256 && (!least.Known || mtu.V < least.V) {
			least = mtu
		}
	}
	return least
}

const jumbo = 9000 * unit.Byte

func (r *Run) largestMTU() unit.Bytes {
	return pick(r.shown.OverIP, jumbo, pcie.LargestMTU)
}

func (r *Run) findMTU(options audit.Options) {
	mtu := r.leastMTU()
	if !r.shown.OverIP {
		mtu = cmp.Or(mtu, given(options.RDMAMTU))
	}
	r.mtu = cmp.Or(mtu.V, r.largestMTU())
	r.wireBasis = fmt.Sprintf("MTU %d (%s)", r.mtu, origin(mtu))
	if !mtu.Known && (options.Speed > 0 || slices.ContainsFunc(r.Ends, func(e *End) bool { return e.Rate.Known })) {
		r.assume("an MTU of %d", r.mtu)
	}
}

func (r *Run) wireAt(size, mtu unit.Bytes) unit.Rate {
	// TCP with timestamps over IPv4 has 52 B of headers within the MTU, and Ethernet 38 B around it.
	const within, around = 52, 38
	limit := r.wire.Limit(size, min(mtu, pcie.LargestMTU))
	if r.shown.OverIP && !r.wire.InfiniBand {
		limit = unit.Rate(float64(r.wire.Rate) * float64(mtu-within) / float64(mtu+around))
	}
	return limit * r.ways() * r.ports()
}

func (r *Run) bestWire() unit.Rate { return r.wireAt(r.bestSize(), max(r.mtu, r.largestMTU())) }

// The usual rates of links, in Gb/s.
var (
	ethernetRates   = []unit.Rate{1, 10, 25, 40, 50, 100, 200, 400, 800, 1600}
	infiniBandRates = []unit.Rate{10, 20, 40, 56, 100, 200, 400, 800, 1600}
)

func (r *Run) findWire(options audit.Options) {
	var rate seen.Fact[unit.Rate]
	layer := given(options.InfiniBand)
	for _, e := range slices.Backward(r.Ends) {
		if e.Rate.Known && (!rate.Known || e.Rate.V <= rate.V) {
			rate = e.Rate
		}
		layer = cmp.Or(e.shown.InfiniBand, e.nic.InfiniBand, layer)
	}
	r.wire = pcie.Wire{Rate: rate.V, InfiniBand: layer.V}
	if r.shown.Loopback {
		r.wireBasis = "none: the traffic stays within the NIC"
		return
	}
	if !rate.Known {
		r.wireBasis = "no file gives the link's rate"
		for _, gigabits := range pick(layer.V, infiniBandRates, ethernetRates) {
			if r.wire.Rate = gigabits * unit.Gbps; !exceeds(r.Measured.V, r.wireAt(r.size(), r.mtu), slack) {
				break
			}
		}
		return
	}
	kind := pick(layer.V, "InfiniBand", "Ethernet")
	if !layer.Known {
		r.assume("Ethernet, not InfiniBand")
	}
	// FDR10 shows the same 40 as QDR, but loses less to its coding, so that it has nearly all 40 for data.
	if layer.V && rate.V == 40*unit.Gbps && rate.At.File != "" && r.Measured.V > r.wire.Data()*r.ways()*r.ports() {
		r.wire.InfiniBand, kind = false, "FDR10"
		r.assume("FDR10, as QDR could not carry the result")
	}
	r.Wire = counter.Of(r.wireAt(r.size(), r.mtu))
	r.wireBasis = fmt.Sprintf("%s %s (%s), %s", rate.V.Short(), kind, origin(rate), r.wireBasis)
}

func (e *End) pciePath() pcie.Path {
	return pcie.Path{Link: e.Link.V, MaxPayload: e.Payload.V, MaxReadRequest: e.path.ReadRequest.V}
}

// estimate takes the slower direction for a one-way test, as an end that is not shown is taken to be alike.
func (r *Run) estimate(path pcie.Path, size unit.Bytes) unit.Rate {
	switch {
	case r.shown.Loopback:
		return path.Both(size)
	case r.shown.BothWays:
		return 2 * path.Both(size)
	}
	return min(path.Write(size), path.Read(size))
}

func (r *Run) findPCIe() {
	r.pcieBasis = "no file gives the NIC's PCIe link"
	for _, e := range r.Ends {
		if !e.Link.Known {
			continue
		}
		if !e.Payload.Known {
			r.assume("a PCIe payload size of %d B", pcie.UsualMaxPayload)
		}
		path := e.pciePath()
		full := pcie.Path{Link: cmp.Or(e.path.Best, e.Link).V, MaxPayload: max(path.MaxPayload, pcie.UsualMaxPayload)}
		if best := r.estimate(full, r.bestSize()); r.best == 0 || best < r.best {
			r.best = best
		}
		if estimate := r.estimate(path, r.size()); r.tightest == nil || estimate < r.Estimate.V {
			r.Estimate, r.HardBound, r.tightest = counter.Of(estimate), counter.Of(path.HardBound()*r.ways()), e
			if r.shown.Loopback {
				r.HardBound.V = path.HardBound()
			}
			r.pcieBasis = fmt.Sprintf("%s (%s), payload %d B (%s)", e.Link.V, origin(e.Link), cmp.Or(e.Payload.V, pcie.UsualMaxPayload), origin(e.Payload))
		}
	}
}
