package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
)

// nexusConfig puts RoCE in group 4, and marks by a command that only the Nexus 5600 has.
const nexusConfig = `class-map type qos match-any roce
  match dscp 26
policy-map type qos in
  class roce
    set qos-group 4
class-map type network-qos roce
  match qos-group 4
policy-map type network-qos net
  class type network-qos roce
    set cos 3
    pause no-drop
system qos
  service-policy type qos input in
  service-policy type network-qos net
hardware random-detect min-thresh 10g 64000 40g 1000 max-thresh 10g 128000 40g 3000 ecn qos-group 4
`

func TestLaterLayersWin(t *testing.T) {
	const yaml = plain + `
switches:
  s1: {ecn.kmin: 5KB, ports: {e1/2: {ecn.kmin: 6KB}}}
switch:
  ports: {Eth1/2: {ecn.kmin: 4KB}}
  by_rate: {100G: {ecn.kmin: 3KB}, 2.5G: {ecn.kmin: 9KB}}
  classes.3.ecn.kmin: 2KB
  ecn.kmin: 1KB
`
	kmins := func(s *Scenario) (all string) {
		for _, port := range []string{"s0:Ethernet1/1", "s0:Ethernet1/3", "s0:Ethernet1/2", "s1:Ethernet1/3", "s1:Ethernet1/2"} {
			all += values(t, s, port, "classes.3.ecn.kmin") + " "
		}
		return all
	}
	equal(t, kmins(parse(t, yaml)), "2KB 3KB 4KB 5KB 6KB ")
	equal(t, kmins(parse(t, yaml, "switches.s1.ecn.kmin=8KB", "switch.ecn.kmin=7KB")), "7KB 7KB 7KB 8KB 8KB ")
}

func TestThresholdsDisplaceEachOther(t *testing.T) {
	for _, c := range []struct{ keys, flag, want string }{
		{"xoff: 100KB", "seed=1", "- 100KB -"},
		{"xon: 80KB, xoff: 100KB", "seed=1", "- 100KB 80KB"},
		{"xon: 100KB, xoff: 100KB", "seed=1", "- 100KB 100KB"},
		{"xoff: 100KB, xon: 80KB", "switch.pfc.xoff=90KB", "- 90KB 80KB"},
		{"xoff: 100KB, xon: 80KB", "switch.pfc.xoff=50KB", "- 50KB -"},
		{"xoff: 100KB, xon: 80KB", "switch.pfc.resume_offset=1KB", "- 100KB -"},
		{"xoff: 100KB, xon: 80KB", "switch.pfc.alpha=1/4", "0.25 - -"},
		{"xoff: 1GB, xon: 2GB", "switch.pfc.enabled=off", "- 1GB 2GB"},
	} {
		s := parse(t, plain+"switch.pfc: {"+c.keys+"}", c.flag)
		equal(t, values(t, s, "s0:Ethernet1/1", "classes.3.pfc.alpha", "classes.3.pfc.xoff", "classes.3.pfc.xon"), c.want)
	}
}

func TestPFCAndECNAddressTheRoCEClass(t *testing.T) {
	for flag, want := range map[string]device.Group{"seed=1": 3, "nic.dscp=40": 5, "nic.priority=2": 2, "switch.dscp.26=1": 1, "hosts.h0.nic.dscp=8": 3} {
		s := parse(t, plain+"switch.ecn.kmin: 7KB", flag)
		equal(t, s.RoCEGroup(portNamed(t, s, "s0:Ethernet1/1")), want)
		equal(t, values(t, s, "s0:Ethernet1/1", fmt.Sprintf("classes.%d.ecn.kmin", want), "classes.0.ecn.kmin"), "7KB 5KB")
	}
}

func TestConfig(t *testing.T) {
	inFolder(t, "c.txt", nexusConfig)
	const port, kmin, kmax = "s0:Ethernet1/1", "classes.4.ecn.kmin", "classes.4.ecn.kmax"
	s := parse(t, plain+"switch: {config: c.txt, ecn.kmax: 9KB}")
	equal(t, s.Fabric.SwitchAt(1).Platform, profile.Nexus5600)
	equal(t, values(t, s, port, kmin, kmax, "classes.3.pfc.enabled"), "1000 9KB -")
	equal(t, len(s.Configs) == 2 && s.Configs[4] == s.Configs[5], true)
	equal(t, s.Notes[0].Error(), "s.yaml:3:25: ecn.kmax overrides the config line at c.txt:15")

	control := vary(t, s, Variation{Set: overrides(t, "switch.platform=generic")})
	equal(t, control.Notes[1].Message, "the platform is generic, but the commands in c.txt are those of a nexus-5600")
	bare := vary(t, s, Variation{Set: overrides(t, "switches.s0.config=none")})
	equal(t, fmt.Sprint(len(bare.Configs), bare.RoCEGroup(1)), "1 3")

	line := "hardware random-detect min-thresh 10g 1 40g 2000 max-thresh 10g 2 40g 3000 ecn qos-group 4"
	equal(t, values(t, vary(t, s, Variation{ConfigLines: []string{line}}), port, kmin), "2000")
	other, err := nxos.ReadConfig(text.File{Name: "other.txt", Text: strings.Replace(nexusConfig, "40g 1000", "40g 500", 1)})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, values(t, vary(t, s, Variation{Config: other}), port, kmin), "500")
	equal(t, values(t, vary(t, parse(t, plain), Variation{Config: other}), port, kmin), "500")
}

