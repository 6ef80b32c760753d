package nxos

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const (
	ethernet          = "Ethernet"
	portChannel       = "port-channel"
	highestPortNumber = 4096
)

// portName matches a type, which may be cut short, and numbers such as 1/5 or 1/5/2.
var portName = regexp.MustCompile(`^([A-Za-z][A-Za-z-]*) *((?:\d{1,4}/){0,3})(\d{1,4})`)

// A port is an Ethernet port or a port-channel, split before its last number.
type port struct {
	stem   string // such as Ethernet1/
	number int
}

func (p port) String() string { return p.stem + strconv.Itoa(p.number) }

// cutPort reads the port that s starts with.
func cutPort(s string) (p port, rest string, ok bool) {
	match := portName.FindStringSubmatch(s)
	if match == nil {
		return port{}, s, false
	}
	switch kind, slots := match[1], match[2]; {
	case slots != "" && abbreviates(kind, ethernet):
		p.stem = ethernet
		for slot := range strings.SplitSeq(strings.TrimSuffix(slots, "/"), "/") {
			p.stem += cmp.Or(strings.TrimLeft(slot, "0"), "0") + "/"
		}
	case slots == "" && len(kind) > 1 && abbreviates(kind, portChannel):
		p.stem = portChannel
	default:
		return port{}, s, false
	}
	p.number, _ = strconv.Atoi(match[3]) // four digits at most
	return p, s[len(match[0]):], true
}

func abbreviates(short, full string) bool {
	return len(short) <= len(full) && strings.EqualFold(short, full[:len(short)])
}

// stanzaName returns the full name of an Ethernet port or a port-channel, and other names unchanged.
func stanzaName(name string) string {
	if p, rest, ok := cutPort(strings.TrimSpace(name)); ok && rest == "" {
		return p.String()
	}
	return name
}

// CanonicalPort spells Eth1/5, e1/5 and "ethernet 1/5" as Ethernet1/5. Other names are unchanged.
func CanonicalPort(name string) string {
	if full := stanzaName(name); strings.HasPrefix(full, ethernet) {
		return full
	}
	return name
}

// SamePort reports whether two spellings name one port.
func SamePort(a, b string) bool { return stanzaName(a) == stanzaName(b) }

// startsWithPort tells an interface line for ports from one for a VLAN, a subinterface or a sentence.
func startsWithPort(list string) bool {
	_, rest, ok := cutPort(list)
	rest = strings.TrimSpace(rest)
	return ok && (rest == "" || rest[0] == '-' || rest[0] == ',')
}

// expandPorts reads a list such as "eth1/1-4, eth1/7".
func expandPorts(list string) ([]string, error) {
	var names []string
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		first, rest, ok := cutPort(item)
		last := first
		if to, isRange := strings.CutPrefix(strings.TrimSpace(rest), "-"); ok && isRange {
			to = strings.TrimSpace(to)
			if last, rest, ok = cutPort(to); !ok {
				last, rest, ok = cutPort(first.stem + to)
			}
		}
		if !ok || rest != "" || last.stem != first.stem || last.number < first.number {
			return nil, fmt.Errorf("%.40q is not a port or a range of ports: write it as Ethernet1/5 or Ethernet1/5-8", item)
		}
		if len(names)+last.number-first.number >= highestPortNumber {
			return nil, fmt.Errorf("the line names more than %d ports: name only those that the switch has", highestPortNumber)
		}
		for p := first; p.number <= last.number; p.number++ {
			names = append(names, p.String())
		}
	}
	return names, nil
}

// ComparePorts puts Ethernet1/9 before Ethernet1/10.
func ComparePorts(a, b string) int {
	stemA, stemB := strings.TrimRightFunc(a, unicode.IsDigit), strings.TrimRightFunc(b, unicode.IsDigit)
	return cmp.Or(len(stemA)-len(stemB), strings.Compare(stemA, stemB), len(a)-len(b), strings.Compare(a, b))
}

// ListPorts names a few ports and counts the rest.
func ListPorts(names []string) string {
	const mostNamed = 4
	if len(names) <= mostNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed-1], ", "), len(names)-mostNamed+1)
}
