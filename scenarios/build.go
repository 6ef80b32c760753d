package scenarios

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

// fileSpec is the top level of a scenario. The parts left as nodes are decoded one by one, so that a
// fault in one does not hide those in the others.
type fileSpec struct {
	At          source.Position
	Version     setting.Value[int]       `key:"version" min:"1" max:"1"`
	Name        document.Text            `key:"name"`
	Description document.Text            `key:"description"`
	Seed        setting.Value[uint64]    `key:"seed"`
	Duration    setting.Value[unit.Time] `key:"duration" min:"1ns" max:"3600s"`
	Warmup      setting.Value[unit.Time] `key:"warmup" max:"3600s"`
	Topology    *document.Node           `key:"topology" need:"{star: {hosts: 3, rate: 100Gbps}}"`
	Routes      []routeSpec              `key:"routes"`
	deviceSpec
	Traffic   []*document.Node `key:"traffic"`
	Workloads *document.Node   `key:"workloads"`
	Workload  document.Text    `key:"workload"`
	Observed  []observedSpec   `key:"observed"`
	Expect    []document.Text  `key:"expect"`
}

// deviceSpec is one layer of device settings: the file's, or those of a set of overrides.
type deviceSpec struct {
	Switch   *document.Node `key:"switch"`
	Switches *document.Node `key:"switches"`
	NIC      *document.Node `key:"nic"`
	Hosts    *document.Node `key:"hosts"`
}

// A builder makes one Scenario, and carries on past faults to find the rest.
type builder struct {
	Scenario
	problems
	decoder document.Decoder
	// thorough also checks the workloads that are not run.
	thorough bool
	// unreadKeys is true when a device key was refused, so that a default stands in its place.
	unreadKeys bool
	// unreadPlatform is true when a platform, or a config that may point to one, was refused.
	unreadPlatform bool
	// timed is true when the file gives a duration, or may have meant to.
	timed bool
	names *directory // nil when the topology is faulty
}

func newBuilder(r recipe) *builder {
	b := &builder{
		recipe:   r,
		scenario: r.library.scenario, seen: map[source.Problem]bool{},
	}
	b.decoder = document.Decoder{Report: b.report, Paths: keyPaths}
	return b
}

func (b *builder) build() (*Scenario, error) {
	files := b.recipe.library
	if files.onDisk {
		b.Inputs = []string{files.scenario}
	}
	spec := fileSpec{Seed: setting.Value[uint64]{V: 1}}
	isSound := document.Decode(b.decoder, b.recipe.root, &spec)
	b.Name = cmp.Or(spec.Name.V, strings.TrimSuffix(filepath.Base(files.scenario), filepath.Ext(files.scenario)))
	b.Description, b.Seed, b.Duration, b.Warmup = spec.Description.V, spec.Seed.V, spec.Duration.V, spec.Warmup.V
	b.timed = b.Duration > 0 || !isSound
	if b.Duration > 0 && b.Warmup >= b.Duration {
		b.conflict(spec.Warmup.Origin.At, "a warmup of %s leaves nothing of the duration, %s: shorten it, or run for longer", b.Warmup, b.Duration)
	}
	if spec.Topology != nil {
		b.buildTopology(spec.Topology)
	}
	if b.names != nil {
		b.addRoutes(spec.Routes)
	}
	b.buildDevices(spec.deviceSpec)
	b.buildTraffic(&spec, isSound)
	b.observe(spec.Observed, isSound)
	for _, claim := range spec.Expect {
		b.Expect = append(b.Expect, b.compile(claim))
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	scenario := b.Scenario
	scenario.Notes, scenario.Masked = b.inFileOrder(b.notes), b.inFileOrder(b.Masked)
	return &scenario, nil
}

func (b *builder) buildDevices(own deviceSpec) {
	before := b.count
	var switches stack[topology.NodeID, *switchBlock]
	var nics stack[topology.PortID, *nicBlock]
	var cpus stack[topology.NodeID, *cpuBlock]
	layers := make([]deviceSpec, 1+len(b.recipe.layers))
	layers[0] = own
	for i, layer := range b.recipe.layers {
		document.Decode(b.decoder, layer, &layers[i+1])
	}
	for _, layer := range layers {
		b.readSwitchLayer(layer, &switches)
		b.readNICLayer(layer, &nics, &cpus)
	}
	b.unreadKeys = b.count > before
	if b.names != nil {
		b.setUpSwitches(&switches, b.setUpNICs(&nics))
		b.setUpCPUs(&cpus)
		b.checkBuffers()
	}
}

// keyPaths lists every key of the format. Names that the user chooses are left out of the paths.
var keyPaths = sync.OnceValue(func() []string {
	under := func(prefix string, paths ...string) []string {
		for i := range paths {
			paths[i] = prefix + "." + paths[i]
		}
		return paths
	}
	var port []string
	for _, path := range settingPaths[device.Port]() {
		if key, inClass := strings.CutPrefix(path, "classes.0."); inClass && addressesRoCE(document.SplitPath(key)[0]) {
			port = append(port, key)
		} else if inClass {
			port = append(port, "classes.N."+key)
		} else if !strings.HasPrefix(path, "classes.") {
			port = append(port, path)
		}
	}
	return slices.Concat(
		document.Paths[fileSpec](),
		under("topology", document.Paths[topologySpec]()...),
		under("traffic", document.Paths[entrySpec]()...),
		under("switch", slices.Concat(switchOwnKeys, settingPaths[device.Switch](), port)...),
		under("nic", append(settingPaths[device.NIC](), "profile")...),
		under("hosts", document.Paths[hostSpec]()...),
		under("hosts.pcie", settingPaths[device.PCIe]()...),
		under("hosts.cpu", append(settingPaths[cpu.Host](), neighboursKey)...),
		under("hosts.cpu."+neighboursKey, settingPaths[cpu.Neighbour]()...),
	)
})

func settingPaths[S any]() (paths []string) {
	for field := range setting.All(new(S)) {
		paths = append(paths, field.Path)
	}
	return paths
}
