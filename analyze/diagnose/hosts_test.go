package diagnose_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

// A poller beside a batch job that is throttled, as it is meant to be.
var pod = []string{
	"duration=8ms", "hosts.h2.cpu={cores: 4, threads: 2, request: 250m, period: 4ms, slice: 500us, neighbours.batch: {request: 1, limit: 1, demand: 2}}",
	"traffic=[{flow: {from: h0, to: h2, verb: send, message: 4KiB, receive_depth: 64}}]",
}

const (
	limited = "hosts.h2.cpu.limit=1"
	crowded = "hosts.h2.cpu.neighbours.web={request: 2, demand: 4}"
	writes  = "traffic=[{flow: {from: h0, to: h2, message: 4KiB}}]"
)

var shallow = []string{"traffic.0.flow.receive_depth=2", "hosts.h2.cpu.per_message=5us"}

func podWith(settings ...string) []string { return slices.Concat(pod, settings) }

// ofRun diagnoses a scenario from inside its run.
func ofRun(t *testing.T, scenario string, settings ...string) *diagnose.Diagnosis {
	t.Helper()
	if scenario == star {
		scenario = filepath.Join(t.TempDir(), "star.yaml")
		must(t, os.WriteFile(scenario, []byte(star), 0o600))
	}
	s, err := scenarios.Load(scenario, overrides(settings))
	must(t, err)
	run, err := sim.Run(t.Context(), &s.Experiment, sim.Options{Threads: 1})
	must(t, err)
	return tested(t, twin.OfRun(s, run))
}

// says checks that a cause's words, evidence and fix hold each of the texts.
func says(t *testing.T, c *diagnose.Cause, texts ...string) {
	t.Helper()
	all := []string{string(c.ID), string(c.Status), c.Clause, c.Summary, c.Test}
	for _, e := range c.Evidence {
		all = append(all, e.Text)
	}
	if c.Fix != nil {
		all = slices.Concat(all, []string{c.Fix.Purpose}, c.Fix.Lines, c.Fix.Rollback)
	}
	for _, text := range texts {
		if whole := strings.Join(all, "\n"); !strings.Contains(whole, text) {
			t.Errorf("no %q in:\n%s", text, whole)
		}
	}
}

func TestASlowReceiverGetsItsHostsFix(t *testing.T) {
	for _, c := range []struct {
		name           string
		settings       []string
		inRun, inFiles string
		fix            string
	}{
		{"pcie-downgraded", nil, "is that its PCIe link is too slow", "is that its PCIe link has trained down", "gen3 x16"},
		{"cross-numa", nil, "is that its memory is on another", "may be that its memory is on another", "numactl"},
		{"relaxed-ordering", []string{"traffic.0.pingpong.iterations=1", "traffic.1.pingpong.iterations=1", "expect=[]"},
			"is that its root port mishandles", "may be that its root port mishandles", "NCCL_IB_PCI_RELAXED_ORDERING=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for want, d := range map[string]*diagnose.Diagnosis{c.inRun: ofRun(t, c.name, c.settings...), c.inFiles: tested(t, twinOf(t, capture(t, c.name, c.settings...)))} {
				supports(t, d, diagnose.SlowReceiver)
				says(t, d.Causes[0], want, c.fix)
				if trial := d.Causes[0].Trial; trial == nil || !trial.Cures || trial.After.Goodput <= trial.Before.Goodput || slices.ContainsFunc(d.Trials, (*diagnose.Trial).IsThreshold) {
					t.Errorf("%s: the fix gives %+v", want, trial)
				}
			}
		})
	}
}

// DCQCN leaves the link idle between pauses, so that the NIC seems to take more than its PCIe link can carry.
func TestALinkIsBlamedWhenSendersSlowDown(t *testing.T) {
	says(t, examine(twinOf(t, capture(t, star, "duration=10ms", "hosts.h2.pcie.link=gen2 x8"))).Causes[0], "is that its PCIe link has trained down")
}

func TestALinkIsNotBlamedForWhatItCannotAccountFor(t *testing.T) {
	// Gen2 x8 carries 26 Gb/s, and the host takes 5.
	first := examine(twinOf(t, capture(t, star, slowDrain, "hosts.h2.pcie.link=gen2 x8"))).Causes[0]
	says(t, first, "may be that its PCIe link")
	first = examine(twinOf(t, capture(t, star, podWith(writes, limited, slowDrain, "hosts.h2.pcie.link=gen3 x8")...))).Causes[0]
	if first.ID != diagnose.SlowReceiver || first.NamesHost {
		t.Errorf("with a link that suffices and a CPU limit: %s", first.Summary)
	}
}

