package seen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A PCIDevice is one function on a host's PCI buses.
type PCIDevice struct {
	Address string          `json:"address,omitempty"` // as 0000:4b:00.0; a fragment may have none
	At      source.Position `json:"source"`
	Parent  string          `json:"parent,omitempty"` // the address of the bridge above it
	Port    string          `json:"port,omitempty"`   // the NIC through which a listing shows it, for want of an address
	Kind    PCIKind         `json:"kind,omitempty"`
	Name    string          `json:"name,omitempty"`
	ID      string          `json:"id,omitempty"` // as 15b3:1017, or 15b3: if only the vendor is known
	Driver  string          `json:"driver,omitempty"`
	// Virtual is true of an SR-IOV function, whose link and payload size mean nothing.
	Virtual bool `json:"virtual,omitempty"`
	// Denied is true when its capabilities were hidden, as they are from all but root.
	Denied bool `json:"denied,omitempty"`

	Capable     Fact[pcie.Link]  `json:"link_capable,omitzero"`
	Trained     Fact[pcie.Link]  `json:"link_trained,omitzero"`
	Downgraded  Fact[bool]       `json:"link_downgraded,omitzero"` // lspci's own word, for a fragment that lacks Capable
	MostPayload Fact[unit.Bytes] `json:"max_payload_supported_bytes,omitzero"`
	Payload     Fact[unit.Bytes] `json:"max_payload_bytes,omitzero"`
	ReadRequest Fact[unit.Bytes] `json:"max_read_request_bytes,omitzero"`
	// MayRelax is its permission to use relaxed ordering. Software asks for it, for each memory region.
	MayRelax Fact[bool] `json:"relaxed_ordering_allowed,omitzero"`
	// Redirects is true of a bridge whose ACS sends peer-to-peer traffic up to the root.
	Redirects Fact[bool] `json:"acs_redirects,omitzero"`
	NUMANode  Fact[int]  `json:"numa_node,omitzero"`
}

// A PCIKind is a device's class, as far as RDMA cares. It is empty when no line gives the class.
type PCIKind string

// The kinds.
const (
	PCIEthernet   PCIKind = "ethernet"
	PCIInfiniBand PCIKind = "infiniband"
	PCIGPU        PCIKind = "gpu"
	PCIBridge     PCIKind = "bridge"
	PCIOther      PCIKind = "other"
)

// KindOfClass returns the kind for a class and subclass of the PCI Code and ID Assignment Specification.
func KindOfClass(class uint16) PCIKind {
	switch {
	case class == 0x0207 || class == 0x0c06:
		return PCIInfiniBand
	case class>>8 == 0x02:
		return PCIEthernet
	case class>>8 == 0x03 || class>>8 == 0x12:
		return PCIGPU
	case class == 0x0604:
		return PCIBridge
	}
	return PCIOther
}

// Card returns the address without its function. The ports of one card share its link.
func (d *PCIDevice) Card() string {
	card, _, _ := strings.Cut(d.Address, ".")
	return card
}

// Label is the address as lspci prints it.
func (d *PCIDevice) Label() string { return strings.TrimPrefix(d.Address, "0000:") }

// The network cards that can do RDMA, by the names and numbers of the PCI ID database.
var (
	rdmaNames = regexp.MustCompile(`(?i)mellanox|connectx|bluefield|BCM5(74[015]|7[56]\d|88\d)\d|netxtreme-e|\bE8[123]\d|X722|chelsio|FastLinQ|pensando|elastic fabric`)
	rdmaIDs   = regexp.MustCompile(`^(15b3:|1425:|1dd8:|1d0f:efa|14e4:(16[cde]|17[56])|8086:(159[1239ab]|37[cd]))`)
)

var virtualIDs = regexp.MustCompile(`^15b3:10(0[24]|1[2468ace])$`)

// IsVirtualID reports whether an ID is that of a ConnectX's virtual function.
func IsVirtualID(id string) bool { return virtualIDs.MatchString(id) }

// DoesRDMA reports whether the device is a network card of a family that can.
func (d *PCIDevice) DoesRDMA() bool {
	if d.Kind == "" && (strings.Contains(d.Name, "ridge") || strings.Contains(d.Name, "Management")) {
		return false
	}
	return d.Kind == PCIInfiniBand || (d.Kind == PCIEthernet || d.Kind == "") && (rdmaNames.MatchString(d.Name) || rdmaIDs.MatchString(d.ID))
}

