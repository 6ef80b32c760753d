package benchmark

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An End is a host's part in a run.
type End struct {
	Host     string                   `json:"host"`
	Device   seen.Fact[string]        `json:"device,omitzero"`
	Rate     seen.Fact[unit.Rate]     `json:"rate_gbps,omitzero"`
	Link     seen.Fact[pcie.Link]     `json:"pcie_link,omitzero"`
	Payload  seen.Fact[unit.Bytes]    `json:"max_payload_bytes,omitzero"`
	MTU      seen.Fact[unit.Bytes]    `json:"mtu_bytes,omitzero"`
	Streams  seen.Fact[int]           `json:"streams,omitzero"`
	ToS      seen.Fact[int]           `json:"tos,omitzero"`
	Ordering seen.Fact[seen.Ordering] `json:"pcie_relaxed_ordering,omitzero"`

	host  *seen.Host
	shown *seen.Benchmark // empty for a peer that printed nothing
	nic   *seen.NIC       // never nil
	card  *seen.PCIDevice
	path  seen.Attachment
	// guess says why this hardware is taken to be the end's, where no name says so.
	guess string
}

// A site is a host's hardware, looked up once for all its runs.
type site struct {
	*seen.Host
	name  string
	nics  []*seen.NIC
	cards []*seen.PCIDevice
	ends  map[string]End // by device
}

// pairEnds returns a run for each connection. Each end prints its own queue pair and the other's.
func pairEnds(hosts []*seen.Host) (runs []*Run) {
	var sites []*site
	waiting := map[[2]string]*Run{}
	for i, h := range hosts {
		s := &site{h, audit.HostName(h, i), h.AllNICs(), h.Cards(), map[string]End{}}
		sites = append(sites, s)
		for _, b := range h.Benchmarks {
			if r := waiting[[2]string{b.Remote, b.Local}]; r != nil && b.Local != "" && len(r.Ends) == 1 {
				r.Ends = append(r.Ends, s.endOf(b))
				continue
			}
			r := &Run{Ends: []*End{s.endOf(b)}, Assumed: []string{}, causes: map[cause]Bearing{}}
			runs, waiting[[2]string{b.Local, b.Remote}] = append(runs, r), r
		}
	}
	for _, r := range runs {
		// A server prints only the last size of a sweep, and no queue depth.
		if a, b := r.Ends[0].shown, r.Ends[len(r.Ends)-1].shown; a.Server.V || !b.Server.V && !a.Depth.Known && b.Depth.Known {
			slices.Reverse(r.Ends)
		}
		r.shown = slices.MaxFunc(r.Ends, func(a, b *End) int { return len(a.shown.Rows) - len(b.shown.Rows) }).shown
		r.Test, r.At = r.shown.Test, r.shown.At
		if len(r.Ends) == 1 && !r.shown.Loopback {
			r.findPeer(sites)
		}
	}
	name(runs)
	return runs
}

// findPeer takes the host that the command names, or else the only other one, if that ran no test of its own.
func (r *Run) findPeer(sites []*site) {
	namesAHost := r.shown.Peer != "" && net.ParseIP(r.shown.Peer) == nil
	for _, s := range sites {
		isNamed := s.Name.Known && strings.EqualFold(seen.ShortName(r.shown.Peer), seen.ShortName(s.Name.V))
		if s.Host == r.Ends[0].host || !isNamed && (len(sites) > 2 || len(s.Benchmarks) > 0 || namesAHost && s.Name.Known) {
			continue
		}
		peer := s.endOf(&seen.Benchmark{})
		if r.Ends = append(r.Ends, peer); !isNamed {
			peer.guess = s.name + " is the other end, as it is the only other host"
		}
		return
	}
}

// name gives each run the shortest name that sets it apart from others of its test.
func name(runs []*Run) {
	ways := []func(*Run) string{
		func(r *Run) string { return r.Ends[0].host.Name.V },
		func(r *Run) string { return filepath.Base(r.At.File) },
		func(r *Run) string { return filepath.Base(filepath.Dir(r.At.File)) + "/" + filepath.Base(r.At.File) },
		func(r *Run) string { return r.At.Short() },
	}
	for _, way := range ways {
		uses := map[string]int{}
		for _, r := range runs {
			uses[r.Test+way(r)]++
		}
		for _, r := range runs {
			if r.Name == "" && uses[r.Test+way(r)] == 1 {
				r.Name = way(r)
			}
		}
	}
	for _, r := range runs {
		r.Name = cmp.Or(r.Name, r.At.String())
	}
}

func (s *site) endOf(b *seen.Benchmark) *End {
	e, isKnown := s.ends[b.Device.V]
	if !isKnown {
		e = s.hardwareOf(b.Device)
		s.ends[b.Device.V] = e
	}
	e.shown, e.Device, e.Streams, e.ToS, e.Ordering, e.MTU = b, b.Device, b.Streams, b.ToS, b.Ordering, cmp.Or(b.MTU, e.MTU)
	for _, job := range s.Jobs {
		applies := job.Scope == seen.Forced || job.Scope == seen.ManagerDefault && !e.ToS.Known && b.Command.Known
		if applies && !b.InfiniBand.V && !b.OverIP && (job.Device == "" || job.Device == e.nic.RDMADevice.V) {
			e.ToS = seen.Shown(int(job.ToS.V), job.ToS.At)
		}
	}
	return &e
}

func (s *site) hardwareOf(device seen.Fact[string]) End {
	e := End{Host: s.name, host: s.Host, nic: &seen.NIC{RDMADevice: device}}
	if i := slices.IndexFunc(s.nics, func(n *seen.NIC) bool { return device.Known && n.RDMADevice.V == device.V }); i >= 0 {
		e.nic = s.nics[i]
	}
	e.Rate, e.card = e.nic.Rate, s.CardOf(e.nic)
	// Where nothing names the port or the card, it does not matter which it is if all are alike.
	live := slices.DeleteFunc(slices.Clone(s.nics), func(n *seen.NIC) bool {
		return n.Rate.V < 10*unit.Gbps || device.Known && n.RDMADevice.Known || n.Up.Known && !n.Up.V
	})
	if !e.Rate.Known && len(live) > 0 && !slices.ContainsFunc(live, func(n *seen.NIC) bool { return n.Rate.V != live[0].Rate.V }) {
		e.Rate, e.guess = live[0].Rate, "the test used a port of "+s.name+" that the files show"
		if !device.Known {
			e.nic = live[0]
		}
	}
	if e.card == nil && len(s.cards) > 0 && s.cards[0].Trained.Known && !slices.ContainsFunc(s.cards, func(d *seen.PCIDevice) bool {
		return s.PCI.Attachment(d).Link.V != s.PCI.Attachment(s.cards[0]).Link.V
	}) {
		e.card, e.guess = s.cards[0], "the test used one of the cards of "+s.name+", whose links are alike"
	}
	e.path = s.PCI.Attachment(e.card)
	e.Link, e.Payload = e.path.Link, e.path.Payload
	if mtu, err := strconv.Atoi(e.nic.Settings["mtu"].V); err == nil && mtu > 0 {
		e.MTU = seen.Shown(unit.Bytes(mtu), e.nic.Settings["mtu"].At)
	}
	return e
}

func (e *End) place() audit.Place { return audit.Place{Device: e.Host} }
