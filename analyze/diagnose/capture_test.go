package diagnose_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/analyze/run"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

const star = `
duration: 4ms
topology: {star: {hosts: 3, rate: 40Gbps}}
switch: {pfc: {xoff: 300KB, xon: 280KB}, ecn: {kmin: 20KB, kmax: 200KB, pmax: 20%}}
nic: {profile: connectx, mtu: 4096}
traffic: [{incast: {from: [h0, h1], to: h2}}]
`

const (
	ecnOff    = "switch.ecn.enabled=false"
	highRamp  = "switch.ecn={kmin: 2MB, kmax: 3MB}"
	slowDrain = "hosts.h2.nic.receive.drain=5Gbps"
)

// capture runs a scenario, changed by PATH=VALUE settings, and keeps only what a collector would see.
func capture(t *testing.T, scenario string, settings ...string) string {
	t.Helper()
	request := run.Request{Scenarios: []string{scenario}, Replicates: 1, Threads: 1, Quiet: true, Capture: run.Capture{Dir: filepath.Join(t.TempDir(), "capture")}}
	if scenario == star {
		request.Scenarios[0] = filepath.Join(t.TempDir(), "star.yaml")
		must(t, os.WriteFile(request.Scenarios[0], []byte(star), 0o600))
	}
	request.Set = overrides(settings)
	// A deadlock fails the run, and is captured all the same.
	if err := run.Do(t.Context(), request, io.Discard, io.Discard); err != nil && scenario != "deadlock" {
		t.Fatal(err)
	}
	return request.Capture.Dir
}

func overrides(settings []string) (set []scenarios.Override) {
	for _, setting := range settings {
		path, value, _ := strings.Cut(setting, "=")
		set = append(set, scenarios.Override{Path: path, Value: value})
	}
	return set
}

