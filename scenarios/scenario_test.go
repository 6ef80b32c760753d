package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/sim"
)

const (
	dumbbell = "topology: {dumbbell: {hosts_per_side: 2, rate: 40G, uplink_rate: 100G}}\n"
	oneFlow  = "traffic: [{flow: {from: h0, to: h2, size: 1MB}}]\n"
	plain    = dumbbell + oneFlow
)

func overrides(t *testing.T, flags ...string) (set []Override) {
	t.Helper()
	for _, flag := range flags {
		o, err := ParseOverride(flag)
		if err != nil {
			t.Fatal(err)
		}
		set = append(set, o)
	}
	return set
}

func parse(t *testing.T, yaml string, flags ...string) *Scenario {
	t.Helper()
	s, err := Parse(text.File{Name: "s.yaml", Text: yaml}, overrides(t, flags...))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func vary(t *testing.T, s *Scenario, v Variation) *Scenario {
	t.Helper()
	varied, err := s.Vary(v)
	if err != nil {
		t.Fatal(err)
	}
	return varied
}

// inFolder writes files, given as names and contents, to a new working directory.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file[0]), 0o700), os.WriteFile(file[0], []byte(file[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func portNamed(t *testing.T, s *Scenario, name string) topology.PortID {
	t.Helper()
	for p := range topology.PortID(s.Fabric.PortCount()) {
		if s.Fabric.PortName(p) == name {
			return p
		}
	}
	t.Fatalf("no port %s", name)
	return 0
}

