package snmp

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	mostProblems  = 20
	longestString = 255 // in bytes, as in the MIBs
)

// Holds reports whether a text is a walk with one of the objects that Read knows.
func Holds(f text.File) bool {
	for e := range entries(f) {
		if e.kind != "" || e.isAbsent() {
			return true
		}
		// Any words pass for a string of the quick forms, so a note that starts with an object's name would.
		_, err := e.cell()
		if err == nil && (columns[e.column].syntax != gosnmp.OctetString || strings.HasPrefix(e.value, `"`) || e.namesPort()) {
			return true
		}
	}
	return false
}

func (e *entry) isInterfaceName() bool {
	return (e.column == ifDescr || e.column == ifName) && !e.isAbsent()
}

func (e *entry) namesPort() bool {
	name, _ := e.octets() // Read reports a damaged one
	_, list := nxshow.KeptPort(&seen.Switch{}, plain(name))
	return e.isInterfaceName() && list != nil
}

// Refusal is the error for a walk of something other than an NX-OS switch, such as a server.
func Refusal(f text.File) (err error) {
	for e := range entries(f) {
		if !e.isInterfaceName() {
			continue
		}
		if e.namesPort() {
			return nil
		}
		if err == nil {
			err = source.Problemf(e.at, "no interface in this walk is named as NX-OS names its ports, such as Ethernet1/1")
		}
	}
	return err
}

// Hostnames returns the sysName in a walk, if it has one.
func Hostnames(f text.File) []string {
	for e := range entries(f) {
		if name := e.hostname(); name != "" {
			return []string{name}
		}
	}
	return nil
}

func (e *entry) hostname() string {
	if e.column != sysName || e.isAbsent() {
		return ""
	}
	name, _ := e.octets() // Read reports a damaged one
	return plain(name)
}

// Objects names the objects in a walk, which a second walk of the same switch would not repeat.
func Objects(f text.File) (names []string) {
	for e := range entries(f) {
		if name := columns[e.column].name; e.column != ifDescr && e.column != ifName && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// A reading is a cell and where it stands.
type reading struct {
	cell
	at      source.Position
	is32Bit bool
}

func fact[T any](r reading, v T) seen.Fact[T] { return seen.Shown(v, r.at) }

// A reader holds all the walks of one switch.
type reader struct {
	sw       *seen.Switch
	table    [columnCount][]reading // each in the order of its rows
	ports    map[uint32]*seen.SwitchPort
	named    map[string]*seen.SwitchPort
	problems []error
}

// Read adds the walks of one switch to what is known of it. They are read together, as one may name the
// ports that another counts. What into holds already is kept, and of two walks of an object the later.
func Read(files []text.File, into *seen.Switch) error {
	r := &reader{sw: into, ports: map[uint32]*seen.SwitchPort{}, named: map[string]*seen.SwitchPort{}}
	for _, f := range files {
		r.load(f)
	}
	for c := range columnCount {
		r.order(c)
	}
	if len(r.problems) > 0 {
		return errors.Join(r.problems...)
	}
	r.readSystem()
	if err := r.namePorts(); err != nil {
		return err
	}
	r.readPorts()
	r.readCounters()
	r.readGroups()
	r.readPools()
	r.readNeighbours()
	return nil
}

// order sorts a column, and keeps the last reading of each row.
func (r *reader) order(c column) {
	slices.SortStableFunc(r.table[c], func(a, b reading) int { return a.index.compare(b.index) })
	kept := r.table[c][:0]
	for _, row := range r.table[c] {
		if last := len(kept) - 1; last >= 0 && kept[last].index == row.index {
			if earlier := kept[last]; (c == ifDescr || c == ifName) && earlier.text != row.text {
				r.problem(row.at, "ifIndex %d is %s here, but %s at %s: keep each switch's walks apart", row.index[0], plain(row.text), plain(earlier.text), earlier.at)
			}
			kept = kept[:last]
		}
		kept = append(kept, row)
	}
	r.table[c] = kept
}

func (r *reader) problem(at source.Position, format string, args ...any) {
	if len(r.problems) < mostProblems {
		r.problems = append(r.problems, source.Problemf(at, format, args...))
	}
}

// stopped matches what net-snmp prints when it gives a walk up.
var stopped = regexp.MustCompile(`(?m)^(Timeout: No Response|Error: OID not increasing|Error in packet)`)

func (r *reader) load(f text.File) {
	var found []mib
	name := ""
	for e := range entries(f) {
		if e.isAbsent() {
			continue
		}
		c, err := e.cell()
		if other := e.hostname(); other != "" && cmp.Or(name, other) != other {
			err = fmt.Errorf("names a second switch, %s: keep one switch in each file", other)
		}
		if name = cmp.Or(name, e.hostname()); err != nil {
			r.problem(e.at, "%s %s", columns[e.column].name, err)
			continue
		}
		is32Bit := e.kind == "Counter32" || e.kind == "" && columns[e.column].syntax == gosnmp.Counter32
		r.table[e.column] = append(r.table[e.column], reading{c, e.at, is32Bit})
		if m := columns[e.column].mib; !slices.Contains(found, m) {
			found, r.sw.Sections = append(found, m), append(r.sw.Sections, seen.Section{At: e.at, Kind: m.command()})
		}
	}
	if !strings.Contains(f.Text, "Timeout: ") && !strings.Contains(f.Text, "Error") {
		return
	}
	if span := stopped.FindStringIndex(f.Text); span != nil {
		at := source.Position{File: f.Name, Line: 1 + strings.Count(f.Text[:span[0]], "\n")}
		r.skip(at, "the rest of the walk", "it stopped at "+f.Text[span[0]:span[1]])
	}
}

func (r *reader) skip(at source.Position, kind, why string) {
	r.sw.Sections = append(r.sw.Sections, seen.Section{At: at, Kind: kind, Skipped: why})
}

func (r *reader) get(c column, row index) (reading, bool) {
	i, found := slices.BinarySearchFunc(r.table[c], row, func(a reading, row index) int { return a.index.compare(row) })
	if !found {
		return reading{}, false
	}
	return r.table[c][i], true
}

// ofPorts yields a column's rows that are of the ports that are kept.
func (r *reader) ofPorts(c column) iter.Seq2[*seen.SwitchPort, reading] {
	return func(yield func(*seen.SwitchPort, reading) bool) {
		for _, row := range r.table[c] {
			if port := r.ports[row.index[0]]; port != nil && !yield(port, row) {
				return
			}
		}
	}
}

// plain makes a device's string safe to print.
func plain(s string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s[:min(len(s), longestString)], ""), func(r rune) bool { return !unicode.IsGraphic(r) })
	return strings.TrimSpace(strings.Join(words, " "))
}

