// Package scenarios reads a scenario file into a checked experiment. Start at Load; Scenario.Vary
// derives others from it.
//
// build.go holds the order of the work. The file's parts each have a spec struct, which
// scenarios/document fills: topology.go, switches.go, nics.go, traffic.go and observed.go.
package scenarios

import (
	"os"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios/document"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim"
)

// A Scenario is an experiment with what is expected of it and what was seen on the real fabric.
// It must not be changed.
type Scenario struct {
	Name, Description string
	sim.Experiment
	Expect    []*expect.Expectation
	Observed  []Observation
	Workloads []string // in file order; none when the file has plain traffic
	Workload  string   // the one that Flows holds
	// Configs gives each configured switch its most specific config. Switches that share a file
	// share the pointer.
	Configs map[topology.NodeID]*nxos.Config
	Notes   []source.Problem // for standard error; none is a fault
	Masked  []source.Problem // those of the Notes in which a key overrides a config line
	Inputs  []string         // the real files that it was read from

	recipe recipe
	roce   device.Label // of the fabric-wide NIC
	// unnamedNIC is true when some NIC has a profile that nobody chose.
	unnamedNIC bool
}

// A recipe is all that a Scenario is built from.
type recipe struct {
	library     *library
	root        *document.Node
	layers      []*document.Node // overrides of device settings, which go on top of root's
	config      *nxos.Config
	configLines []string
	counters    []CounterFile
	// typed holds the `with` values of the file's observations, which keep their places in it.
	typed map[Override]*document.Node
}

// Load reads the scenario at a path or, when there is no such file, the built-in of that name. The
// error joins a source.Problem for each fault, in file order.
func Load(nameOrPath string, set []Override) (*Scenario, error) {
	files, file, err := readScenario(nameOrPath)
	if err != nil {
		return nil, err
	}
	return load(files, file, set)
}

func readScenario(nameOrPath string) (*library, text.File, error) {
	info, err := os.Stat(nameOrPath)
	if err != nil || info.IsDir() {
		if file, ok := builtInFile(strings.ToLower(nameOrPath) + ".yaml"); ok {
			return &library{scenario: file.Name, builtIn: true}, file, nil
		}
	}
	if os.IsNotExist(err) && !strings.ContainsAny(nameOrPath, `./\`) {
		return nil, text.File{}, source.Problemf(source.Position{}, "%q is neither a file nor a built-in scenario: %s",
			nameOrPath, source.Suggest(nameOrPath, builtInNames()))
	}
	file, err := text.Read(nameOrPath)
	return &library{scenario: file.Name, onDisk: true}, file, err
}

// Parse is Load for text in hand. Paths in it are relative to the folder of file.Name.
func Parse(file text.File, set []Override) (*Scenario, error) {
	return load(&library{scenario: file.Name}, file, set)
}

func load(files *library, file text.File, set []Override) (*Scenario, error) {
	b := newBuilder(recipe{library: files})
	b.thorough = true
	root, err := document.Parse(file.Name, file.Text)
	if b.report(err); root == nil || !b.decoder.Is(root, document.Map, nil) {
		return nil, b.err()
	}
	b.recipe.root, b.recipe.typed = root, map[Override]*document.Node{}
	b.override(set)
	scenario, err := b.build()
	if err != nil {
		return nil, err
	}
	for _, seen := range scenario.Observed {
		if len(seen.With) > 0 {
			_, err := scenario.Vary(Variation{Set: seen.With})
			b.report(err)
		}
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return scenario, nil
}

// A Variation is a change to a Scenario. Its zero fields change nothing.
type Variation struct {
	Set      []Override
	Workload string
	// ConfigLines are typed on every configured switch.
	ConfigLines []string
	// Config replaces every config file. If the scenario has none, every switch takes it.
	Config *nxos.Config
	// Counters replace the counter files under observed.
	Counters []CounterFile
}

// Vary returns s with one more change. It reads no file twice, and is safe for concurrent use.
func (s *Scenario) Vary(v Variation) (*Scenario, error) {
	b := newBuilder(s.recipe)
	b.recipe.configLines = slices.Concat(s.recipe.configLines, v.ConfigLines)
	if v.Config != nil {
		b.recipe.config = v.Config
	}
	if len(v.Counters) > 0 {
		b.recipe.counters = slices.Clone(v.Counters)
	}
	b.override(v.Set)
	if v.Workload != "" {
		b.override([]Override{{"workload", v.Workload}})
	}
	return b.build()
}

// MayStall reports whether an expectation speaks of how the run ends, so that a stall is no accident.
func (s *Scenario) MayStall() bool {
	return slices.ContainsFunc(s.Expect, func(e *expect.Expectation) bool {
		return e.Names("end_reason") || e.Names("flows_finished") || e.Names("deadlocks")
	})
}

// RoCEGroup returns the class that the pfc and ecn keys address at switch port p. At a NIC it is the
// class of the switch port that faces it.
func (s *Scenario) RoCEGroup(p topology.PortID) device.Group {
	for _, side := range []topology.PortID{p, p.Peer()} {
		if port := s.Fabric.Ports[side]; port != nil {
			return port.Classify(s.roce)
		}
	}
	return device.Group(s.roce.CoS)
}
