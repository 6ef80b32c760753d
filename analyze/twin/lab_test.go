package twin_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

const madeUpLab = "../../testdata/lab"

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func folderOf(t *testing.T, contents map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func imported(t *testing.T, out string, paths ...string) *scenarios.Scenario {
	t.Helper()
	err := twin.Import(t.Context(), twin.Request{Paths: paths, Out: out}, io.Discard, io.Discard)
	s, loadErr := scenarios.Load(out, nil)
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	return s
}

func portNamed(t *testing.T, s *scenarios.Scenario, name string) topology.PortID {
	t.Helper()
	for p := range topology.PortID(s.Fabric.PortCount()) {
		if s.Fabric.PortName(p) == name {
			return p
		}
	}
	t.Fatalf("there is no port %s", name)
	return 0
}

func flowsOf(s *scenarios.Scenario) (flows []string) {
	for _, f := range s.Flows {
		flows = append(flows, s.Fabric.NodeAt(f.From).Name+">"+s.Fabric.NodeAt(f.To).Name)
	}
	slices.Sort(flows)
	return flows
}

func TestALabBecomesItsScenario(t *testing.T) {
	s := imported(t, filepath.Join(t.TempDir(), "lab.yaml"), madeUpLab)
	f := s.Fabric
	first, uplink := portNamed(t, s, "leaf1:Ethernet1/1"), portNamed(t, s, "leaf1:Ethernet1/50")
	same(t, "first link", fmt.Sprint(f.LinkAt(first).Rate, f.LinkAt(first).Delay, " ", f.NodeAt(first.Peer()).Name), "25Gbps 25ns node1")
	same(t, "uplink", fmt.Sprint(f.LinkAt(uplink).Rate, " ", f.LinkAt(uplink).Channel), "100Gbps port-channel1")
	same(t, "platforms", f.SwitchAt(uplink).Platform+" "+f.SwitchAt(uplink.Peer()).Platform, "nexus-9300-fx2 generic")
	class := f.Ports[first].Classes[3]
	same(t, "thresholds", fmt.Sprint(class.PFC.XOFF.V, class.PFC.XON.V, class.PFC.Headroom.V, class.ECN.Pmax.V), "90KB 80KB 110KB 7%")
	one, two := f.NICs[first.Peer()], f.NICs[portNamed(t, s, "leaf1:Ethernet1/2").Peer()]
	same(t, "NICs", fmt.Sprint(one.DCQCN.AdditiveStep.V, two.DCQCN.AdditiveStep.V, one.DSCP.V, int(one.MTU.V)), "50Mbps 10Mbps 26 4096")
	same(t, "flows", flowsOf(s), []string{"node1>node3", "node2>node3"})
	same(t, "observations", len(s.Observed), 3)
	same(t, "pauses", s.Observed[0].Counters[0].PauseTx.V, 120)
}

func TestALogOfTwoSwitchesIsCopiedWithoutSecrets(t *testing.T) {
	leaf1 := contentOf(t, filepath.Join(madeUpLab, "leaf1.log"))
	other := strings.NewReplacer("leaf1", "leaf2", "leaf2", "leaf1", "node2", "node3", "0000.0", "0000.1", "probability 7", "probability 9").Replace(leaf1)
	folder := folderOf(t, map[string]string{"both.log": leaf1 + other})
	out := filepath.Join(folder, "lab.yaml")
	imported(t, out, folder)
	s := imported(t, out, folder) // its own files are no inputs, and may be replaced
	uplink := portNamed(t, s, "leaf1:Ethernet1/49")
	same(t, "pmax", fmt.Sprint(s.Fabric.Ports[uplink].Classes[3].ECN.Pmax.V, s.Fabric.Ports[uplink.Peer()].Classes[3].ECN.Pmax.V), "7% 9%")
	rows := s.Observed[1].Counters
	same(t, "pauses", rows[slices.IndexFunc(rows, func(p counter.Port) bool { return p.Port == "Ethernet1/1" })].PauseTx.V, 120)
	same(t, "files", len(s.Inputs), 5)
	for _, path := range s.Inputs {
		if strings.Contains(contentOf(t, path), "SECRET") {
			t.Errorf("%s holds a secret", path)
		}
	}

	mine := filepath.Join(folder, "lab-leaf1-config.txt")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{out, filepath.Join(folder, "both.log"), mine, ""} {
		err := twin.Import(t.Context(), twin.Request{Paths: []string{folder}, Out: out}, io.Discard, io.Discard)
		same(t, "exit code for "+out, output.ExitCode(err), output.ExitBadInput)
	}
	same(t, "the user's files", contentOf(t, mine)+contentOf(t, filepath.Join(folder, "both.log")), "mine"+leaf1+other)
}

func TestNamesStayText(t *testing.T) {
	folder := folderOf(t, map[string]string{"c\n seed: 7 #.csv": "switch,port,host,nic\n" +
		"\"x\n seed: 7\",Eth1/1,null,a: b\n\"x\n seed: 7\",Eth1/2,all,\n\"x\n seed: 7\",Eth1/3,\"*a, ]\x1b\u0085\",\n" +
		"\"x\n seed: 7\",Eth1/4,10,\n\"x\n seed: 7\",Eth1/5,h0-h3,\n\"x\n seed: 7\",Eth1/6,null,{c}\n"})
	s := imported(t, filepath.Join(t.TempDir(), "lab.yaml"), folder)
	var names []string
	for _, node := range s.Fabric.Nodes {
		names = append(names, node.Name)
	}
	same(t, "names", names, []string{"null", "x-seed-7", "all_2", "a", "10", "h0-h3"})
	same(t, "seed", fmt.Sprint(s.Seed), "1")
}

func TestOneNICsFaultIsNotGivenToTheOthers(t *testing.T) {
	qos := contentOf(t, filepath.Join(madeUpLab, "node3", "mlnx_qos.txt"))
	folder := folderOf(t, map[string]string{"gpu1.txt": strings.Replace(qos, "0   0   0   1", "0   0   0   0", 1), "gpu2.txt": qos})
	s := imported(t, filepath.Join(t.TempDir(), "lab.yaml"), folder)
	var lossless []string
	for _, port := range []string{"s0:Ethernet1/1", "s0:Ethernet1/2", "s0:Ethernet1/3"} {
		lossless = append(lossless, s.Fabric.NICs[portNamed(t, s, port).Peer()].PFCPriorities().String())
	}
	same(t, "PFC", lossless, []string{"", "3", "3"})
}

func TestOutputsJoinedWithoutANameAreMarked(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"mlnx_qos.txt": contentOf(t, filepath.Join(madeUpLab, "node3", "mlnx_qos.txt")),
		"rdma.txt":     "link mlx5_0/1 rp_cnp_handled 9 np_cnp_sent 4\n",
	})
	out := filepath.Join(t.TempDir(), "lab.yaml")
	imported(t, out, folder)
	if got := contentOf(t, out); !strings.Contains(got, ": outputs that share no name were taken to be of one port") {
		t.Errorf("got\n%s", got)
	}
}

