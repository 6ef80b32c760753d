package scenarios

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
	"github.com/rocelab/rocelab/scenarios/expect"
)

// An Observation is something seen on the real fabric: a file of counters, or a claim.
type Observation struct {
	Name string
	At   source.Position
	// Required is true when an explanation must agree with it.
	Required bool

	File string
	// Counters have Node and Peer filled in, except on ports outside the topology.
	Counters []counter.Port
	Interval unit.Time // over which they were counted; zero when unknown

	With []Override // how the fabric differed from the scenario at the time
	// Saw is the claim. When, if not nil, is the condition under which it was seen.
	When, Saw *expect.Expectation
}

// A CounterFile is a device's counter table.
type CounterFile struct {
	File     text.File
	Device   string // the switch that printed it; needed when several have the same port names
	Interval unit.Time
}

type observedSpec struct {
	At       source.Position
	Name     document.Text            `key:"name"`
	File     document.Text            `key:"file" short:"true"`
	Device   document.Text            `key:"device"`
	Interval setting.Value[unit.Time] `key:"interval" min:"1ns"`
	Saw      document.Text            `key:"saw"`
	When     document.Text            `key:"when"`
	With     *document.Node           `key:"with"`
	Required setting.Value[bool]      `key:"required"`
}

func (b *builder) observe(specs []observedSpec, isSound bool) {
	for _, given := range b.recipe.counters {
		at := source.Position{File: given.File.Name}
		b.addCounters(Observation{At: at, Interval: given.Interval}, given.File, document.Text{V: given.Device, At: at})
	}
	for _, spec := range specs {
		seen := Observation{Name: spec.Name.V, At: spec.At, Interval: spec.Interval.V, With: b.readWith(spec.With)}
		isFile, isClaim := spec.File.V != "", spec.Saw.V != ""
		switch {
		case !isFile && !isClaim && !isSound:
		case isFile == isClaim:
			b.fail(spec.At, "an observation is a file of counters or something that you saw: give either file or saw")
		case isClaim && (spec.Device.V != "" || spec.Interval.IsSet()):
			b.fail(spec.At, "device and interval describe a file of counters: remove them from beside saw")
		case isClaim:
			seen.Name, seen.Required = cmp.Or(seen.Name, spec.Saw.V), spec.Required.V
			seen.Saw, seen.When = b.compile(spec.Saw), b.compile(spec.When)
			b.Observed = append(b.Observed, seen)
		case spec.When.V != "" || spec.With != nil || spec.Required.IsSet():
			b.fail(spec.At, "with, when and required go with saw: counters are always required, and of the fabric as described")
		case len(b.recipe.counters) == 0:
			if file, ok := b.read(spec.File); ok {
				b.addCounters(seen, file, spec.Device)
			}
		}
	}
}

func (b *builder) readWith(with *document.Node) (set []Override) {
	if with == nil {
		return nil
	}
	for _, entry := range with.Entries {
		for _, leaf := range entry.Leaves() {
			o := Override{strings.Join(leaf.Path(), "."), leaf.Value.String()}
			set = append(set, o)
			if b.thorough { // variations share the map, and only read it
				b.recipe.typed[o] = leaf.Value
			}
		}
	}
	return set
}

func (b *builder) addCounters(seen Observation, file text.File, printer document.Text) {
	rows, err := b.recipe.library.tables.get(file, nxshow.ReadPFCTable)
	if b.report(err); err != nil || b.names == nil {
		return
	}
	candidates := b.names.all(switches)
	if printer.V != "" {
		id, ok := b.node(printer, switches)
		if !ok {
			return
		}
		candidates = []topology.NodeID{id}
	}
	seen.Name, seen.Required, seen.File = cmp.Or(seen.Name, filepath.Base(file.Name)), true, file.Name
	seen.Counters = slices.Clone(rows)
	if b.place(seen, candidates) == 0 {
		b.note(seen.At, "no port in %s is in the topology, so its counters say nothing of this fabric", file.Name)
	}
	b.Observed = append(b.Observed, seen)
}

// place finds each row's port among the given switches, and returns how many it found.
func (b *builder) place(seen Observation, candidates []topology.NodeID) (found int) {
	g, byName := b.names, map[string][]topology.PortID{}
	for _, id := range candidates {
		for _, p := range g.Nodes[id].Ports {
			name := portKey(g.End(p).Port)
			byName[name] = append(byName[name], p)
		}
	}
	for i := range seen.Counters {
		row := &seen.Counters[i]
		switch ports := byName[portKey(row.Port)]; len(ports) {
		case 0:
			row.Node = ""
		case 1:
			row.Node, row.Port, row.Peer = g.NodeAt(ports[0]).Name, g.End(ports[0]).Port, g.PortName(ports[0].Peer())
			found++
		default:
			first, second := g.NodeAt(ports[0]).Name, g.NodeAt(ports[1]).Name
			b.fail(seen.At, "both %s and %s have a port %s: say which printed the table, as in {file: %s, device: %[1]s}",
				first, second, row.Port, filepath.Base(seen.File))
		}
	}
	return found
}