func TestAStallIsFoundInARunAndInItsCapture(t *testing.T) {
	for planted, want := range map[string][2][]string{
		// Two threads spend a quota of 4 ms in 2 ms. 64 x 4 KiB is 2,097,152 bits, and 2 ms at 40 Gb/s is 10 MB.
		limited: {
			{"a CPU limit stops", "64 posted receives of 4 KiB last 52.4 us. A stall of 2 ms needs 10 MB"},
			{"throttled in 2 of 2 periods, for about 2 ms", "echo max > /sys/fs/cgroup/job.scope/cpu.max", "echo 4000 >"},
		},
		crowded: {{"neighbours take its CPUs", "CPUs of its own"}, {"waits for a CPU", "neighbour, web.scope"}},
	} {
		for i, d := range []*diagnose.Diagnosis{ofRun(t, star, podWith(planted)...), tested(t, twinOf(t, capture(t, star, podWith(planted)...)))} {
			supports(t, d, diagnose.HostStall)
			says(t, d.Causes[0], want[i]...)
			if trial := d.Causes[0].Trial; trial == nil || trial.Before.RNRNAKs == 0 || trial.After.RNRNAKs > 0 || 3*trial.After.Goodput < 4*trial.Before.Goodput {
				t.Errorf("%s: the fix gives %+v", planted, trial)
			}
		}
	}
}

func TestAStallIsNotBlamedForWhatItCannotDo(t *testing.T) {
	for name, c := range map[string]struct {
		settings []string
		first    diagnose.ID
	}{
		"a throttled neighbour":          {nil, diagnose.Healthy},
		"WRITEs to a throttled receiver": {[]string{writes, limited}, diagnose.Healthy},
		"a shallow receive queue":        {shallow, diagnose.Unexplained},
	} {
		for _, d := range []*diagnose.Diagnosis{ofRun(t, star, podWith(c.settings...)...), examine(twinOf(t, capture(t, star, podWith(c.settings...)...)))} {
			if standing := having(d, diagnose.Supported, diagnose.Possible); !slices.Equal(standing, []diagnose.ID{c.first}) {
				t.Errorf("%s: %v stand: %s", name, standing, d.Causes[0].Summary)
			}
		}
	}
	// A stall of an eighth of the time does not account for a link that is all but idle.
	supports(t, examine(twinOf(t, capture(t, star, podWith(append(shallow, "hosts.h2.cpu.limit=1750m")...)...))))
}

func TestLessEvidenceOfAStallSupportsNothing(t *testing.T) {
	// The second flow fills a link, as a healthy fabric's would.
	fabric := twinOf(t, capture(t, star, podWith(limited, "topology.star.hosts=4",
		"traffic=[{flow: {from: h0, to: h2, verb: send, message: 4KiB, receive_depth: 64}}, {flow: {from: h1, to: h3}}]")...))
	supports(t, examine(fabric), diagnose.HostStall)
	supports(t, examine(withoutHosts(fabric)))
	supports(t, examine(recount(fabric, func(_ topology.PortID, c *seen.Count) bool {
		if c.Measure == seen.ReceiverNotReady {
			c.Value = 0
		}
		return true
	})))
	for _, host := range fabric.Lab.Hosts {
		if host.Compute != nil {
			for _, g := range host.Compute.Groups {
				g.OpensRDMA.V = false
			}
		}
	}
	d := examine(fabric)
	supports(t, d)
	says(t, d.Causes[0], "host-stall", "[throttled]", "read cpu.stat")
}

func TestAStalledSenderLeavesGaps(t *testing.T) {
	settings := podWith(limited, "traffic=[{flow: {from: h2, to: h0, message: 4KiB}}]")
	d := ofRun(t, star, settings...)
	supports(t, d, diagnose.HostStall)
	says(t, d.Causes[0], "h2 sends with gaps", "128 posted messages of 4 KiB last 105 us")
	d = tested(t, twinOf(t, capture(t, star, settings...)))
	supports(t, d)
	says(t, d.Causes[0], "h2 sends with gaps")
	// 128 messages of 1 MiB last 27 ms.
	supports(t, ofRun(t, star, append(settings, "traffic.0.flow.message=1MiB")...), diagnose.Healthy)
}

func TestSharedCPUsLengthenTheTail(t *testing.T) {
	d := ofRun(t, "cpu-isolation", "traffic.0.pingpong.iterations=500", "traffic.1.pingpong.iterations=500")
	supports(t, d, diagnose.HostStall)
	says(t, d.Causes[0], "h3 answers late")
	if tail := d.Causes[0].Trial.Tail; tail.Before.V < 100*tail.After.V {
		t.Errorf("p99: %+v", tail)
	}
}

func TestPastedFilesJoinAPortToItsHost(t *testing.T) {
	host, err := os.ReadFile("../../docs/examples/slow-node/node3.txt")
	must(t, err)
	folder := t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)) }
	write("node3.txt", string(host))
	write("leaf1.txt", "leaf1# show interface priority-flow-control\nPort Mode Oper(VL bmap) RxPPP TxPPP\nEthernet1/2 On On (8) 0 48211\nEthernet1/3 On On (8) 51377 0\n")
	if d := examine(twinOf(t, folder)); slices.ContainsFunc(d.Causes, func(c *diagnose.Cause) bool { return c.NamesHost }) {
		t.Error("a host is blamed, though nothing ties it to the port")
	}
	write("cables.csv", "switch,port,host,nic,speed\nleaf1,Eth1/2,node2,mlx5_0,100G\nleaf1,Eth1/3,node3,mlx5_0,100G\n")
	d := tested(t, twinOf(t, folder))
	supports(t, d)
	says(t, d.Causes[0], "runs at gen4 x4, and can do gen4 x16", "56.2 Gbps", "lspci -vv -s 0000:17:00.0")
}
