package nxshow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
)

var fixtures = map[string]string{
	"cloudscale.txt": `
		switch Name=leaf1 Model=Nexus9000 C9364C-GX Release=10.3(4a) Platform=nexus-9300-gx Watchdog=true
		module 1 slice 1 drop-pg Used=10 Free=990 Peak=300 Size=1000
		module 1 slice 1 no-drop Used=20 Free=480 Size=500
		internal ii1/1/1 PFCMode=on
		Ethernet1/1 Description=to gpu 1 Up=true Rate=100Gbps MTU=9.216KB Channel=port-channel7 MAC=02:00:00:00:0a:01 RxLoad=5Gbps TxLoad=2Kbps ` +
		`Cleared=2d03h ObeysLinkPause=false SendsLinkPause=true PFCMode=on PFCActive=true PFCPriorities=3 Watchdog=true
		Ethernet1/1 group 3 NoDrop=true Strict=0 Weight=60 Buffer=208KB XOFF=104KB XON=83.2KB Priority=3 Depth=416B
		Ethernet1/1 group 7 Strict=1
		Ethernet1/1 rx_bytes=921600
		Ethernet1/1 link_pause_tx=2
		Ethernet1/1 pause_tx=24
		!Ethernet1/1 pause_tx=22
		Ethernet1/1 priority 3 pause_rx=12
		Ethernet1/1 group 3 tx_packets=705
		Ethernet1/1 group 3 ecn_marked=70
		Ethernet1/1 group 3 watchdog_shutdowns=2
		Ethernet1/1 group 3 watchdog_drops=40
		Ethernet1/1 ingress_drops=31
		Ethernet1/1 slice_ingress_drops=310
		Ethernet1/1 egress_drops=6 (OutDiscards)
		Ethernet1/1 Protocol=lldp System=gpu1 Chassis=02:00:00:00:0b:00 Port=02:00:00:00:0b:01 PortDescription=ens1f0 MAC=02:00:00:00:0b:01
		!Ethernet1/1 Protocol=lldp System=gpu1 Chassis=02:00:00:00:0b:00 Port=02:00:00:00:0b:01 PortDescription=ens1f0 MAC=02:00:00:00:0b:01 IsSwitch
		Ethernet1/2 Protocol=lldp System=spine1 Chassis=02:00:00:00:0c:00 Port=Ethernet1/9 IsSwitch=true
		Ethernet1/2 Protocol=cdp System=spine1 Port=Ethernet1/9 IsSwitch=true
		!Ethernet1/2 crc_errors
		!Ethernet1/2 egress_drops
		Ethernet1/4 Channel=port-channel7
		port-channel8 Up=false
		!mgmt0
		!ii`,
	"broadcom.txt": `
		Ethernet1/2/1 group 3 Priority=4
		Ethernet1/2/1 group 3 tx_packets=123
		Ethernet1/2/1 group 3 egress_drops=5
		!Ethernet1/2/1 group 3 ecn_marked
		Ethernet1/2/1 egress_drops=2
		Ethernet1/2/1 ingress_drops=77
		Ethernet1/2/1 priority 4 pause_tx=8
		Ethernet1/5 group 3 Strict=0 Weight=70 ECN=true Kmin=150KB Kmax=3MB Pmax=7 Depth=208B
		Ethernet1/5 group 3 ingress_drops=5
		Ethernet1/5 group 3 egress_drops=13
		Ethernet1/5 group 2 Strict=1 Weight=0
		Ethernet1/5 group 0 ECN=false
		!Ethernet1/5 group 0 ECN=false Kmin
		!Ethernet1/5 group 2 egress_drops
		!Ethernet1/5 egress_drops`,
	"nexus5600.txt": `
		Ethernet2/1 group 0 NoDrop=false MTU=1.5KB Strict=0 Weight=10
		!Ethernet2/1 group 0 NoDrop=false MTU=1.5KB Strict=0 Weight=10 X
		Ethernet2/1 group 1 NoDrop=true MTU=2.158KB
		!Ethernet2/1 group 1 NoDrop=true MTU=2.158KB X
		Ethernet2/1 group 3 NoDrop=true MTU=9.216KB Strict=0 Weight=90 XOFF=64KB XON=32KB
		Ethernet2/1 group 5 Strict=1
		Ethernet2/1 group 3 ingress_drops=30
		Ethernet2/1 Buffer=ingress Window=5sec max Used=16.3KB
		!Ethernet2/1 Buffer=ingress Window=1min
		Ethernet2/1 Buffer=egress unicast Window=1sec Used=600B`,
}

