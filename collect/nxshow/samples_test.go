package nxshow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/seen"
)

func TestRealOutput(t *testing.T) {
	const fx2 = "switch Name=lab-9336hl-13-1a Model=Nexus9000 C9336C-FX2 Release=10.6(1) Uptime=71h30m%ds Platform=nexus-9300-fx2"
	for _, test := range []struct {
		name  string
		ports int
		want  string
	}{
		{"n9k_10x_show_version.txt", 0, fmt.Sprintf(fx2, 26)},
		{"n9k_10x_show_version.json", 0, fmt.Sprintf(fx2, 35)},
		{"n3232c_9.3_show_version.txt", 0, "switch Name=N3K-LAB-19 Model=Nexus3000 C3232C Release=9.3(15)\n!switch Name=N3K-LAB-19 Model=Nexus3000 C3232C Release=9.3(15) P"},
		{"n5596_7.1_show_version.txt", 0, "switch Name=lab-N5K-SW01 Model=Nexus 5596 Release=7.1(4)N1(1)\n!switch Name=lab-N5K-SW01 Model=Nexus 5596 Release=7.1(4)N1(1) P"},
		{"n5500_show_interface_pfc.txt", 4, "Ethernet1/47 pause_tx=762946"},
		{"n5624q_show_interface_pfc_pasted.txt", 6, "Ethernet2/5 pause_tx=430"},
		{"n9k_fx2_show_interface_pfc_detail.txt", 3, "Ethernet1/52 PFCMode=on PFCActive=true PFCPriorities=5\nEthernet1/53 priority 5 pause_tx=101"},
		{"n9k_show_interface_pfc_detail_fixture.json", 5, "Ethernet1/2 pause_rx=12\nEthernet1/2 priority 3 pause_tx=7\nEthernet1/3 PFCMode=off"},
		{"n5500_show_queuing_interface_nodrop.txt", 1, `
			Ethernet1/47 group 1 NoDrop=true MTU=2.158KB Buffer=79.36KB XOFF=40.32KB XON=20.48KB
			Ethernet1/47 group 1 ingress_drops=160104`},
		{"n9k_fx2_show_queuing_interface_excerpt.txt", 1, `
			Ethernet1/51 group 5 NoDrop=true Buffer=348.608KB XOFF=77.376KB XON=75.712KB Priority=5
			Ethernet1/51 group 5 tx_bytes=203884632744
			!Ethernet1/51 group 5 ecn_marked
			Ethernet1/51 ingress_drops=19490
			Ethernet1/51 slice_ingress_drops=71206
			Ethernet1/51 priority 5 pause_tx=150`},
		{"n9k_show_queuing_interface_fixture.json", 3, "Ethernet1/1 group 0 tx_packets=1200\nEthernet1/1 group 0 egress_drops=3"},
		{"n9k_10x_show_interface.txt", 57, `
			Ethernet1/1 Description=Compute NIC1 Up=true Rate=25Gbps MTU=9.216KB MAC=11:11:11:11:00:02 RxLoad=544bps
			Ethernet1/2 tx_bytes=565955307901`},
		{"show_interface_portchannel_input_discards.txt", 2, "port-channel5 ingress_drops=10586\nEthernet4/40 Channel=port-channel5"},
		{"nxosv_7.3_show_interface.json", 3, "Ethernet2/1 Up=true Rate=1Gbps MTU=1.5KB"},
		{"n9k_10x_show_interface_counters_errors.txt", 59, "port-channel700 egress_drops=4303\nEthernet1/1 ingress_drops=0"},
		{"n9k_10x_show_interface_counters_errors.json", 42, "Ethernet1/1 crc_errors=0\nEthernet1/1 egress_drops=0\nEthernet1/1 ingress_drops=0"},
		{"n9k_10x_show_lldp_neighbors_detail.txt", 40, "Ethernet1/2 Protocol=lldp Chassis=11:11:22:22:33:02 Port=11:11:22:22:33:02 PortDescription=ConnectX-4"},
		{"n9k_10x_show_lldp_neighbors_detail.json", 6, "Ethernet1/36/4 Protocol=lldp System=lab-9348bmc-13-1 Chassis=02:00:00:00:00:1e Port=Ethernet1/51"},
		{"show_cdp_neighbors_detail.txt", 4, "Ethernet1/49 Protocol=cdp System=dc-sp01 Port=Ethernet1/52 IsSwitch=true"},
		{"show_port_channel_summary.txt", 18, "port-channel25 Up=false\nEthernet3/3/4 Channel=port-channel101"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := sample(t, test.name)
			sw := mustRead(t, f)
			expect(t, sw, test.want)
			if _, isConfig := ConfigText(f); len(sw.Ports) != test.ports || isConfig {
				t.Errorf("%d ports; a config: %v", len(sw.Ports), isConfig)
			}
			sameHoweverPasted(t, f)
		})
	}
}

func TestRealTelemetryIsRefused(t *testing.T) {
	if err := Read(sample(t, "n9k_gnmi_openconfig_interface_counters.json"), &seen.Switch{}); err == nil || !strings.Contains(err.Error(), ":1: this is gNMI") {
		t.Error(err)
	}
}

func TestRealConfigsPassThrough(t *testing.T) {
	output := sample(t, "n9k_10x_show_interface.txt").Text + sample(t, "n9k_fx2_show_queuing_interface_excerpt.txt").Text
	for _, name := range []string{
		"n3132_6.0_running_config_rdma.txt", "n5624q_running_config_pasted.txt", "n93180ycfx3_generated_config_rdma.txt",
		"n9k_fx2_typed_config_roce.txt", "n9k_10x_show_running_config_interface.txt", "n9k_10x_show_policy_map.txt", "n9k_10x_show_class_map.txt",
	} {
		f := sample(t, name)
		want, err := nxos.ReadConfig(f)
		if err != nil || Holds(f) {
			t.Fatalf("%s: %v", name, err)
		}
		config, _ := ConfigText(file(output + "\n" + f.Text + "\n" + output))
		if got, err := nxos.ReadConfig(config); err != nil || len(got.Lines) != len(want.Lines) {
			t.Errorf("%s among output: %v", name, err)
		}
	}
}
