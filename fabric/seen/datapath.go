package seen

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A DataPath is what lies between a host's NICs and its memory. For one NIC, ask
// h.PCI.Attachment(h.CardOf(n)); ordering.go says what its CPU makes of relaxed ordering.
type DataPath struct {
	PCI      PCITree      `json:"pci,omitempty"`
	CPUModel Fact[string] `json:"cpu_model,omitzero"`
	// Translates is true when the kernel's arguments turn the IOMMU on without passthrough, and false when
	// they turn it off or pass through. Otherwise the kernel's build decides.
	Translates Fact[bool] `json:"iommu_translates,omitzero"`
	// SysfsNICs are the RDMA ports that a snapshot shows and no NIC tool does.
	SysfsNICs []*NIC `json:"sysfs_nics,omitempty"`
}

// AllNICs returns the ports that anything shows.
func (h *Host) AllNICs() []*NIC { return slices.Concat(h.NICs, h.SysfsNICs) }

// Cards returns one physical function of each card that does RDMA. Where the lines are a fragment about one
// device and do not say what it is, that device is taken to be the card.
func (h *Host) Cards() (cards []*PCIDevice) {
	listed, nics := map[string]bool{}, h.AllNICs()
	for _, d := range h.PCI {
		isUsed := slices.ContainsFunc(nics, func(n *NIC) bool { return n.RDMADevice.Known && n.PCIAddress.Known && n.PCIAddress.V == d.Address })
		if d.Virtual || !isUsed && d.Port == "" && !d.DoesRDMA() {
			continue
		}
		if !listed[d.Card()] {
			cards, listed[d.Card()] = append(cards, d), d.Address != ""
		} else if i := slices.IndexFunc(cards, func(c *PCIDevice) bool { return c.Card() == d.Card() }); !cards[i].Trained.Known && d.Trained.Known {
			cards[i] = d
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(h.PCI), func(d *PCIDevice) bool { return !d.IsUnnamed() || !d.Trained.Known })
	if cards == nil && len(unnamed) == 1 {
		return unnamed
	}
	return cards
}

// udev names a device for its place: enp59s0f1, rocep1s0f0, ibP2p12s0.
var placeInName = regexp.MustCompile(`^(?:en|ib|roce|rdma|iw)(?:P(\d+))?p(\d+)s(\d+)`)

// CardOf returns the card that a NIC is a port or a virtual function of, or nil. A host's only card is every NIC's.
func (h *Host) CardOf(n *NIC) *PCIDevice { return h.cardAmong(h.Cards(), n) }

// PortsByCard returns the physical ports of each card. A NIC that nothing ties to RDMA or to an address is left out.
func (h *Host) PortsByCard() map[*PCIDevice][]*NIC {
	ports, cards := map[*PCIDevice][]*NIC{}, h.Cards()
	for _, n := range h.AllNICs() {
		function := h.PCI.Find(n.PCIAddress.V)
		isTied := n.RDMADevice.Known || n.PCIAddress.Known || placeInName.MatchString(n.Netdev.V) || len(h.NICs) == 1 && n.Rate.V >= 10*unit.Gbps
		if card := h.cardAmong(cards, n); card != nil && isTied && (function == nil || !function.Virtual) {
			ports[card] = append(ports[card], n)
		}
	}
	return ports
}

func (h *Host) cardAmong(cards []*PCIDevice, n *NIC) *PCIDevice {
	if i := slices.IndexFunc(cards, func(d *PCIDevice) bool { return d.Port != "" && (d.Port == n.RDMADevice.V || d.Port == n.Netdev.V) }); i >= 0 {
		return cards[i]
	}
	address := n.PCIAddress.V
	for _, name := range []string{n.RDMADevice.V, n.Netdev.V} {
		if m := placeInName.FindStringSubmatch(name); m != nil && address == "" {
			domain, _ := strconv.Atoi(m[1])
			bus, _ := strconv.Atoi(m[2])
			slot, _ := strconv.Atoi(m[3])
			address = fmt.Sprintf("%04x:%02x:%02x.0", domain, bus, slot)
		}
	}
	if len(cards) == 1 && (address == "" || cards[0].Address == "") {
		return cards[0]
	}
	// Virtual functions take the slots after their card's, on its bus.
	bus, _, _ := strings.CutLast(address, ":")
	if i := slices.IndexFunc(cards, func(d *PCIDevice) bool { return strings.HasPrefix(address, d.Card()+".") }); i >= 0 {
		return cards[i]
	} else if vf := h.PCI.Find(address); vf == nil || !vf.Virtual {
		return nil
	}
	if i := slices.IndexFunc(cards, func(d *PCIDevice) bool { return strings.HasPrefix(d.Address, bus+":") }); i >= 0 {
		return cards[i]
	}
	return nil
}

// An Attachment is the path from a card to its host's memory.
type Attachment struct {
	// Link is the slowest that any hop has trained to, and Best what the path would give if each trained as its lower end can.
	Link, Best           Fact[pcie.Link]
	Payload, ReadRequest Fact[unit.Bytes]
	NUMANode             Fact[int]
	MayRelax             Fact[bool]
}

// Attachment returns a card's path. Nothing is known of a nil card's.
func (t PCITree) Attachment(card *PCIDevice) Attachment {
	if card == nil {
		return Attachment{}
	}
	a := Attachment{Payload: card.Payload, ReadRequest: card.ReadRequest, NUMANode: card.NUMANode, MayRelax: card.MayRelax}
	keepSlower := func(slowest *Fact[pcie.Link], link Fact[pcie.Link]) {
		if link.Known && (!slowest.Known || link.V.Raw() < slowest.V.Raw()) {
			*slowest = link
		}
	}
	hops := t.Hops(card)
	if !hops[0].Trained().Known {
		return a
	}
	for _, hop := range hops {
		keepSlower(&a.Link, hop.Trained())
		keepSlower(&a.Best, cmp.Or(hop.Lower.Capable, hop.Trained()))
	}
	return a
}

// Path returns the arithmetic of a known link. Sizes that are not shown are the usual ones.
func (a Attachment) Path() pcie.Path {
	return pcie.Path{Link: a.Link.V, MaxPayload: a.Payload.V, MaxReadRequest: a.ReadRequest.V}
}