func TestLayouts(t *testing.T) {
	for name, want := range fixtures {
		t.Run(name, func(t *testing.T) {
			f := load(t, "testdata", name)
			sw := mustRead(t, f)
			expect(t, sw, want)
			if i := slices.IndexFunc(sw.Sections, func(s seen.Section) bool { return s.Skipped != "" }); i >= 0 {
				t.Errorf("%+v", sw.Sections[i])
			}
			if config, ok := ConfigText(f); ok != strings.Contains(f.Text, "Service-policy") {
				t.Errorf("%v for the config %s", ok, config.Text)
			}
		})
	}
}

func sorted(sw *seen.Switch) []string { return slices.Sorted(strings.Lines(spell(sw))) }

func TestJSONSaysWhatTextSaysAtAnyTerminalWidth(t *testing.T) {
	want := sorted(mustRead(t, load(t, "testdata/cloudscale.txt")))
	content := load(t, "testdata/cloudscale_json.txt").Text
	for width := 1; width <= 200; width += 1 + width/8 {
		wrapped := mangle(content, func(line string) string {
			if !strings.HasPrefix(line, "{") {
				return line
			}
			var lines []string
			for part := range slices.Chunk([]byte(line), width+1) {
				lines = append(lines, string(part))
			}
			return strings.Join(lines, "\n")
		})
		if diff := cmp.Diff(want, sorted(mustRead(t, file(wrapped)))); diff != "" {
			t.Fatalf("width %d: %s", width+1, diff)
		}
	}
}

func TestJSONInAnEnvelopeWithSortedKeys(t *testing.T) {
	sw := mustRead(t, file(`{"ins_api": {"outputs": {"output": {"body": {"TABLE_queuing_interface": {"ROW_queuing_interface": {
		"TABLE_qosgrp_cfg": {"ROW_qosgrp_cfg": {
			"pause-threshold": 9000, "qosgrp": 2}},
		"dir": "Ingress", "if_name_str": "Ethernet1/8", "tx-ppp": 9007199254740993}}}}}}}`))
	expect(t, sw, "Ethernet1/8 group 2 NoDrop=true XOFF=9KB\nEthernet1/8 pause_tx=9007199254740993")
	if at := sw.Ports[0].Classes[0].XOFF.At; at.String() != "c.txt:3" {
		t.Errorf("shown at %s", at)
	}
}

func TestCounters(t *testing.T) {
	port := mustRead(t, load(t, "testdata/cloudscale.txt")).Ports[0]
	// InDiscards came last and is 0, which must not hide the overflow drops.
	if drops, _ := port.Counts.Of(seen.IngressDrops); drops.Value != 31 {
		t.Errorf("%+v", drops)
	}
	c := port.Counters()
	if c.TxPackets.V != 800 || c.ECNMarked.V != 70 || c.Drops.V != 31+40 || c.PauseTx.V != 24 || c.Shown.PFCMode != "on" ||
		len(c.Priorities) != 1 || c.Priorities[0].Group.V != 3 || c.Priorities[0].TxPackets.V != 705 || c.Priorities[0].PauseRx.V != 12 {
		t.Errorf("%+v", c)
	}
	c = mustRead(t, load(t, "testdata/nexus5600.txt")).Ports[0].Counters()
	if c.Drops != counter.Of[int64](37) || c.ECNMarked.Known || c.PauseTx.Known || c.Shown != nil {
		t.Errorf("%+v", c)
	}
	if c = mustRead(t, file("Port InDiscards\nEth1/1 0")).Ports[0].Counters(); c.Drops.Known {
		t.Error("no drops at ingress were taken for none at all")
	}
}

