package nic

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

const firmwareQuery kind = "mlxconfig"

// A cardState holds the rows that end in _P1, _P2 and so on. The block's NIC holds those of the whole card.
type cardState struct {
	ports   map[int]*seen.NIC
	columns int // zero if there was no header
	refused bool
}

var firmwareLayouts = []layout{
	line(firmwareQuery, opens, `Device #\d+:`, nothing),
	line(firmwareQuery, stands, `Device type: ((?:ConnectX|BlueField)\S*)`, func(r *reader, m []string) {
		r.enter(firmwareQuery, r.block.about, "type")
		r.nic().Model = here(r, m[1])
	}),
	line(firmwareQuery, follows, `(?:PCI device|Device): (\S+)`, func(r *reader, m []string) {
		r.block.about = cmp.Or(deviceNamed(m[1]), r.block.about)
	}),
	line(firmwareQuery, stands, `Configurations: ((?:Default )?(?:Current )?)Next Boot( New)?`, func(r *reader, m []string) {
		card := &r.block.card
		card.columns = 1 + len(strings.Fields(m[1]))
		if card.refused = m[2] != ""; card.refused {
			r.note(r.at, firmwareQuery, "values that are being set take effect only after a reboot: query the card with -e")
		}
	}),
	line(firmwareQuery, stands, `(?:\* ?)?(?:RO )?(`+firmwareNames()+`)(?:_P([1-8]))?((?: (?:\w+\(\w*\)?|\d\w*|True|False))*)`, readFirmwareRow),
}

// cardRows are the rows that are not DCQCN parameters. Each gets the value's name, if it has one, and its number.
var cardRows = map[string]func(r *reader, n *seen.NIC, name string, value uint64){
	"ROCE_CC_PRIO_MASK": func(r *reader, n *seen.NIC, _ string, mask uint64) {
		n.StartsOn = here(r, device.PrioritySet(mask))
	},
	"ROCE_CC_LEGACY_DCQCN": func(r *reader, n *seen.NIC, _ string, only uint64) {
		if !n.RunsDCQCN.Known || only == 0 {
			n.RunsDCQCN = here(r, only != 0)
		}
	},
	"USER_PROGRAMMABLE_CC": func(r *reader, n *seen.NIC, _ string, on uint64) {
		if on != 0 {
			n.RunsDCQCN = here(r, false)
		}
	},
	"RDMA_SELECTIVE_REPEAT_EN": func(r *reader, n *seen.NIC, _ string, on uint64) {
		if on != 0 { // off, a register may still turn it on
			r.set(n, "transport.recovery", string(device.SelectiveRepeat))
		}
	},
	"LINK_TYPE": func(r *reader, n *seen.NIC, name string, _ uint64) {
		if name == "IB" || name == "ETH" {
			n.InfiniBand = here(r, name == "IB")
		}
	},
}

func firmwareNames() string {
	all := slices.Concat(slices.Collect(maps.Keys(cardRows)), slices.Collect(maps.Keys(parameters)))
	slices.Sort(all)
	return strings.ToUpper(strings.Join(all, "|"))
}

var namedValue = regexp.MustCompile(`^(\w+)\((\w+)\)$`)

func readFirmwareRow(r *reader, m []string) {
	name, values := m[1], strings.Fields(m[3])
	if r.block.card.refused {
		return
	}
	if columns := r.block.card.columns; columns != 0 && len(values) != columns || len(values) != 1 && len(values) != 3 && columns == 0 {
		r.problem("%s has %d values, which is not one for each column, so the output is cut off: save all of it", name, len(values))
		return
	}
	// With -e the columns are Default, Current and Next Boot.
	valueName, digits := "", values[max(0, len(values)-2)]
	if parts := namedValue.FindStringSubmatch(digits); parts != nil {
		valueName, digits = parts[1], parts[2]
	}
	value, ok := r.number(name, cmp.Or(map[string]string{"True": "1", "False": "0"}[digits], digits), 32)
	if !ok {
		return
	}
	r.enter(firmwareQuery, r.block.about, name+m[2])
	n := r.nic()
	if port, err := strconv.Atoi(m[2]); err == nil {
		n = cmp.Or(r.block.card.ports[port], new(seen.NIC))
		put(&r.block.card.ports, port, n)
	}
	if row := cardRows[name]; row != nil {
		row(r, n, valueName, value)
	} else {
		r.set(n, parameters[strings.ToLower(name)], strconv.FormatUint(value, 10))
	}
}

// finishCard gives each port its rows. A query of any function lists all ports, and port N is function N-1.
func (r *reader) finishCard(b *block) {
	numbers := slices.Sorted(maps.Keys(b.card.ports))
	if len(numbers) == 0 {
		b.nic.Stored = maps.Clone(b.nic.Settings)
		r.add(b, b.nic, b.about)
		return
	}
	var ports []*seen.NIC
	for _, number := range numbers {
		n := b.card.ports[number]
		merge(n, b.nic)
		n.Stored = maps.Clone(n.Settings)
		ports = append(ports, n)
	}
	about := b.about
	if about.pci == "" && about.tool == "" {
		about.pci = pciOf(r.target().host, about)
	}
	switch {
	case about.pci != "" || about.tool != "":
		for i, number := range numbers {
			r.add(b, ports[i], about.function(number-1))
		}
	case storeAlike(ports):
		r.add(b, ports[0], about)
	default:
		r.note(b.at, b.kind, "its ports' settings differ, and nothing shows which port is which: query the card by its PCI address")
	}
}

func pciOf(host *seen.Host, about names) string {
	var asked seen.NIC
	about.give(&asked, host.Name.At)
	for _, n := range host.NICs {
		if shareName(n, &asked) {
			return n.PCIAddress.V
		}
	}
	return ""
}

// function names another PCI function of the same card.
func (n names) function(number int) names {
	var sibling names
	suffix := "." + strconv.Itoa(number)
	if card, _, ok := strings.Cut(n.pci, "."); ok {
		sibling.pci = card + suffix
	}
	if card, _, _ := strings.Cut(n.tool, "."); card != "" {
		sibling.tool = card + strings.TrimSuffix(suffix, ".0")
	}
	return sibling
}
