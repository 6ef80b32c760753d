// Package lspci reads the output of lspci, from the bare list to -vvv, whole or cut down by grep. Start at Read.
// fields.go has a device's lines, and tree.go the drawing of -t. The layouts are those of pciutils' lspci.c,
// ls-caps.c and ls-tree.c.
package lspci

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// MostDevices is far above the thousand or two of a host with every virtual function on.
const MostDevices = 16384

const (
	address = `(?:([0-9a-fA-F]{4,8}):)?([0-9a-fA-F]{2}):([01][0-9a-fA-F])\.([0-7])`
	// The names of classes end in few words. Asking for one keeps out the kernel's log, which has addresses too.
	className = `[A-Za-z0-9 /()-]{0,40}?(?i:controller|bridge|peripheral|infiniband|accelerators|instrumentation|counters|device|smbus|bus|pic|co-processor|class|iommu|memory|collector)`
)

var (
	// A heading may stand anywhere, as a web page runs lines together.
	heading      = regexp.MustCompile(`(?:^|[\s/])` + address + `\s+(?:(?:Class )?([0-9a-f]{4})|(` + className + `)(?: \[([0-9a-f]{4})\])?):\s`)
	addressShape = regexp.MustCompile(`:[01][0-9a-fA-F]\.[0-7]\s`)
	numbers      = regexp.MustCompile(`(?:^|\[)([0-9a-f]{4}:[0-9a-f]{4})(?:\]|\s|$)`)
	afterName    = regexp.MustCompile(` \[[0-9a-f]{4}:[0-9a-f]{4}\]| \((?:rev|prog-if) | (?:Subsystem|Control|Physical Slot|Flags|Capabilities|Lnk\w+):`)
	selected     = regexp.MustCompile(`\blspci\b[^|]*?\s-\w*s\s*` + `(?:([0-9a-fA-F]{4,8}):)?([0-9a-fA-F]{1,2}):([01]?[0-9a-fA-F])(?:\.([0-7]))?`)
	ofVendor     = regexp.MustCompile(`\blspci\b[^|]*?\s-\w*d\s*([0-9a-f]{4}:)`)
)

type reader struct {
	at      source.Position
	devices []*seen.PCIDevice
	// device is the one that the next field is of; nil before the first after a command.
	device *seen.PCIDevice
	said   map[string]bool // its fields so far
	// asked is what the command says of the devices that it prints.
	asked   seen.PCIDevice
	bridges map[string]string // the address of the bridge above each bus
	tree    tree
}

// Holds reports whether the file has a device's heading or fields, or a tree.
func Holds(file text.File) bool {
	likely := strings.Contains(file.Text, "Lnk") || strings.Contains(file.Text, "MaxReadReq") || strings.Contains(file.Text, "]-") || addressShape.MatchString(file.Text)
	return likely && len(read(file, 1).devices) > 0
}

// Read adds the devices of one host's file.
func Read(file text.File, into *seen.Host) error {
	r := read(file, MostDevices+1)
	if len(r.devices)+len(into.PCI) > MostDevices {
		return source.Problemf(r.at, "more than %d PCI devices on one host: save each host's lspci in its own file", MostDevices)
	}
	for _, d := range r.devices {
		bus, _, _ := strings.CutLast(d.Address, ":")
		d.Parent = cmp.Or(d.Parent, r.bridges[bus])
	}
	if len(r.devices) > 0 {
		into.PCI.Add(r.devices...)
		into.Sections = append(into.Sections, seen.Section{At: r.devices[0].At, Kind: "lspci"})
	}
	return nil
}

// Claims returns what a second file of the same host would not show again: the links of its cards.
func Claims(file text.File) (claims []string) {
	for _, d := range read(file, MostDevices).devices {
		if d.Trained.Known {
			claims = append(claims, "the link of "+d.Address)
		}
	}
	return claims
}

func read(file text.File, most int) *reader {
	r := &reader{bridges: map[string]string{}}
	for _, block := range sysroot.Blocks(file) {
		r.command(block.Command)
		for at, line := range block.AllLines() {
			if r.at = at; len(r.devices) >= most {
				return r
			}
			r.line(line)
		}
	}
	return r
}

func (r *reader) command(typed string) {
	r.device, r.asked, r.tree = nil, seen.PCIDevice{}, nil
	if m := selected.FindStringSubmatch(typed); m != nil {
		r.asked.Address = spell(m[1], m[2], m[3], m[4])
	}
	if m := ofVendor.FindStringSubmatch(typed); m != nil {
		r.asked.ID = m[1]
	}
}

// spell writes an address as sysfs does.
func spell(domain, bus, slot, function string) string {
	return fmt.Sprintf("%04x:%02x:%02x.%x", hex(domain), hex(bus), hex(slot), hex(function))
}

// hex reads digits that a pattern has checked. None are zero.
func hex(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 32)
	return n
}

func (r *reader) line(line string) {
	if r.branch(line) {
		return
	}
	var headings [][]int
	if strings.Contains(line, ".") && addressShape.MatchString(line) {
		headings = heading.FindAllStringSubmatchIndex(line, MostDevices+1)
	}
	headings = append(headings, []int{len(line)})
	r.fields(line[:headings[0][0]])
	for i, at := range headings[:len(headings)-1] {
		group := func(n int) string { return line[max(at[2*n], 0):max(at[2*n+1], 0)] }
		rest := strings.TrimSpace(line[at[1]:headings[i+1][0]])
		d := r.open(seen.PCIDevice{Address: spell(group(1), group(2), group(3), group(4)), Kind: kindOf(group(6), group(5)+group(7))})
		describe(d, rest)
		r.fields(rest)
	}
}

func (r *reader) open(d seen.PCIDevice) *seen.PCIDevice {
	d.At = r.at
	r.devices, r.device, r.said = append(r.devices, &d), &d, map[string]bool{}
	return &d
}

func describe(d *seen.PCIDevice, words string) {
	const longest = 200
	words = words[:min(len(words), longest)]
	if m := numbers.FindStringSubmatch(words); m != nil {
		d.ID = m[1]
	}
	name := strings.ToValidUTF8(afterName.Split(words, 2)[0], "")
	if d.ID == "" || !strings.HasPrefix(name, d.ID) {
		d.Name = name
	}
	d.Virtual = strings.Contains(name, "Virtual Function") || seen.IsVirtualID(d.ID)
}

func kindOf(name, code string) seen.PCIKind {
	if code != "" {
		return seen.KindOfClass(uint16(hex(code)))
	}
	switch name = strings.ToLower(name); name {
	case "infiniband controller", "infiniband":
		return seen.PCIInfiniBand
	case "ethernet controller", "network controller":
		return seen.PCIEthernet
	case "3d controller", "vga compatible controller", "display controller", "processing accelerators":
		return seen.PCIGPU
	case "pci bridge":
		return seen.PCIBridge
	}
	return seen.PCIOther
}
