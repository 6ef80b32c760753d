package twin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// card returns the card behind a host's jack, or nil if the files do not tell.
func (j *jack) card() *seen.PCIDevice {
	if j.host == nil {
		return nil
	}
	return j.host.CardOf(cmp.Or(j.nic, &seen.NIC{}))
}

// pcieKeys returns the path from a NIC to memory. A twin takes only the link, which is arithmetic: each
// preset is one published case, and would contradict the counters that the twin must reproduce.
func (d *Draft) pcieKeys(j *jack) (keys []key) {
	if j.host == nil || d.inMemory != nil && j.wire.guessed {
		return nil
	}
	card := j.card()
	if a := j.host.PCI.Attachment(card); a.Link.Known {
		keys = append(keys, shownAt("link", a.Link.V, when(a.Best.V != a.Link.V, "it can do "+a.Best.V.String()+"; "), a.Link.At))
		if isPacketSize(a.Payload) {
			keys = append(keys, shownAt("max_payload", inBytes(a.Payload.V), "", a.Payload.At))
		} else {
			keys = append(keys, guessed("max_payload", pcie.UsualMaxPayload, "guessed: only `sudo lspci -vv` shows it"))
		}
		if isPacketSize(a.ReadRequest) {
			keys = append(keys, shownAt("max_read_request", inBytes(a.ReadRequest.V), "", a.ReadRequest.At))
		}
	}
	if d.inMemory != nil {
		return keys
	}
	keys = slices.Concat(keys, d.numaKeys(j.host, card), orderingKeys(j.host, card))
	if t := j.host.Translates; t.Known && keys != nil {
		keys = append(keys, shownAt("iommu", cmp.Or(when(t.V, "translating"), "passthrough"), "", t.At))
	}
	return keys
}

func inBytes(size unit.Bytes) string { return fmt.Sprint(int64(size), "B") }

func isPacketSize(size seen.Fact[unit.Bytes]) bool {
	return size.V >= 128 && size.V <= 4096 && size.V&(size.V-1) == 0
}

func (d *Draft) numaKeys(h *seen.Host, card *seen.PCIDevice) []key {
	app, isGuess := application(d.lab.Workloads(h))
	far := h.IsFar(card, app)
	if !far.Known {
		return nil
	}
	k := shownAt("numa", cmp.Or(when(far.V, "remote"), "local"), "the NIC's node at "+card.NUMANode.At.Short()+", the job's at ", far.At)
	if k.why += when(far.V && h.Family().V == seen.EPYC, "; remote-epyc halves the rate, as one report found"); isGuess {
		k = guessed(k.path, k.value, k.why+"; guessed: which job it is")
	}
	return []key{k}
}

// orderingKeys goes by perftest where it ran, as each program asks for relaxed ordering itself.
func orderingKeys(h *seen.Host, card *seen.PCIDevice) []key {
	var relaxed seen.Fact[bool]
	for _, b := range h.Benchmarks {
		if b.Ordering.Known && b.Test != "ib_write_lat" && !relaxed.V { // which always has it off
			relaxed = seen.Shown(b.Ordering.V == seen.RelaxedOn, b.Ordering.At)
		}
	}
	if card != nil && card.MayRelax.Known && !card.MayRelax.V {
		relaxed = card.MayRelax
	}
	family := h.Family()
	cpu := string(family.V) + " at " + family.At.Short()
	preset := func(name, state string) []key {
		return []key{guessed("ordering", name, "guessed from one published case: "+cpu+", with relaxed ordering "+state+" at "+relaxed.At.Short())}
	}
	switch isOff := relaxed.Known && !relaxed.V; {
	case family.V.MishandlesRelaxed() && relaxed.V:
		return preset("relaxed-broadwell", "on")
	case family.V.MishandlesRelaxed() && isOff:
		return []key{shownAt("ordering", "suited", cpu+", with relaxed ordering off at ", relaxed.At)}
	case family.V.MishandlesRelaxed():
		return []key{guessed("ordering", "suited", "guessed: "+cpu+"; write relaxed-broadwell if the job asks for relaxed ordering")}
	case family.V == seen.EPYC && isOff:
		return preset("strict-epyc", "off")
	case family.V == seen.EmeraldRapids && isOff && slices.ContainsFunc(h.Benchmarks, func(b *seen.Benchmark) bool { return b.GPUMemory }):
		return preset("strict-emerald-rapids", "off")
	}
	return nil
}