func TestBufferSizeFollowsThePortsSpeed(t *testing.T) {
	for gbps, want := range map[int]string{10: "160KB", 40: "320KB"} {
		sw := mustRead(t, file(fmt.Sprintf(`{"TABLE_interface": {"ROW_interface": {"interface": "Eth2/1", "eth_mtu": 1500, "eth_bw": %d000000}}}`, gbps)))
		if err := Read(load(t, "testdata/nexus5600.txt"), sw); err != nil {
			t.Fatal(err)
		}
		expect(t, sw, "Ethernet2/1 group 3 NoDrop=true MTU=9.216KB Strict=0 Weight=90 Buffer="+want)
	}
}

func TestPlatforms(t *testing.T) {
	for model, want := range map[string]string{
		"Nexus 5624Q": "nexus-5600", "Nexus5672UP": "nexus-5600", "Nexus 6001": "nexus-5600", "Nexus 5596": "", "Nexus5548": "",
		"Nexus 3132": "nexus-3100", "Nexus3000 C3172PQ-XL": "nexus-3100", "Nexus3000 C3132Q-V": "", "Nexus3000 C3132C-Z": "",
		"Nexus9000 C93240YC-FX2": "nexus-9300-fx2", "Nexus9000 C93180YC-FX3": "nexus-9300-fx3", "Nexus9000 C93180YC-FX": "",
		"Nexus9000 C9364C": "", "Nexus9000 C9332D-GX2B": "nexus-9300-gx2", "Nexus9000 C9364E-SG2-Q": "", "Nexus9000 C9508 (8 Slot)": "",
	} {
		sw := mustRead(t, file("  cisco "+model+` Chassis ("Supervisor")`))
		_, exists := profile.FindPlatform(want)
		if sw.Platform.V != want || sw.Platform.Known != exists || !strings.HasPrefix(model, sw.Model.V) || sw.Model.V == "" {
			t.Errorf("%s: %s", model, spell(sw))
		}
	}
}

func TestBriefNeighbourTables(t *testing.T) {
	const brief = `Device ID            Local Intf      Hold-time  Capability  Port ID
a-name-of-twenty-chaEth1/1           120        BR          Ethernet1/7
0200.0000.0b01       Eth1/2          120                    0200.0000.0b01
a-name-with-a-line-to-itself
                     Eth1/3          120        S           eth0
oob                  mgmt0           120        B           Gi0/1
Total entries displayed: 4
Device-ID          Local Intrfce  Hldtme Capability  Platform      Port ID
esx1(SER2)          Eth1/4         133    S         VMware ESX    vmnic2
`
	const detail = "Chassis id: 0200.0000.0c00\nPort id: Eth1/7\nLocal Port id: Eth1/1\nSystem Name: a-name-of-twenty-characters\nEnabled Capabilities: B\n"
	expect(t, mustRead(t, file(brief)), `
		Ethernet1/1 Protocol=lldp System=a-name-of-twenty-cha Port=Ethernet1/7 IsSwitch=true
		Ethernet1/2 Protocol=lldp Chassis=02:00:00:00:0b:01 Port=02:00:00:00:0b:01 MAC=02:00:00:00:0b:01
		Ethernet1/3 Protocol=lldp System=a-name-with-a-line-to-itself Port=eth0 IsSwitch=false
		Ethernet1/4 Protocol=cdp System=esx1 Port=vmnic2
		!Ethernet1/4 Protocol=cdp System=esx1 Port=vmnic2 IsSwitch`)
	for _, both := range []string{brief + detail, detail + brief} {
		if n := mustRead(t, file(both)).Ports[0].Neighbours; len(n) != 1 || n[0].System != "a-name-of-twenty-characters" {
			t.Errorf("%+v", n)
		}
	}
}
