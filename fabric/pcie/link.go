// Package pcie is the arithmetic of the path between a NIC and host memory. Start at Path, which gives
// the throughput to expect of a Link and the most that it could carry. effect.go holds what NUMA,
// ordering and an IOMMU have been seen to cost.
package pcie

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A Link is the speed and width that two PCIe ports have trained to, or could.
type Link struct{ Generation, Lanes int }

type generation struct {
	transfers    unit.Rate // on one lane
	coded, plain unit.Rate // bits on the lane, and the data bits among them
	ackDelay     int       // the receiver's part of the time between ACKs, in symbols
}

// Generation 6 packs its packets into flits, so its overheads here are a guess.
var generations = [...]generation{
	1: {2500 * unit.Mbps, 10, 8, 19},
	2: {5 * unit.Gbps, 10, 8, 70},
	3: {8 * unit.Gbps, 130, 128, 115},
	4: {16 * unit.Gbps, 130, 128, 115},
	5: {32 * unit.Gbps, 130, 128, 115},
	6: {64 * unit.Gbps, 256, 242, 115},
}

// LinkAt returns the link that runs at so many GT/s, as lspci and sysfs give a speed. It may not be valid.
func LinkAt(gigatransfers string, lanes int) Link {
	speed, _ := strconv.ParseFloat(strings.TrimSpace(gigatransfers), 64) // zero is no generation's
	return Link{1 + slices.IndexFunc(generations[1:], func(g generation) bool { return g.transfers.Gigabits() == speed }), lanes}
}

// Gigatransfers returns the speed of a valid link, in GT/s.
func (l Link) Gigatransfers() float64 { return generations[l.Generation].transfers.Gigabits() }

// IsValid reports whether PCIe has such a link. A virtual function's, of width 0, is not one.
// The arithmetic of this package needs a valid link.
func (l Link) IsValid() bool {
	return l.Generation >= 1 && l.Generation < len(generations) && slices.Contains([]int{1, 2, 4, 8, 12, 16, 32}, l.Lanes)
}

// Raw returns the link's rate in each direction, after line coding.
func (l Link) Raw() unit.Rate {
	g := generations[l.Generation]
	return g.transfers * unit.Rate(l.Lanes) * g.plain / g.coded
}

// String spells l as a scenario would.
func (l Link) String() string { return fmt.Sprintf("gen%d x%d", l.Generation, l.Lanes) }

// MarshalText is String.
func (l Link) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads gen3 x8, PCIe 4.0 x16, or lspci's Speed 8GT/s, Width x8.
func (l *Link) UnmarshalText(text []byte) error {
	spelling := regexp.MustCompile(`^(?:pcie)?(?:(?:gen)?(\d)(?:\.\d)?|(?:speed)?([\d.]+)gt/s(?:pcie)?)(?:width)?[x×](\d{1,2})$`)
	bare := strings.NewReplacer(" ", "", ",", "", "-", "", "(ok)", "", "(downgraded)", "").Replace(strings.ToLower(string(text)))
	var read Link
	if parts := spelling.FindStringSubmatch(bare); parts != nil {
		read.Generation, _ = strconv.Atoi(parts[1])
		read.Lanes, _ = strconv.Atoi(parts[3])
		if parts[2] != "" {
			read = LinkAt(parts[2], read.Lanes)
		}
	}
	if !read.IsValid() {
		return fmt.Errorf("%.60q is not a PCIe link: write a generation from 1 to 6 and a width of 1, 2, 4, 8, 12, 16 or 32, such as gen4 x16 or 16GT/s x16", text)
	}
	*l = read
	return nil
}