func twinOf(t *testing.T, folder string) *twin.Twin {
	t.Helper()
	lab, err := collect.Read(t.Context(), []string{folder})
	must(t, err)
	fabric, err := twin.OfLab(lab)
	must(t, err)
	return fabric
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func examine(fabric *twin.Twin) *diagnose.Diagnosis { return diagnose.Examine(fabric, nil) }

func tested(t *testing.T, fabric *twin.Twin) *diagnose.Diagnosis {
	t.Helper()
	d := examine(fabric)
	must(t, d.Test(t.Context(), 1, nil))
	return d
}

func having(d *diagnose.Diagnosis, statuses ...diagnose.Status) (ids []diagnose.ID) {
	for _, c := range d.Causes {
		if slices.Contains(statuses, c.Status) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// supports checks that exactly these causes are supported.
func supports(t *testing.T, d *diagnose.Diagnosis, want ...diagnose.ID) {
	t.Helper()
	if got := having(d, diagnose.Supported); !slices.Equal(got, want) {
		t.Errorf("supported: %v, want %v. First is %s: %s", got, want, d.Causes[0].ID, d.Causes[0].Summary)
	}
}

// recount returns the twin with each count changed, or left out if change says false.
func recount(fabric *twin.Twin, change func(p topology.PortID, c *seen.Count) bool) *twin.Twin {
	other := *fabric
	other.Ports = make([]seen.Counts, len(fabric.Ports))
	for p, counts := range fabric.Ports {
		for _, c := range counts {
			if change(topology.PortID(p), &c) {
				other.Ports[p] = append(other.Ports[p], c)
			}
		}
	}
	return &other
}

// overMinutes repeats the same traffic in bursts that fill a fiftieth of the time, on devices that count
// resumes with their pauses.
func overMinutes(fabric *twin.Twin) *twin.Twin {
	const bursts = 1000
	long := recount(fabric, func(_ topology.PortID, c *seen.Count) bool {
		if c.Measure == seen.PauseTx || c.Measure == seen.PauseRx {
			c.Value *= 2
		}
		if c.Measure != twin.Depth {
			c.Value *= bursts
		}
		return true
	})
	long.Interval.V *= 50 * bursts
	return long
}

func withoutHosts(fabric *twin.Twin) *twin.Twin {
	return recount(fabric, func(p topology.PortID, _ *seen.Count) bool { return fabric.Fabric.NICs[p] == nil })
}

func withoutMarks(fabric *twin.Twin) *twin.Twin {
	return recount(withoutHosts(fabric), func(_ topology.PortID, c *seen.Count) bool { return c.Measure != seen.ECNMarked })
}

func TestEachCauseIsFoundInACapture(t *testing.T) {
	for want, planted := range map[diagnose.ID][]string{
		diagnose.Healthy:          {"traffic.0.incast.from=h0"},
		diagnose.ECNOff:           {ecnOff},
		diagnose.ECNAbovePFC:      {highRamp},
		diagnose.MarkerBlind:      {"switch.architecture=voq", "switch.voq.egress_queue=15KB"},
		diagnose.SendersIgnoreCNP: {"hosts.h0.nic.cc=none", "hosts.h1.nic.cc=none"},
		diagnose.SlowReceiver:     {slowDrain},
		diagnose.ShortHeadroom:    {"switch.pfc={xoff: 30KB, xon: 20KB, headroom: 5KB}"},
		diagnose.ClassMismatch:    {"switch.pfc={xoff: 30KB, xon: 20KB, headroom: 40KB}", "traffic.0.incast.qps=16", "hosts.h0.nic.pfc_priorities=4"},
		diagnose.LinkErrors:       {"topology.faults=[{link: [h0, s0], loss: 1%}]"},
		diagnose.SlowFeedback:     {"switch.pfc={xoff: 40KB, xon: 30KB}", "traffic=[{incast: {to: h2, size: 1MB, qps: 32}}, {incast: {to: h2, size: 1MB, qps: 32, start: 2ms}}]"},
		diagnose.PathImbalance: {
			"topology=null", "topology={leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2, rate: 40G, uplink_rate: 40G}}",
			"traffic=[{flow: {from: h0, to: h2}}, {flow: {from: h1, to: h3}}]", "routes=[{at: leaf0, to: h2-h3, via: spine0}]",
		},
	} {
		t.Run(string(want), func(t *testing.T) {
			fabric := twinOf(t, capture(t, star, planted...))
			d := tested(t, fabric)
			first := d.Causes[0]
			if first.ID != want {
				t.Fatalf("first is %s: %s", first.ID, first.Summary)
			}
			// Which queue a marker watches, and how traffic came in time, are in no counter.
			if want != diagnose.MarkerBlind && want != diagnose.SlowFeedback {
				supports(t, d, want)
				if want != diagnose.Healthy && (first.Trial == nil || !first.Trial.Helps()) {
					t.Errorf("the fix does not help: %+v", first.Trial)
				}
			}
			if want == diagnose.SlowReceiver && slices.ContainsFunc(d.Trials, (*diagnose.Trial).IsThreshold) {
				t.Error("switch thresholds are offered for a slow receiver")
			}
			if got := examine(overMinutes(fabric)).Causes[0]; got.ID != want {
				t.Errorf("over minutes, first is %s: %s", got.ID, got.Summary)
			}
			for name, poorer := range map[string]*twin.Twin{"minutes": overMinutes(fabric), "no hosts": withoutHosts(fabric), "no marks": withoutMarks(fabric)} {
				if got := having(examine(poorer), diagnose.Supported); slices.ContainsFunc(got, func(id diagnose.ID) bool { return id != want }) {
					t.Errorf("with %s, %v is supported", name, got)
				}
			}
			fabric.Interval.V = 0
			supports(t, examine(fabric))
		})
	}
}

func TestADeadlockIsFoundInACapture(t *testing.T) {
	fabric := twinOf(t, capture(t, "deadlock"))
	supports(t, examine(fabric), diagnose.Deadlock)
	// If it set in only at the end, what it holds up must not be blamed instead.
	late := examine(overMinutes(fabric))
	if supports(t, late); late.Causes[0].ID != diagnose.Deadlock {
		t.Errorf("first is %s", late.Causes[0].ID)
	}
}

func TestSeveralCausesCanHold(t *testing.T) {
	two := []string{"topology.star.hosts=5", "traffic=[{incast: {from: [h0, h1], to: h4}}, {flow: {from: h3, to: h2}}]", slowDrain, ecnOff}
	supports(t, examine(twinOf(t, capture(t, star, two...))), diagnose.SlowReceiver, diagnose.ECNOff)
	// But the marks that a slow receiver causes do not make the senders a second one.
	supports(t, examine(twinOf(t, capture(t, star, slowDrain, "nic.cc=none"))), diagnose.SlowReceiver)
}

func TestFaultsOnNoListSupportNothing(t *testing.T) {
	for name, planted := range map[string][]string{
		"idle":              {"traffic.0.incast.size=10KB"},
		"rate cap":          {"nic.dcqcn.rpg_max_rate=5G"},
		"rate floor":        {"nic.dcqcn.rpg_min_rate=30G"},
		"tiny window":       {"nic.transport.window=8KiB", "traffic.0.incast.from=h0"},
		"shared by windows": {"nic.transport.window=12KiB", "switch.ecn.kmin=100KB"},
		"early marks beside a full link": {
			"topology.star.hosts=5", "switch.ecn={kmin: 1KB, kmax: 2KB}", "nic.profile=dcqcn-paper", "traffic.1={flow: {from: h3, to: h4}}",
		},
		"the same, on a switch that counts no marks": {
			"topology.star.hosts=5", "switch.platform=nexus-3100", "switch.ecn={kmin: 1KB, kmax: 2KB}", "nic.profile=dcqcn-paper", "traffic.1={flow: {from: h3, to: h4}}",
		},
		"slow link": {"topology=null", "topology={links: [{ends: [h0, 's0:Eth1/1'], rate: 40G}, {ends: [h1, 's0:Eth1/2'], rate: 40G}, {ends: [h2, 's0:Eth1/3'], rate: 1G}]}"},
	} {
		t.Run(name, func(t *testing.T) { supports(t, tested(t, twinOf(t, capture(t, star, planted...)))) })
	}
}

// These come from real hosts and long captures, and no simulation makes them.
func TestStrayCountsAreNoFault(t *testing.T) {
	healthy := overMinutes(twinOf(t, capture(t, star)))
	for name, counts := range map[string]map[seen.Measure]uint64{
		"CNPs of slow restart":       {seen.MarksReceived: 0, seen.CNPsSent: 144, seen.CNPsHandled: 0},
		"a stuck count of CNPs sent": {seen.CNPsSent: 0},
		"one damaged frame":          {seen.CRCErrors: 1, seen.SequenceNAKs: 1},
	} {
		d := examine(recount(healthy, func(p topology.PortID, c *seen.Count) bool {
			if value, changed := counts[c.Measure]; changed && healthy.Fabric.NICs[p] != nil {
				c.Value = value
			} else if c.Measure == seen.TxPackets || c.Measure == seen.RxPackets || c.Measure == seen.TxBytes || c.Measure == seen.RxBytes {
				c.Value *= 10
			}
			return true
		}))
		if d.Causes[0].ID != diagnose.Healthy {
			t.Errorf("%s: first is %s: %s", name, d.Causes[0].ID, d.Causes[0].Summary)
		}
	}
}

func TestPausesAreFollowedUpstream(t *testing.T) {
	folder := capture(t, star, highRamp, "topology=null", "topology={dumbbell: {hosts_per_side: 3, rate: 40G, uplink_rate: 100G}}",
		"traffic=[{incast: {from: [h0, h4], to: h3}}, {flow: {from: h1, to: h5, rate: 30G}}]")
	whole := twinOf(t, folder)
	d := tested(t, whole)
	supports(t, d, diagnose.ECNAbovePFC)
	root, depths := d.Roots[0], map[string]int{}
	for _, hop := range root.Paused {
		depths[hop.Port] = hop.Depth
	}
	if root.Name() != "s1:Ethernet1/1" || depths["h4"] != 1 || depths["s0:Ethernet1/4"] != 1 || depths["h0"] != 2 {
		t.Errorf("the root is %s, and pauses %v", root.Name(), depths)
	}
	if len(root.Victims) != 1 || root.Victims[0].To != "h5" || root.Victims[0].Goodput.V >= root.Victims[0].Unhindered.V {
		t.Errorf("victims: %+v", root.Victims)
	}

	// Without the switch where they start, the one before it is not to blame.
	supports(t, examine(recount(whole, func(p topology.PortID, _ *seen.Count) bool { return whole.Fabric.NodeAt(p).Name == "s0" })))
}

func TestAnAssumedRampIsNotTakenForTheRealOne(t *testing.T) {
	// The last snapshot alone has the counters and the pause point, but no config.
	d := tested(t, twinOf(t, filepath.Join(capture(t, star, highRamp), "000002")))
	first := d.Causes[0]
	if first.ID != diagnose.ECNAbovePFC || first.Status != diagnose.Possible || first.Trial == nil {
		t.Fatalf("first is %+v", first)
	}
	// A quarter of the 2 x 300 KB that PFC allows.
	if want := "Mark from 50 KB to 150 KB"; d.Trials[0].Purpose != want || first.Trial.Before.ECNMarked > 0 || !first.Trial.Helps() {
		t.Errorf("%+v, want %s", first.Trial, want)
	}
}

func TestABusyBystanderIsNotTheRoot(t *testing.T) {
	for _, receivers := range [][2]string{{"h3", "h4"}, {"h4", "h3"}} {
		fabric := twinOf(t, capture(t, star, highRamp, "topology.star.hosts=5",
			"traffic=[{incast: {from: [h1, h2], to: "+receivers[0]+"}}, {flow: {from: h0, to: "+receivers[1]+"}}]"))
		if root := examine(fabric).Roots[0]; root.Port.V != map[string]string{"h3": "Ethernet1/4", "h4": "Ethernet1/5"}[receivers[0]] || root.OrPorts != nil {
			t.Errorf("into %s, the root is %s or %v", receivers[0], root.Name(), root.OrPorts)
		}
		// Only the depth of their queues tells the two apart.
		blind := recount(fabric, func(_ topology.PortID, c *seen.Count) bool { return c.Measure != twin.Depth })
		if root := examine(blind).Roots[0]; len(root.OrPorts) != 1 {
			t.Errorf("with no depths, the root is %s or %v", root.Name(), root.OrPorts)
		}
	}
}
