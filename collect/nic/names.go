package nic

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// names are what different tools call one port.
type names struct{ netdev, rdma, pci, tool string }

// The names that the kernel, udev and the firmware tools give. Others are known only by where they stand.
const (
	netdevName = `eth\d+|en(?:[opsP]\d[a-zA-Z0-9]*|x[0-9a-f]{12})|bond\d+|em\d+|p\d+p\d+|ib\d+`
	rdmaName   = `mlx[45]_(?:bond_)?\d+|bnxt_re(?:_bond)?\d+|irdma\d+|roce(?:en)?[opsP]\d[a-zA-Z0-9]*`
	pciName    = `(?:[0-9a-fA-F]{4,8}:)?[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-7]`
	toolName   = `mt\d+_pci(?:conf|_cr)\d+(?:\.\d)?`
	anyName    = `(` + netdevName + `)|(` + rdmaName + `)|(` + pciName + `)|(` + toolName + `)`
	macAddress = `(?:[0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}`
)

var (
	wholeName   = regexp.MustCompile(`^(?:/dev/mst/|/sys/bus/pci/devices/)?(?:` + anyName + `)(?:/config)?$`)
	nameInTitle = regexp.MustCompile(`(?:^|[^a-zA-Z0-9])(?:` + anyName + `)(?:$|[^a-zA-Z0-9])`)
	plainWord   = regexp.MustCompile(`^\w[\w.-]*$`)
)

func namesOf(match []string) names {
	if match == nil {
		return names{}
	}
	pci := strings.ToLower(match[3])
	if strings.Count(pci, ":") == 1 {
		pci = "0000:" + pci
	}
	return names{match[1], match[2], pci, strings.Replace(match[4], "_pci_cr", "_pciconf", 1)}
}

// mayHoldName spares most words the patterns, which are slow.
func mayHoldName(text string) bool {
	return strings.ContainsAny(text, "0123456789") || strings.Contains(text, "enx")
}

// deviceNamed tells from its form what a word names.
func deviceNamed(word string) names {
	isOtherPath := strings.HasPrefix(word, "/sys/") && !strings.HasPrefix(word, "/sys/bus/")
	if isOtherPath || !mayHoldName(word) {
		return names{}
	}
	return namesOf(wholeName.FindStringSubmatch(word))
}

// namesInTitle returns the device that a title or a file's name mentions, if it mentions just one.
func namesInTitle(title string) names {
	if !mayHoldName(title) {
		return names{}
	}
	at := nameInTitle.FindStringIndex(title)
	if at == nil {
		return names{}
	}
	first := namesOf(nameInTitle.FindStringSubmatch(title))
	second := namesOf(nameInTitle.FindStringSubmatch(title[at[1]:]))
	if first.or(second) != second.or(first) {
		return names{}
	}
	return first.or(second)
}

// namesInPath returns the device whose folder a path goes through.
func namesInPath(path string) names {
	var found names
	var twoBack, previous string
	for part := range strings.SplitSeq(path, "/") {
		switch {
		case word(part) == "":
			found.pci = cmp.Or(deviceNamed(part).pci, found.pci)
		case previous == "net" && (twoBack == "class" || deviceNamed(twoBack).pci != ""):
			found.netdev = part
		case previous == "infiniband" && twoBack == "class", twoBack == "config" && (previous == "rdma_cm" || previous == "irdma"):
			found.rdma = part
		case (previous == "ports" || previous == "tc") && found.rdma != "":
			found.rdma = rdmaPort(found.rdma, part)
		default:
			found = deviceNamed(part).or(found)
		}
		twoBack, previous = previous, part
	}
	return found
}

// rdmaPort names a port of an RDMA device. Nearly all devices have one, so the first takes the device's name.
func rdmaPort(device, port string) string {
	device, _, _ = strings.Cut(device, "/")
	if device == "" || port == "" || port == "1" {
		return device
	}
	return device + "/" + port
}

// word returns a command's argument if it is a name, and not a variable or a pattern.
func word(argument string) string {
	const longest = 64
	if len(argument) > longest || !plainWord.MatchString(argument) {
		return ""
	}
	return argument
}

func (n names) or(other names) names {
	return names{cmp.Or(n.netdev, other.netdev), cmp.Or(n.rdma, other.rdma), cmp.Or(n.pci, other.pci), cmp.Or(n.tool, other.tool)}
}

func (n names) give(to *seen.NIC, at source.Position) {
	for i, name := range []string{n.netdev, n.rdma, n.pci, n.tool} {
		if name != "" {
			*nameFacts(to)[i] = seen.Shown(name, at)
		}
	}
}

func nameFacts(n *seen.NIC) [4]*seen.Fact[string] {
	return [...]*seen.Fact[string]{&n.Netdev, &n.RDMADevice, &n.PCIAddress, &n.ToolDevice}
}

func nameOf(n *seen.NIC) string {
	return cmp.Or(n.RDMADevice.V, n.Netdev.V, n.PCIAddress.V, n.ToolDevice.V, "the port")
}

// A heading is what a loop over devices prints before each, such as "port eth0:" or "=== mlx5_0 ===", if not its bare name.
var heading = regexp.MustCompile(`^(?:[-=#*]+ ?(.*?)[ :]*[-=#*]*|(?i:interface|device|dev|nic|port):? (\S+?):?)$`)

func (r *reader) readHeading(line string) bool {
	name, title := strings.TrimSuffix(line, ":"), ""
	switch spaces, isRuled := strings.Count(line, " "), strings.ContainsAny(line[:1], "-=#*"); {
	case spaces > 1 && !isRuled, strings.HasPrefix(line, "==> "):
		return false
	case spaces > 0 || isRuled:
		match := heading.FindStringSubmatch(line)
		if match == nil {
			return false
		}
		name, title = match[1]+match[2], match[1]
	}
	about := deviceNamed(name)
	if title != "" {
		about = namesInTitle(name)
	}
	if about == (names{}) && r.command.items[name] {
		about.netdev = name
	}
	if about == (names{}) && (title == "" || r.heading == names{}) {
		return false
	}
	r.close()
	r.heading = about
	return true
}
