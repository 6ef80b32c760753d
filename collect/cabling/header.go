package cabling

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
)

// A kind is what a column holds.
type kind = int

// A heading is of the first kind that one of its words names, so "switch port" is a port.
const (
	channelColumn kind = iota
	rateColumn
	lengthColumn
	portColumn
	deviceColumn
	kinds
)

var (
	kindWords = [kinds][]string{
		channelColumn: {"channel", "portchannel", "lag"},
		rateColumn:    {"speed", "rate"},
		lengthColumn:  {"length"},
		portColumn:    {"port", "interface", "intf", "nic", "netdev", "termination"},
		deviceColumn: {
			"device", "switch", "host", "hostname", "node", "server", "system", "peer", "neighbor", "neighbour",
			"from", "to", "source", "src", "destination", "dest", "dst",
		},
	}
	sideWords   = []string{"a", "b", "z", "1", "2", "local", "remote"}
	fillerWords = []string{"side", "end", "name", "cable", "link", "s"}
	bareUnits   = map[string]string{
		"g": "Gbps", "gb": "Gbps", "gbit": "Gbps", "gbps": "Gbps", "mb": "Mbps", "mbit": "Mbps", "mbps": "Mbps",
		"m": "m", "cm": "cm", "km": "km", "meters": "m", "metres": "m",
	}
)

type column struct {
	index int
	words []string // none for a column that the table lacks
}

func (c column) has(word string) bool { return slices.Contains(c.words, word) }

func (c column) bareUnit() string { return bareUnits[c.words[len(c.words)-1]] + c.perSecond() }

// perSecond gives the unit of a heading such as "speed (Gb/s)".
func (c column) perSecond() string {
	if last := len(c.words) - 1; last > 0 && c.words[last] == "s" {
		return bareUnits[c.words[last-1]]
	}
	return ""
}

// A layout lists the columns of each kind. A device and its port have the same place in their lists.
type layout [kinds][]column

func isHeader(row []string) bool {
	l := readHeader(row)
	return len(l[deviceColumn]) == 2 && len(l[portColumn]) == 2
}

var (
	spacedDigits = strings.NewReplacer("1", " 1", "2", " 2")
	brackets     = strings.NewReplacer("[", "(", "（", "(")
)

func words(heading string) []string {
	return strings.Split(strings.ToLower(text.Heading(spacedDigits.Replace(heading))), "_")
}

func readHeader(row []string) (l layout) {
	for index, cell := range row {
		c := column{index, words(cell)}
		// A quantity in an unknown unit must be refused, not left out.
		if name, _, hasUnit := strings.Cut(brackets.Replace(cell), "("); hasUnit {
			if k, ok := (column{words: words(name)}).kind(); ok && (k == rateColumn || k == lengthColumn) {
				l[k] = append(l[k], c)
				continue
			}
		}
		if k, ok := c.kind(); ok {
			l[k] = append(l[k], c)
		}
	}
	devices, ports := l[deviceColumn], l[portColumn]
	if len(devices) != 2 || len(ports) == 0 || len(ports) > 2 {
		return l
	}
	if len(ports) == 1 {
		ports = append(ports, column{})
	}
	straight, crossed := ports[0].kinship(devices[0])+ports[1].kinship(devices[1]), ports[0].kinship(devices[1])+ports[1].kinship(devices[0])
	if crossed > straight || crossed == straight && ports[1].words == nil && ports[0].index > devices[1].index {
		slices.Reverse(ports)
	}
	l[portColumn] = ports
	return l
}

// kind passes over a heading with a word of unknown meaning, such as "device type" or "UDP port".
func (c column) kind() (found kind, ok bool) {
	found = kinds
	for _, word := range c.words {
		k := slices.IndexFunc(kindWords[:], func(words []string) bool { return slices.Contains(words, word) })
		switch {
		case k >= 0:
			found = min(found, k)
		case !slices.Contains(sideWords, word) && !slices.Contains(fillerWords, word) && bareUnits[word] == "":
			return 0, false
		}
	}
	if found == kinds && c.has("side") && c.has("name") { // NetBox's side_a_name
		found = portColumn
	}
	return found, found < kinds
}

// kinship counts the signs that port column c belongs to a device column.
func (c column) kinship(device column) (signs int) {
	for _, word := range c.words {
		if device.has(word) && !slices.Contains(fillerWords, word) {
			signs++
		}
	}
	// A NIC is a host's, and a port with no fellow is a switch's.
	if (c.has("nic") || c.has("netdev") || c.words == nil) && !device.has("switch") {
		signs++
	}
	return signs
}
