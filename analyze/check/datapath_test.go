package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pciDevice is lspci's account of one. A link is its GT/s and width, as in "16x8".
func pciDevice(heading, capable, trained string, more ...string) string {
	link := strings.NewReplacer("x", "GT/s, Width x")
	return fmt.Sprintf("%s;\tDevCap: MaxPayload 512 bytes;\t\tMaxPayload 256 bytes, MaxReadReq 4096 bytes;\tLnkCap: Port #0, Speed %s;\tLnkSta: Speed %s;\t%s;",
		heading, link.Replace(capable), link.Replace(trained), strings.Join(more, ";\t"))
}

func pciBridge(address, bus, capable, trained string, more ...string) string {
	bridge := pciDevice(address+" PCI bridge: Some Vendor Bridge", capable, trained, append(more, "Bus: primary=00, secondary="+bus)...)
	return strings.Replace(bridge, "MaxPayload 512", "MaxPayload 256", 1)
}

func pciCard(capable, trained string, more ...string) string {
	return pciDevice("17:00.0 Ethernet controller: Mellanox Technologies MT28908 Family [ConnectX-6]", capable, trained, more...)
}

func inSlot(slot, capable, trained string) string {
	return pciBridge("16:02.0", "17", slot, trained) + pciCard(capable, trained)
}

// ports lists a card's ports as sysfs does.
func ports(gigabits ...int) (listing string) {
	for i, rate := range gigabits {
		listing += fmt.Sprintf("/sys/devices/pci0000:16/0000:16:02.0/0000:17:00.%d/infiniband/mlx5_%[1]d/ports/1/rate:%d Gb/sec (4X EDR);", i, rate) +
			fmt.Sprintf("/sys/class/infiniband/mlx5_%d/device -> ../../../0000:17:00.%[1]d;", i)
	}
	return listing
}

func behindSwitch(uplink, acs string) string {
	return pciBridge("00:01.0", "01", "16x16", uplink) + pciBridge("01:00.0", "02", "16x16", uplink) + pciBridge("02:00.0", "17", "16x16", "16x16", acs) +
		pciBridge("02:01.0", "18", "16x16", "2.5x16") + pciCard("16x16", "16x16") + pciDevice("18:00.0 3D controller: NVIDIA Corporation GA100", "16x16", "2.5x16")
}

func cpuModel(name string) string { return "/proc/cpuinfo:model name\t: " + name + ";" }

// remarks lists the faults and warnings of the rules for the data path, and their bearing.
func (r result) remarks() string {
	var all []string
	for _, f := range r.Findings {
		if (f.Verdict == "fail" || f.Verdict == "warn") && f.Rule != "nic-pauses" && !strings.HasPrefix(f.Rule, "kernel") {
			all = append(all, strings.TrimSpace(f.Verdict+" "+f.Rule+" "+f.Shortfall))
		}
	}
	return strings.Join(all, ", ")
}