func TestNICLayers(t *testing.T) {
	const yaml = `topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 4, nics_per_host: 2, rate: 100G}}
nic: {profile: ConnectX, mtu: 2048, pfc_priorities: [3, 4]}
hosts:
  h1..h2: {nics.nic1.mtu: 512, nic: {mtu: 4096, profile: dcqcn-paper}}
` + oneFlow
	s := parse(t, yaml)
	for nic, want := range map[string]string{"h0/nic1": "2.048KB 5Mbps 3,4", "h1/nic0": "4.096KB 40Mbps 3,4", "h2/nic1": "512B 40Mbps 3,4"} {
		equal(t, values(t, s, nic, "mtu", "dcqcn.rpg_ai_rate", "pfc_priorities"), want)
	}
	equal(t, values(t, parse(t, yaml, "nic.mtu=256"), "h2/nic1", "mtu"), "256B")
}

func distinct[T comparable](list []T) int {
	seen := map[T]bool{}
	for _, item := range list {
		seen[item] = true
	}
	return len(seen) - 1 // for nil
}

func TestLikeDevicesShareTheirSettings(t *testing.T) {
	f := parse(t, "topology: {fat_tree: {k: 16, rate: 100G, uplink_rate: 400G}}\nswitches: {core0-core9: {buffer: 64MB}}\nhosts.h5.nic.cc: none\n"+oneFlow).Fabric
	equal(t, [3]int{distinct(f.Switches), distinct(f.Ports), distinct(f.NICs)}, [3]int{2, 3, 2})
}

func TestAssumed(t *testing.T) {
	for _, c := range []struct{ flags, has, lacks string }{
		{
			"seed=1", "switch.buffer switch.ecn.kmin switch.pfc.alpha switch.by_rate.100Gbps.pause.reaction nic.profile nic.dcqcn.rpg_hai_rate",
			"voq. proxy watchdog.detect switch.dscp classes.0 ecmp_seed receive. queue_alpha rpg_ai_rate",
		},
		{"switch.ecn.kmin=1KB nic.cc=none nic.profile=connectx", "switch.ecn.kmax", "kmin dcqcn strict profile"},
		{"switch.pfc.enabled=no switch.ecn.enabled=no", "switch.classes.3.queue_alpha", "pfc. ecn. marker. switch.pause"},
		{"switch.architecture=voq switch.marker.watches=proxy", "switch.voq.egress_queue switch.marker.proxy.counts_gap", "watches"},
		{"switch.watchdog.enabled=on topology.dumbbell.parallel=2", "switch.watchdog.detect switch.ecmp_seed", "enabled=false"},
		{"traffic.0.flow.dscp=0", "switch.classes.0.queue_alpha", "pfc."},
		{"switches.s1.platform=nexus-9300-gx", "switches.s0.buffer switches.s1.buffer", "switch.buffer"},
	} {
		s, listed := parse(t, plain, strings.Fields(c.flags)...), " "
		var set []Override
		for _, a := range s.Assumed() {
			set, listed = append(set, Override{a.Key, a.Value}), listed+a.Key+"="+a.Value+" "
		}
		for key := range strings.FieldsSeq(c.has) {
			if strings.Count(listed, " "+key+"=") != 1 {
				t.Errorf("%s: %s is not listed once in%s", c.flags, key, listed)
			}
		}
		for part := range strings.FieldsSeq(c.lacks) {
			if strings.Contains(listed, part) {
				t.Errorf("%s: %s is not in play, but is in%s", c.flags, part, listed)
			}
		}
		if left := vary(t, s, Variation{Set: set}).Assumed(); len(left) > 0 && !strings.Contains(c.flags, "switches") {
			t.Errorf("%s: setting every assumption leaves %v", c.flags, left)
		}
	}
}