// XIO3130 is the switch that QEMU plays.
var emulated = regexp.MustCompile(`^(1af4|1b36|15ad|1414):|^104c:823[23]|Red Hat|QEMU|VMware|Hyper-V|XIO3130`)

// IsEmulated reports whether a hypervisor makes the device up.
func (d *PCIDevice) IsEmulated() bool { return emulated.MatchString(d.ID + d.Name) }

// A PCITree is a host's devices.
type PCITree []*PCIDevice

// Find returns the device at an address, or nil.
func (t PCITree) Find(address string) *PCIDevice {
	if i := slices.IndexFunc(t, func(d *PCIDevice) bool { return d.Address == address }); i >= 0 && address != "" {
		return t[i]
	}
	return nil
}

// Add adds devices. What is shown of one that is known replaces what was shown before.
func (t *PCITree) Add(devices ...*PCIDevice) {
	known := map[string]*PCIDevice{}
	for _, d := range *t {
		known[d.Address] = d
	}
	for _, d := range devices {
		old := known[d.Address]
		if old == nil || d.Address == "" {
			*t, known[d.Address] = append(*t, d), d
			continue
		}
		if len(d.ID) > len(old.ID) {
			old.ID, old.At = d.ID, d.At
		}
		old.Parent, old.Kind, old.Name = cmp.Or(d.Parent, old.Parent), cmp.Or(d.Kind, old.Kind), cmp.Or(d.Name, old.Name)
		old.Driver, old.Virtual, old.Denied = cmp.Or(d.Driver, old.Driver), d.Virtual || old.Virtual, d.Denied || old.Denied
		if d.Trained.Known {
			old.Trained, old.Downgraded = d.Trained, d.Downgraded
		}
		old.Capable, old.NUMANode = cmp.Or(d.Capable, old.Capable), cmp.Or(d.NUMANode, old.NUMANode)
		old.MostPayload, old.Payload = cmp.Or(d.MostPayload, old.MostPayload), cmp.Or(d.Payload, old.Payload)
		old.ReadRequest, old.MayRelax = cmp.Or(d.ReadRequest, old.ReadRequest), cmp.Or(d.MayRelax, old.MayRelax)
		old.Redirects = cmp.Or(d.Redirects, old.Redirects)
	}
}

// Chain returns d and the bridges above it, as far up as they are shown.
func (t PCITree) Chain(d *PCIDevice) (chain []*PCIDevice) {
	for ; d != nil && !slices.Contains(chain, d); d = t.Find(d.Parent) {
		chain = append(chain, d)
	}
	return chain
}

// A PCIHop is one link, between a card or a switch's upstream port and the port above it, which may be unknown.
type PCIHop struct{ Lower, Upper *PCIDevice }

// Hops returns the links from d up to the root. A switch's own ports are joined by none, and
// the links of a virtual machine's bridges are not real.
func (t PCITree) Hops(d *PCIDevice) (hops []PCIHop) {
	chain := t.Chain(d)
	if slices.ContainsFunc(chain, (*PCIDevice).IsEmulated) {
		chain = chain[:1]
	}
	for pair := range slices.Chunk(chain, 2) {
		hop := PCIHop{pair[0], new(PCIDevice)}
		if len(pair) == 2 {
			hop.Upper = pair[1]
		}
		hops = append(hops, hop)
	}
	return hops
}

// Trained returns the link's state, which either end shows.
func (h PCIHop) Trained() Fact[pcie.Link] { return cmp.Or(h.Lower.Trained, h.Upper.Trained) }

// Possible returns the best link that both ends can train to. Without the upper end's word, it is the lower's.
func (h PCIHop) Possible() Fact[pcie.Link] {
	possible := h.Lower.Capable
	if upper := h.Upper.Capable; upper.Known && possible.Known {
		possible.V = pcie.Link{Generation: min(possible.V.Generation, upper.V.Generation), Lanes: min(possible.V.Lanes, upper.V.Lanes)}
	}
	return possible
}

// IsUnnamed reports whether nothing says what the device is.
func (d *PCIDevice) IsUnnamed() bool { return d.Kind == "" && d.Name == "" && d.ID == "" }
