package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios/document"
)

// Words in a list of hosts.
const (
	everyNode = "all"
	everyNIC  = "*"
	firstNIC  = ""
)

// A role is what a name must stand for.
type role string

const (
	hosts    role = "host"
	switches role = "switch"
	anyNode  role = "host or switch"
)

func (r role) fits(node *topology.Node) bool { return r == anyNode || node.IsSwitch == (r == switches) }

// A directory finds the nodes of a graph by name, in any letter case.
type directory struct {
	*topology.Graph
	ids map[string]topology.NodeID
}

func newDirectory(g *topology.Graph) *directory {
	d := &directory{g, make(map[string]topology.NodeID, len(g.Nodes))}
	for id, node := range g.Nodes {
		d.ids[strings.ToLower(node.Name)] = topology.NodeID(id)
	}
	return d
}

func (d *directory) add(name string, isSwitch bool) topology.NodeID {
	id := d.AddNode(name, isSwitch)
	d.ids[strings.ToLower(name)] = id
	return id
}

func (d *directory) find(name string) (topology.NodeID, bool) {
	id, ok := d.ids[strings.ToLower(name)]
	return id, ok
}

func (d *directory) all(r role) (ids []topology.NodeID) {
	for id := range topology.NodeID(len(d.Nodes)) {
		if r.fits(&d.Nodes[id]) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (d *directory) neighbours(ports []topology.PortID) (names []string) {
	for _, p := range ports {
		names = append(names, d.NodeAt(p.Peer()).Name)
	}
	return slices.Compact(names)
}

// portKey is the same for every spelling of one port.
func portKey(name string) string { return strings.ToLower(nxos.CanonicalPort(name)) }

func (b *builder) node(name document.Text, r role) (topology.NodeID, bool) {
	id, exists := b.names.find(name.V)
	if exists && r.fits(&b.names.Nodes[id]) {
		return id, true
	}
	if b.exhausted() {
		return 0, false
	}
	var known []string
	for _, id := range b.names.all(r) {
		known = append(known, b.names.Nodes[id].Name)
	}
	fix := source.Suggest(name.V, known)
	// Among numbered names the nearest spelling is no likelier than any other.
	if _, numbered := topology.TrailingNumber(name.V); numbered && len(known) > 1 {
		stem := strings.TrimRight(name.V, "0123456789")
		if exists || strings.EqualFold(stem, strings.TrimRight(known[0], "0123456789")) {
			fix = fmt.Sprintf("the %d there are run from %s to %s", len(known), known[0], known[len(known)-1])
		}
	}
	b.fail(name.At, "there is no %s %.60q: %s", r, name.V, fix)
	return 0, false
}

// spanOf reads a range such as h0-h7, h0..h7 or h0-7. The format gives the name for a number.
func spanOf(text string) (format string, first, last int, ok bool) {
	// A name may have dashes of its own, as in rack1-h0-rack1-h7, so try each.
	for _, dash := range []string{"..", "-"} {
		for cut := range len(text) {
			if !strings.HasPrefix(text[cut:], dash) {
				continue
			}
			from, to := text[:cut], text[cut+len(dash):]
			stem, toStem := strings.TrimRight(from, "0123456789"), strings.TrimRight(to, "0123456789")
			first, hasFirst := topology.TrailingNumber(from)
			last, hasLast := topology.TrailingNumber(to)
			if hasFirst && hasLast && (toStem == "" || strings.EqualFold(stem, toStem)) {
				return strings.ReplaceAll(stem, "%", "%%") + "%0" + strconv.Itoa(len(from)-len(stem)) + "d", first, last, true
			}
		}
	}
	return "", 0, 0, false
}

// nodes resolves a name, a range or `all`. It returns nil after a fault.
func (b *builder) nodes(name document.Text, r role) (ids []topology.NodeID) {
	if strings.EqualFold(name.V, everyNode) {
		return b.names.all(r)
	}
	format, first, last, isRange := spanOf(name.V)
	if _, exists := b.names.find(name.V); exists || !isRange {
		if id, ok := b.node(name, r); ok {
			ids = append(ids, id)
		}
		return ids
	}
	if last < first {
		b.fail(name.At, "the range %s runs backwards: put the lower number first", name.V)
	}
	for number := first; number <= last; number++ {
		id, ok := b.node(document.Text{V: fmt.Sprintf(format, number), At: name.At}, r)
		if !ok {
			return nil
		}
		ids = append(ids, id)
	}
	return ids
}

// ports returns the port of a node that has this name, or all of them, or the first.
func (b *builder) ports(id topology.NodeID, name document.Text) []topology.PortID {
	node := &b.names.Nodes[id]
	switch name.V {
	case everyNIC:
		return node.Ports
	case firstNIC:
		return node.Ports[:1]
	}
	known := make([]string, len(node.Ports))
	for i, p := range node.Ports {
		known[i] = b.names.End(p).Port
		if strings.EqualFold(known[i], name.V) || node.IsSwitch && nxos.SamePort(known[i], name.V) {
			return node.Ports[i : i+1]
		}
	}
	b.fail(name.At, "%s has no port %.60q: %s", node.Name, name.V, source.Suggest("", known))
	return nil
}

// portsOf resolves a node or one of its ports.
func (b *builder) portsOf(end document.Text) []topology.PortID {
	name, port := end.V, everyNIC
	if cut := strings.IndexAny(name, ":/"); cut >= 0 {
		name, port = name[:cut], name[cut+1:]
	}
	id, ok := b.node(document.Text{V: name, At: end.At}, anyNode)
	if !ok {
		return nil
	}
	return b.ports(id, document.Text{V: port, At: end.At})
}

// nics resolves a list of hosts, in which a name without a NIC takes the usual one. Under host/* every
// first NIC comes before any second, so that neighbours share a rail. It returns nil after a fault.
func (b *builder) nics(list []document.Text, usual string) (nics []topology.PortID) {
	before, listed := b.count, map[topology.PortID]bool{}
	for _, item := range list {
		for word := range strings.FieldsFuncSeq(item.V, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			for _, nic := range b.nicsOfWord(document.Text{V: word, At: item.At}, usual) {
				if listed[nic] {
					b.fail(item.At, "%s is listed twice: name it once, and use qps for more flows", b.names.PortName(nic))
					return nil
				}
				listed[nic], nics = true, append(nics, nic)
			}
		}
	}
	if b.count == before && len(list) > 0 && len(nics) == 0 {
		b.fail(list[0].At, "this names no host: write, for example, h0")
	}
	if b.count > before || b.exhausted() {
		return nil
	}
	return nics
}

func (b *builder) nicsOfWord(word document.Text, usual string) []topology.PortID {
	name, nic, _ := strings.Cut(word.V, "/")
	var rails [][]topology.PortID
	for _, host := range b.nodes(document.Text{V: name, At: word.At}, hosts) {
		for rail, p := range b.ports(host, document.Text{V: cmp.Or(nic, usual), At: word.At}) {
			if rail == len(rails) {
				rails = append(rails, nil)
			}
			rails[rail] = append(rails[rail], p)
		}
	}
	return slices.Concat(rails...)
}

// nic resolves one NIC: h0/nic1, or a host's first.
func (b *builder) nic(name document.Text) (topology.PortID, bool) {
	if id, exists := b.names.find(name.V); exists && !b.names.Nodes[id].IsSwitch {
		return b.names.Nodes[id].Ports[0], true
	}
	nics := b.nics([]document.Text{name}, firstNIC)
	if len(nics) > 1 {
		b.fail(name.At, "%s is %d NICs: name just one here", name.V, len(nics))
	}
	if len(nics) != 1 {
		return 0, false
	}
	return nics[0], true
}

// named visits the entries of a map whose keys are nodes or ranges, each with the nodes that it names.
func (b *builder) named(byName *document.Node, r role, each func(document.Entry, []topology.NodeID)) {
	if byName == nil {
		return
	}
	isName := func(e document.Entry) bool {
		if b.names == nil {
			return true
		}
		_, exists := b.names.find(e.Key)
		return exists
	}
	for _, split := range byName.Entries {
		for _, entry := range split.Rejoin(isName) {
			var ids []topology.NodeID
			if b.names != nil {
				ids = b.nodes(document.Text{V: entry.Key, At: entry.At}, r)
			}
			each(entry, ids)
		}
	}
}