func TestDataPath(t *testing.T) {
	const sysfs = "/sys/devices/pci0000:16/0000:16:02.0/"
	good := inSlot("16x16", "16x16", "16x16")
	counters := func(name string, values ...int) (session string) {
		for _, value := range values {
			session += shell("gpu1", "ethtool -S eth0", fmt.Sprintf("NIC statistics:;     rx_bytes_phy: 1;     %s: %d", name, value))
		}
		return session
	}
	for _, test := range []struct{ name, host, want, says string }{
		{"healthy", good + ports(200), "", "about 208 Gbps, and the NIC's ports 196 Gbps"},
		{"a faster slot", inSlot("32x16", "16x16", "16x16"), "", "gen4 x16, all that it can do"},
		{"narrow", inSlot("16x16", "16x16", "16x4"), "fail pcie-downgraded", "did not train as it should"},
		{"narrow but enough", inSlot("16x16", "16x16", "16x8") + ports(25), "warn pcie-downgraded", "still enough"},
		{"a slower slot", inSlot("8x16", "16x16", "8x16"), "warn pcie-downgraded", "slot that has gen4 x16"},
		{"a slower slot that covers the port", inSlot("8x16", "16x16", "8x16") + ports(100), "", "enough for its ports"},
		{"a slower slot that does not", inSlot("8x16", "16x16", "8x16") + ports(200), "fail pcie-downgraded", "about 104 Gbps"},
		{"two ports on one link", inSlot("8x16", "8x16", "8x16") + ports(100, 100), "warn pcie-too-slow", "Each port alone has enough"},
		{"an idle GPU", behindSwitch("16x16", "ACSCtl: SrcValid- TransBlk- ReqRedir- CmpltRedir-"), "", "talk directly"},
		{"a switch's uplink", behindSwitch("16x8", ""), "fail pcie-downgraded", "A PCIe link above the NIC"},
		{"a guest's made-up links", strings.ReplaceAll(behindSwitch("2.5x1", ""), "Some Vendor", "Red Hat, Inc. QEMU") + ports(200), "", "about 208 Gbps"},
		{"ACS", behindSwitch("16x16", "ACSCtl: SrcValid+ TransBlk- ReqRedir+ CmpltRedir+"), "warn acs-redirects", "ECAP_ACS"},
		{"ACS in a guest", behindSwitch("16x16", "ACSCtl: ReqRedir+ CmpltRedir+") + "00:09.0 Ethernet controller: Red Hat, Inc. Virtio network device", "", "virtual machine"},
		{"small payloads", strings.ReplaceAll(good, "256 bytes, Max", "128 bytes, Max"), "warn pcie-payload", "128 B, where 256 B"},
		{"small reads", strings.ReplaceAll(good, "Req 4096", "Req 512"), "warn pcie-read-request", "5000:7000"},
		{"without root", "17:00.0 Infiniband controller: Mellanox Technologies MT28908;\tCapabilities: <access denied>", "", "sudo lspci"},
		{"sysfs", strings.ReplaceAll("@max_link_speed:16.0 GT/s PCIe;@max_link_width:16;@0000:17:00.0/vendor:0x15b3;@0000:17:00.0/class:0x020000;"+
			"@0000:17:00.0/current_link_speed:8 GT/s;@0000:17:00.0/current_link_width:16;@0000:17:00.0/max_link_speed:16.0 GT/s PCIe;@0000:17:00.0/max_link_width:16;"+
			"@vendor:0x8086", "@", sysfs), "fail pcie-downgraded", "gen3 x16, and it can do gen4 x16"},
		{"sysfs through a port", strings.ReplaceAll("@current_link_speed:16.0 GT/s PCIe;@current_link_width:4;@max_link_speed:16.0 GT/s PCIe;@max_link_width:16",
			"@", "/sys/class/infiniband/mlx5_0/device/"), "fail pcie-downgraded", "gen4 x4"},
		{"Haswell's last port", "00:03.2 0604: 8086:2f0a;" + pciCard("8x16", "8x16"), "warn relaxed-ordering", "non-posted prefetching"},
		{"Broadwell by its model", good + cpuModel("Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz"), "warn relaxed-ordering", "Broadwell"},
		{"only the DMI bridge", "00:00.0 0600: 8086:6f00;" + good, "", "all that it can do"},
		{"EPYC, strict", pciCard("16x16", "16x16", "RlxdOrd-") + cpuModel("AMD EPYC 7543 32-Core Processor"), "warn strict-ordering", "RELAXED_ORDERING=1"},
		{"EPYC, relaxed", pciCard("16x16", "16x16", "RlxdOrd+") + cpuModel("AMD EPYC 7543 32-Core Processor"), "", "all that it can do"},
		{"Emerald Rapids", pciCard("16x16", "16x16", "RlxdOrd-") + cpuModel("INTEL(R) XEON(R) PLATINUM 8570"), "warn strict-ordering", "GPU memory"},
		{"IOMMU", good + "/proc/cmdline:ro intel_iommu=on", "warn iommu-translates", "iommu=pt"},
		{"passthrough", good + "/proc/cmdline:ro intel_iommu=on,sm_on iommu=pt", "", "passes the NIC's traffic through"},
		{"datagram", "/sys/class/net/ib0/mode:datagram;/sys/class/net/ib0/mtu:2044", "warn ipoib-mode", "65520"},
		{"connected", "/sys/class/net/ib0/mode:connected;/sys/class/net/ib0/mtu:65520", "", "in connected mode"},
		{"stalls grow", counters("outbound_pci_stalled_wr_events", 7, 12), "warn pcie-stalls", "wait for PCIe"},
		{"old stalls", good + counters("outbound_pci_stalled_wr_events", 7, 7), "", "stayed still"},
		{"one reading", counters("rx_pci_signal_integrity", 7), "", "before and after"},
		{"signal errors", counters("rx_pci_signal_integrity", 0, 3), "warn pcie-errors", "Reseat"},
		{"long pauses", counters("tx_prio3_pause_duration", 0, 90000), "warn nic-backlog", "slow receiver"},
		{"slight pauses", good + counters("tx_prio3_pause_duration", 0, 900), "", "stayed still"},
		{"RNR", shell("gpu1", "rdma statistic show", "link mlx5_0/1 out_of_buffer 1") + shell("gpu1", "rdma statistic show", "link mlx5_0/1 out_of_buffer 9"), "warn receiver-not-ready", "655 ms"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := run(t, Request{}, files{"gpu1.txt": test.host}.write(t))
			if got := r.remarks(); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			r.find(t, test.says)
		})
	}
}

func inShared(t *testing.T, pattern string) string {
	t.Helper()
	if os.Getenv("ROCELAB_SHARED") == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("ROCELAB_SHARED"), pattern))
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}

func TestWholeServerHasNoFindingOffTheNICsPaths(t *testing.T) {
	if r := run(t, Request{}, inShared(t, "samples/host/lspci/vvv-whole-server*")); r.remarks() != "" || len(r.find(t, "gen5 x16, all that it can do").Places) != 8 {
		t.Errorf("%+v", r.Findings)
	}
	r := run(t, Request{}, inShared(t, "samples/host/lspci/vvv-connectx7-downgraded*"))
	if r.remarks() != "fail pcie-downgraded" || len(r.find(t, "gen4 x8, and it can do gen5 x16").Places) != 1 {
		t.Errorf("%+v", r.Findings)
	}
}