// fill leaves a known fact as it is. An empty string or a zero is an agent's way to have no value.
func fill[T comparable](into *seen.Fact[T], row reading, v T) {
	var none T
	if v != none {
		*into = cmp.Or(*into, fact(row, v))
	}
}

var release = regexp.MustCompile(`NX-OS.*, Version ([^\s,]+)`)

func (r *reader) readSystem() {
	for _, row := range r.table[sysName] {
		fill(&r.sw.Name, row, plain(row.text))
	}
	for _, row := range r.table[sysUpTime] {
		r.sw.Uptime = fact(row, time.Duration(row.number)*tick)
	}
	for _, row := range r.table[sysDescr] {
		if match := release.FindStringSubmatch(plain(row.text)); match != nil {
			fill(&r.sw.Release, row, match[1])
		}
		r.sw.Simulated = r.sw.Simulated || capture.Device{Replies: []capture.Reply{{Text: row.text}}}.Pace() != 0
	}
	// A fabric extender is a chassis too, and comes after its switch.
	for _, class := range r.table[entPhysicalClass] {
		if row, ok := r.get(entPhysicalModelName, class.index); ok && class.number == classChassis && !r.sw.Model.Known {
			model := plain(row.text)
			fill(&r.sw.Model, row, model)
			fill(&r.sw.Platform, row, cmp.Or(nxshow.PlatformOf(model), nxshow.PlatformOf("Nexus "+model)))
		}
	}
}

// namePorts maps each ifIndex by its name, as the numbering differs between models.
func (r *reader) namePorts() error {
	for _, port := range slices.Concat(r.sw.Ports, r.sw.Internal) {
		r.named[port.Name] = port
	}
	names := slices.Concat(r.table[ifDescr], r.table[ifName])
	for _, row := range names {
		if r.ports[row.index[0]] == nil {
			if port := r.portNamed(row.text); port != nil {
				r.ports[row.index[0]] = port
			}
		}
	}
	for c := ifMtu; c < columnCount && len(names) == 0; c++ {
		if isOfPorts := columns[c].mib != entityMIB && (c < csqPoolUsed || c > csqPoolTotal); isOfPorts && len(r.table[c]) > 0 {
			return source.Problemf(r.table[c][0].at, "this gives ports only by ifIndex: add the same switch's walk of ifDescr, %s", columns[ifDescr].oid)
		}
	}
	return nil
}

// portNamed returns nil for what is not kept, such as mgmt0 or a VLAN.
func (r *reader) portNamed(name string) *seen.SwitchPort {
	name, list := nxshow.KeptPort(r.sw, plain(name))
	if list != nil && r.named[name] == nil {
		r.named[name] = &seen.SwitchPort{Name: name}
		*list = append(*list, r.named[name])
	}
	return r.named[name]
}

func (r *reader) readPorts() {
	for port, row := range r.ofPorts(ifAlias) {
		fill(&port.Description, row, plain(row.text))
	}
	for port, row := range r.ofPorts(ifMtu) {
		fill(&port.MTU, row, unit.Bytes(row.number))
	}
	for port, row := range r.ofPorts(ifHighSpeed) {
		fill(&port.Rate, row, unit.Rate(min(row.number, math.MaxUint32))*unit.Mbps)
	}
	for port, row := range r.ofPorts(ifPhysAddress) {
		fill(&port.MAC, row, macIn(row.text))
	}
	for port, row := range r.ofPorts(ifOperStatus) {
		if row.number != statusUnknown && row.number != 0 {
			port.Up = cmp.Or(port.Up, fact(row, row.number == statusUp))
		}
	}
	for port, row := range r.ofPorts(ifCounterDiscontinuityTime) {
		port.Discontinuity = fact(row, time.Duration(row.number)*tick)
	}
}

func (r *reader) readPools() {
	if len(r.sw.Pools) > 0 { // the same ones, by other names
		return
	}
	pools := map[index]*seen.Pool{}
	for c := csqPoolUsed; c <= csqPoolTotal; c++ {
		for _, row := range r.table[c] {
			if pools[row.index] == nil {
				pools[row.index] = &seen.Pool{Name: fmt.Sprintf("entity %d instance %d pool %d", row.index[0], row.index[1], row.index[2])}
				r.sw.Pools = append(r.sw.Pools, pools[row.index])
			}
			*poolFacts(pools[row.index])[c-csqPoolUsed] = fact(row, row.number)
		}
	}
}

// poolFacts are in the order of the columns from csqPoolUsed.
func poolFacts(p *seen.Pool) [4]*seen.Fact[uint64] {
	return [...]*seen.Fact[uint64]{&p.Used, &p.Free, &p.Peak, &p.Size}
}