// values spells settings of the named switch port or NIC; an unset one is a dash.
func values(t *testing.T, s *Scenario, port string, paths ...string) string {
	t.Helper()
	p, words := portNamed(t, s, port), make([]string, len(paths))
	for i, path := range paths {
		field, err := setting.Find(cmp.Or(s.Fabric.Ports[p], new(device.Port)), strings.Split(path, "."))
		if nic := s.Fabric.NICs[p]; nic != nil {
			field, err = setting.Find(nic, strings.Split(path, "."))
		}
		if err != nil {
			t.Fatal(err)
		}
		if words[i] = field.Text(); field.Origin().Provenance == "" {
			words[i] = "-"
		}
	}
	return strings.Join(words, " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	s := parse(t, plain)
	equal(t, fmt.Sprint(s.Name, " ", s.Seed, s.Duration, s.Fabric.Links[0].Delay, s.Inputs, s.Notes), "s 1 0s 1us [] []")
	equal(t, s.Fabric.SwitchAt(1).Platform+" "+s.Fabric.NICs[0].Profile, "generic dcqcn-paper")
	equal(t, values(t, s, "s0:Ethernet1/1", "classes.3.pfc.enabled", "classes.3.ecn.enabled", "classes.0.pfc.enabled"), "true true -")
}

func TestOverridesReachAnyPath(t *testing.T) {
	s := parse(t, plain+"warmup: 1ms", "seed=18446744073709551615", "traffic.0.flow.size=2MB", "traffic[1]={flow: {from: h1, to: h5, size: 3MB}}",
		"topology.dumbbell.hosts_per_side=3", "warmup=null", "expect.0=totals.drops == 0")
	equal(t, fmt.Sprint(s.Seed, s.Flows[0].Size, s.Flows[1].Size, len(s.Fabric.Nodes), s.Warmup), "18446744073709551615 2MB 3MB 8 0s")
	equal(t, s.Expect[0].Text, "totals.drops == 0")
	for _, flag := range []string{"seed", "=1", "seed="} {
		if _, err := ParseOverride(flag); err == nil {
			t.Errorf("%q is taken for an override", flag)
		}
	}
}

func TestWorkloads(t *testing.T) {
	s := parse(t, dumbbell+`workloads:
  one: [{flow: {from: h0, to: h2, size: 1MB}}]
  v1.5: [{incast: {to: h2, size: 1MB}}]`)
	equal(t, fmt.Sprint(s.Workloads, s.Workload, len(s.Flows)), "[one v1.5]one1")
	second := vary(t, s, Variation{Workload: "v1.5"})
	equal(t, len(vary(t, second, Variation{Set: overrides(t, "seed=2")}).Flows), 3)
	replaced := vary(t, second, Variation{Set: overrides(t, "traffic=[{permutation: {size: 1MB}}]")})
	equal(t, fmt.Sprint(replaced.Workloads, len(replaced.Flows), len(s.Flows)), "[] 4 1")
}

func TestVaryIsCumulativeAndConcurrent(t *testing.T) {
	inFolder(t, "s.yaml", plain+"switch.config: c.txt\nexpect: totals.drops == 0", "c.txt", nexusConfig)
	base, err := Load("s.yaml", overrides(t, "switch.pfc.xoff=50KB"))
	if err = errors.Join(err, os.Remove("c.txt"), os.Remove("s.yaml")); err != nil {
		t.Fatal(err)
	}
	base = vary(t, base, Variation{Set: overrides(t, "nic.mtu=512")})
	varied, errs := make([]*Scenario, 8), make([]error, 8)
	var group sync.WaitGroup
	for i := range varied {
		group.Go(func() {
			varied[i], errs[i] = base.Vary(Variation{Set: []Override{{"switch.ecn.kmin", strconv.Itoa(i) + "B"}}})
		})
	}
	if group.Wait(); errors.Join(errs...) != nil {
		t.Fatal(errors.Join(errs...))
	}
	for i, s := range varied {
		equal(t, values(t, s, "s0:Ethernet1/1", "classes.4.ecn.kmin", "classes.4.pfc.xoff")+" "+values(t, s, "h0", "mtu"), strconv.Itoa(i)+"B 50KB 512B")
	}
	equal(t, values(t, base, "s0:Ethernet1/1", "classes.4.ecn.kmin"), "1000")
}

func TestPathsAreRelativeToWhereTheyWereTyped(t *testing.T) {
	inFolder(t, "lab/s.yaml", dumbbell+"traffic: [{csv: f.csv}]\nobserved: {saw: totals.drops == 0, with: {traffic.0.csv: g.csv}}",
		"lab/f.csv", "from,to,size\nh0,h1,1B", "f.csv", "from,to,size\nh0,h1,2B", "lab/g.csv", "from,to,size\nh0,h1,3B")
	s, err := Load("lab/s.yaml", nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, filepath.ToSlash(fmt.Sprint(s.Flows[0].Size, s.Inputs)), "1B [lab/s.yaml lab/f.csv]")
	equal(t, vary(t, s, Variation{Set: overrides(t, "traffic.0.csv=f.csv")}).Flows[0].Size, 2)
	equal(t, vary(t, s, Variation{Set: s.Observed[0].With}).Flows[0].Size, 3)
}

func TestObservations(t *testing.T) {
	const table = "Port Mode Oper(VL bmap) RxPPP TxPPP\nEth1/1 On On (8) 0 204\nEthernet1/40 On On (8) 0 1\n"
	inFolder(t, "pfc.txt", table)
	s := parse(t, plain+`observed:
  - {file: pfc.txt, device: s1, interval: 2h}
  - {saw: totals.drops > 0, with: {switch: {pfc.enabled: false}, seed: 2}, when: totals.cnps > 0}`)
	counted, saw := s.Observed[0], s.Observed[1]
	row := counted.Counters[0]
	equal(t, fmt.Sprintln(counted.Required, counted.Interval, row.Node, row.Port, row.Peer, row.PauseTx.V), "true 7200s s1 Ethernet1/1 h2 204\n")
	equal(t, counted.Counters[1].Node, "")
	equal(t, fmt.Sprintln(saw.Name, saw.Required, saw.With, saw.When.Text), "totals.drops > 0 false [switch.pfc.enabled=false seed=2] totals.cnps > 0\n")

	other := CounterFile{File: text.File{Name: "other.txt", Text: table}, Device: "s0"}
	replaced := vary(t, s, Variation{Counters: []CounterFile{other}}).Observed
	equal(t, fmt.Sprintln(len(replaced), replaced[0].File, replaced[0].Counters[0].Node, counted.Counters[0].Node), "2 other.txt s0 s1\n")
	if _, err := s.Vary(Variation{Set: overrides(t, "observed.0=pfc.txt")}); err == nil || !strings.Contains(err.Error(), "both s0 and s1 have a port") {
		t.Errorf("a table that fits two switches: %v", err)
	}
}

func TestBuiltInsLoadHereAndExported(t *testing.T) {
	for _, builtIn := range BuiltIns() {
		files, err := BuiltInFiles(builtIn.Name)
		if err != nil {
			t.Fatal(err)
		}
		var contents []string
		for name, data := range files {
			contents = append(contents, filepath.Join(builtIn.Name, name), string(data))
		}
		inFolder(t, contents...)
		embedded, err := Load(builtIn.Name, nil) // although a folder has that name
		exported, errExported := Load(filepath.Join(builtIn.Name, builtIn.Name+".yaml"), nil)
		if err != nil || errExported != nil {
			t.Fatal(err, errExported)
		}
		if builtIn.Description == "" || embedded.Name != builtIn.Name || len(embedded.Inputs) > 0 || len(exported.Inputs) != len(files) {
			t.Errorf("%+v is named %s, reads %q, and reads %q when exported", builtIn, embedded.Name, embedded.Inputs, exported.Inputs)
		}
	}
	if _, err := Load("dumbel", nil); err == nil || !strings.Contains(err.Error(), `did you mean "dumbbell"?`) {
		t.Errorf("a misspelt name: %v", err)
	}
}

func TestDumbbellMeetsItsExpectations(t *testing.T) {
	s, err := Load("dumbbell", nil)
	if err != nil {
		t.Fatal(err)
	}
	run, err := sim.Run(t.Context(), &s.Experiment, sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, claim := range s.Expect {
		if outcome := claim.Check(run); !outcome.Passed {
			t.Errorf("%s: %s", outcome.Text, outcome.Summary())
		}
	}
}
