package diagnose_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/analyze/diagnose"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
)

const (
	anyShape  = "topology=null"
	twoLeaves = "topology={leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2, rate: 40G}}"
	twoPairs  = "traffic=[{flow: {from: h0, to: h2, qps: 4}}, {flow: {from: h1, to: h3, qps: 4}}]"
	brief     = "duration=1ms"
)

// In each, the obvious reading of the counters is wrong.
func TestLookAlikesAreToldApart(t *testing.T) {
	const notECT = "traffic.0.incast.ecn_capable=false"
	for name, c := range map[string]struct {
		planted []string
		clause  string
	}{
		"no marks far past Kmin": {[]string{notECT, "switch={buffer: 12MB, pfc.alpha: 0.125, ecn.drop_non_ect: false}"}, "the traffic is not ECN-capable"},
		"WRED drops":             {[]string{brief, notECT}, "the traffic is not ECN-capable"},
		"a strict class starves RoCE": {
			[]string{"switch.classes.0.strict=2", "traffic=[{flow: {from: h1, to: h2}}, {background: {from: h0, to: h2, rate: 39.9G}}]"},
			"other classes leave RoCE too little of a port",
		},
		"an uplink fails": {[]string{brief, anyShape, twoLeaves, twoPairs, "topology.faults=[{link: [leaf0, spine1], fails_at: 300us}]"}, "a link went down"},
	} {
		t.Run(name, func(t *testing.T) {
			d := examine(twinOf(t, capture(t, star, c.planted...)))
			if supports(t, d); d.Causes[0].Clause != c.clause {
				t.Errorf("first is %s: %s", d.Causes[0].ID, d.Causes[0].Summary)
			}
		})
	}
}

func TestOneSenderThatEscapesItsMarksIsNoBurst(t *testing.T) {
	all := twinOf(t, capture(t, star, brief, "topology.star.hosts=5", "switch={pfc: {xoff: 77KB, xon: 60KB}, ecn: {kmin: 150KB, kmax: 3MB, pmax: 20%}}",
		"nic={profile: dcqcn-paper, mtu: 1024}", "traffic=[{incast: {to: h0}}]"))
	one := recount(all, func(p topology.PortID, c *seen.Count) bool {
		if c.Measure == seen.PauseTx && all.Fabric.PortName(p) == "s0:Ethernet1/2" {
			c.Value += 500
		}
		return true
	})
	if shared, alone := examine(all).Causes[0], examine(one).Causes[0]; shared.ID != diagnose.SlowFeedback || alone.ID != diagnose.ECNAbovePFC {
		t.Errorf("all paused: %s\none paused: %s", shared.Summary, alone.Summary)
	}
}

func TestAWatchdogThatANICSetsOffIsNoDeadlock(t *testing.T) {
	d := examine(twinOf(t, capture(t, star, "duration=3ms", anyShape, twoLeaves, "switch.watchdog={enabled: true, detect: 1ms, restore: 1ms}",
		"hosts.h2.nic.receive.stall_at=200us", "traffic=[{flow: {from: h0, to: h2, qps: 4}}, {flow: {from: h3, to: h1, qps: 4}}]")))
	if supports(t, d, diagnose.SlowReceiver); d.Roots[0].Name() != "h2" || slices.Contains(having(d, diagnose.Possible), diagnose.Deadlock) {
		t.Errorf("the root is %s, and %v are possible", d.Roots[0].Name(), having(d, diagnose.Possible))
	}
}

func TestBusyPortsDoNotHideTheRoot(t *testing.T) {
	folder := capture(t, star, brief, highRamp, anyShape, "switch.pfc={xoff: 60KB, xon: 57KB}",
		"topology={leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 6, rate: 25G, uplink_rate: 100G}}",
		"traffic=[{incast: {from: [h1, h2, h7, h8, h13, h19], to: h22}}, {permutation: {}}]")
	if roots := examine(twinOf(t, folder)).Roots; roots[0].Name() != "leaf3:Ethernet1/5" || len(roots) > 1 && roots[0].PauseFrames < 2*roots[1].PauseFrames {
		t.Errorf("%d pauses start at %s, of %d roots", roots[0].PauseFrames, roots[0].Name(), len(roots))
	}

	// With its switch missing, no other queue takes the blame, and nothing is ruled out.
	missing, err := filepath.Glob(filepath.Join(folder, "*", "leaf3"))
	must(t, err)
	for _, path := range missing {
		must(t, os.RemoveAll(path))
	}
	d := examine(twinOf(t, folder))
	if supports(t, d); d.Roots[0].Node != "leaf3" || having(d, diagnose.RuledOut) != nil {
		t.Errorf("the root is %s, and %v are ruled out", d.Roots[0].Name(), having(d, diagnose.RuledOut))
	}
}

func TestAFixKeepsTheThroughputWhereItCan(t *testing.T) {
	d := tested(t, twinOf(t, capture(t, star, "switch={pfc: {xoff: 100KB, xon: 97KB}, ecn: {kmin: 2MB, kmax: 3MB, pmax: 1%}}", "nic={profile: dcqcn-paper, mtu: 1024}")))
	if steepest, offered := d.Trials[0], d.Causes[0].Trial; !steepest.Costs() || !offered.Helps() || offered.After.Goodput <= steepest.After.Goodput {
		t.Errorf("%s gives %v, and %s gives %v", steepest.Purpose, steepest.After.Goodput, offered.Purpose, offered.After.Goodput)
	}
}