func TestSettingsThatDoNotFitAreWrittenAndReported(t *testing.T) {
	folder := folderOf(t, map[string]string{"leaf1.txt": contentOf(t, "../check/testdata/leaf.txt") + `policy-map type queuing IN
class type queuing c-in-q3
pause buffer-size 90000000 pause-threshold 80000000 resume-threshold 70000000
interface Ethernet1/1-48
service-policy type queuing input IN
`})
	for _, out := range []string{"", filepath.Join(t.TempDir(), "lab.yaml")} {
		var stdout strings.Builder
		err := twin.Import(t.Context(), twin.Request{Paths: []string{folder}, Out: out}, &stdout, io.Discard)
		if err == nil || output.ExitCode(err) != 2 || !strings.Contains(err.Error(), "leaf1.txt:35") {
			t.Errorf("--out %q: got %v", out, err)
		}
		if out != "" {
			stdout.WriteString(contentOf(t, out))
		}
		if !strings.Contains(stdout.String(), "traffic:") {
			t.Errorf("--out %q: wrote %q", out, stdout.String())
		}
	}
}

func TestRealSamplesLeadToScenarios(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	out := filepath.Join(t.TempDir(), "lab.yaml")
	glob := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(shared, "samples", pattern))
		return paths
	}
	for _, path := range slices.Concat(glob("switch/nxos/*.txt"), glob("roce/nic-config/*"), glob("roce/counters/*"), glob("switch/nxos")) {
		if len(imported(t, out, path).Flows) == 0 {
			t.Errorf("%s leads to no traffic", path)
		}
	}
	imported(t, out, glob("switch/nxos/n9k_10x*")...)
	s := imported(t, out, glob("switch/nxos/n9k_fx2*")...)
	same(t, "shown xoff", s.Fabric.Ports[portNamed(t, s, "n9k_fx2:Ethernet1/51")].Classes[5].PFC.XOFF.V, 77376)
	same(t, "flows", flowsOf(s), []string{"h0>h3", "h1>h3", "h2>h3"})
}

func TestRandomLabsLeadToScenarios(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		files := map[string]string{"cables.csv": "device,port,peer,peer_port\n"}
		end := func() string {
			if random.IntN(5) < 3 {
				return fmt.Sprintf("sw%d,Eth1/%d", random.IntN(3), 1+random.IntN(4))
			}
			return fmt.Sprintf("h%d,eth%d", random.IntN(3), random.IntN(2))
		}
		for range 1 + random.IntN(8) {
			files["cables.csv"] += end() + "," + end() + "\n"
		}
		for range random.IntN(3) {
			table := ""
			for port := range 1 + random.IntN(5) {
				table += fmt.Sprintf("Ethernet1/%d On On (8) %d %d\n", port+1, random.IntN(2), random.IntN(3))
			}
			files[fmt.Sprintf("sw%d.txt", random.IntN(4))] = table
		}
		for range random.IntN(3) {
			files[fmt.Sprintf("h%d.txt", random.IntN(4))] = fmt.Sprintf("# ethtool -S eth0\nNIC statistics:\n  rx_bytes_phy: %d\n  tx_bytes_phy: %d\n", random.IntN(3), random.IntN(3))
		}
		folder := folderOf(t, files)
		out := filepath.Join(folder, "lab.yaml")
		if err := twin.Import(t.Context(), twin.Request{Paths: []string{folder}, Out: out}, io.Discard, io.Discard); err != nil {
			t.Fatalf("%v\n%v\n%s", err, files, contentOf(t, out))
		}
	}
}
