package change

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/scenarios"
)

const nexus9000 = `class-map type qos match-all MINE
  match dscp 26
policy-map type qos SORT
  class MINE
    set qos-group 3
policy-map type network-qos NODROP
  class type network-qos c-8q-nq3
    pause pfc-cos 3
policy-map type queuing EGRESS
  class type queuing c-out-8q-q3
    bandwidth remaining percent 50
    random-detect minimum-threshold 400 kbytes maximum-threshold 800 kbytes drop-probability 5 weight 2 ecn
system qos
  service-policy type network-qos NODROP
  service-policy type queuing output EGRESS
interface Ethernet1/1-3
  service-policy type qos input SORT
`

func between(t *testing.T, name string, set ...string) (l List) {
	t.Helper()
	var overrides []scenarios.Override
	for _, flag := range set {
		o, _ := scenarios.ParseOverride(flag)
		overrides = append(overrides, o)
	}
	today, err := scenarios.Load(name, nil)
	if err != nil {
		t.Fatal(err)
	}
	tuned, err := today.Vary(scenarios.Variation{Set: overrides})
	if err != nil {
		t.Fatal(err)
	}
	l.Between(today, tuned)
	return l
}

func withConfig(t *testing.T, more string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range map[string]string{
		"all.txt": nexus9000, "own.txt": "version 10.3(4a)\ninterface Ethernet1/1\n  mtu 9216\n",
		"s.yaml": more + "\nswitch: {platform: nexus-9300-fx2, config: all.txt}\nnic.profile: connectx\n" +
			"topology: {dumbbell: {hosts_per_side: 2, rate: 100G}}\ntraffic: [{flow: {from: h0, to: h2, size: 1KB}}]",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "s.yaml")
}

func want(t *testing.T, got []string, lines ...string) {
	t.Helper()
	if !slices.Equal(got, lines) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func TestUsesTheConfigsOwnNames(t *testing.T) {
	l := between(t, withConfig(t, ""), "switch.ecn.kmin=4160B", "switch.ecn.kmax=41600B", "switch.ecn.pmax=9%", "nic.dcqcn.min_time_between_cnps=20")
	if len(l.Changes) != 2 {
		t.Fatalf("got %+v", l)
	}
	const policy, class = "policy-map type queuing EGRESS", "  class type queuing c-out-8q-q3"
	want(t, l.Changes[0].Scenarios, "s")
	want(t, l.Changes[0].Devices, "s0", "s1")
	want(t, l.Changes[0].Lines, policy, class, "    random-detect minimum-threshold 4160 bytes maximum-threshold 41600 bytes drop-probability 9 weight 2 ecn")
	want(t, l.Changes[0].Rollback, policy, class, "    random-detect minimum-threshold 400 kbytes maximum-threshold 800 kbytes drop-probability 5 weight 2 ecn")
	want(t, l.Changes[1].Lines, "echo 20 > /sys/class/net/$DEV/ecn/roce_np/min_time_between_cnps")
	want(t, l.Changes[1].Rollback, "echo 4 > /sys/class/net/$DEV/ecn/roce_np/min_time_between_cnps")
}

func TestNexus5600(t *testing.T) {
	l := between(t, "n5624q", "switch.ecn.kmin=6400B", "switch.ecn.kmax=32000B", "switch.pfc.xoff=160000B", "switch.pfc.xon=128000B")
	if len(l.Changes) != 1 {
		t.Fatalf("got %+v", l)
	}
	const policy, class = "policy-map type network-qos LOSSLESS", "  class type network-qos RDMA-NET"
	want(t, l.Changes[0].Lines, "hardware random-detect min-thresh 10g 64000 40g 6400 max-thresh 10g 128000 40g 32000 ecn qos-group 3",
		policy, class, "    pause no-drop buffer-size 236800 pause-threshold 160000 resume-threshold 128000")
	want(t, l.Changes[0].Rollback, policy, class, "    pause no-drop",
		"hardware random-detect min-thresh 10g 64000 40g 1000 max-thresh 10g 128000 40g 3000 ecn qos-group 3")
}

// An edit of the switch's own file would attach a new policy in place of the shared one.
func TestWritesNothingThatItCannotBeSureOf(t *testing.T) {
	l := between(t, withConfig(t, "switches.s0.config: own.txt"), "switch.ecn.kmin=4160B")
	if len(l.Changes) != 1 || len(l.Notes) != 1 || !strings.Contains(l.Notes[0], "no NX-OS lines for s0") {
		t.Fatalf("got %+v", l)
	}
	want(t, l.Changes[0].Devices, "s1")
	if l = between(t, "incast", "switch.pfc.alpha=1"); len(l.Changes) > 0 || !strings.Contains(l.Notes[0], "No NX-OS line sets pfc.alpha") {
		t.Errorf("got %+v", l)
	}
}
