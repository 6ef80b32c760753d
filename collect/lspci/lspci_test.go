package lspci

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

const card = `3b:00.0 Ethernet controller [0200]: Mellanox Technologies MT27800 Family [ConnectX-5] [15b3:1017]
	Subsystem: Mellanox Technologies Device [15b3:0007]
	NUMA node: 1
		DevCap:	MaxPayload 512 bytes, PhantFunc 0
		DevCtl:	CorrErr- NonFatalErr+
			RlxdOrd+ ExtTag+
			MaxPayload 256 bytes, MaxReadReq 4096 bytes
		LnkCap:	Port #0, Speed 8GT/s, Width x16, ASPM not supported
		LnkSta:	Speed 8GT/s (ok), Width x8 (downgraded)
		LnkCap2: Supported Link Speeds: 2.5-16GT/s, Crosslink-
		LnkCtl2: Target Link Speed: 16GT/s
		LnkSta2: Current De-emphasis Level: -6dB
`

// cards spells each card as address<parent trained/capable payload.
func cards(t *testing.T, listing string) string {
	t.Helper()
	var host seen.Host
	file := text.File{Name: "f", Text: listing}
	if err := Read(file, &host); err != nil || Holds(file) != (len(host.PCI) > 0) {
		t.Fatal(err, len(host.PCI))
	}
	var all []string
	for _, d := range host.Cards() {
		all = append(all, fmt.Sprintf("%s<%s %s/%s %d", d.Label(), d.Parent, d.Trained.V, d.Capable.V, d.Payload.V))
	}
	return strings.ReplaceAll(strings.Join(all, ", "), "gen0 x0", "?")
}

func TestLayouts(t *testing.T) {
	const (
		whole     = "3b:00.0< gen3 x8/gen3 x16 256"
		bridge    = "3a:00.0 PCI bridge: Intel Corporation Sky Lake-E PCI Express Root Port A\n\tBus: primary=3a, secondary=3b, subordinate=3b, sec-latency=0\n"
		fragment  = "LnkCap: Port #0, Speed 16GT/s, Width x16\nLnkSta: Speed 2.5GT/s, Width x16\n"
		ethernet  = " Ethernet controller: Mellanox Technologies MT27800 Family [ConnectX-5]\n"
		unrelated = "01:00.0 Ethernet controller: Broadcom Inc. NetXtreme BCM5720 Gigabit Ethernet PCIe\n"
	)
	for _, test := range []struct{ name, listing, want string }{
		{"verbose", card, whole},
		{"with domains", "0000:" + card, whole},
		{"another domain", "0002:" + card, "0002:" + whole},
		{"on one line", strings.Join(strings.Fields(card), " "), whole},
		{"quoted in a mail", "> " + strings.ReplaceAll(card, "\n", "\n> "), whole},
		{"below a bridge", bridge + card, "3b:00.0<0000:3a:00.0 gen3 x8/gen3 x16 256"},
		{"two ports are one card", card + strings.Replace(card, "3b:00.0", "3b:00.1", 1), whole},
		{"numbers only", "3b:00.0 0200: 15b3:1017\n3b:00.2 0200: 15b3:1018\n01:00.0 0200: 14e4:165f\n", "3b:00.0< ?/? 0"},
		{"without root", "3b:00.0" + ethernet + "\tCapabilities: <access denied>\n", "3b:00.0< ?/? 0"},
		{"a virtual function", "3c:00.2" + ethernet + "\t\tLnkSta:\tSpeed unknown (downgraded), Width x0 (downgraded)\n", ""},
		{"no RDMA", unrelated + fragment, ""},
		{"a fragment", fragment, "< gen1 x16/gen4 x16 0"},
		{"a fragment of a named device", "$ sudo lspci -s 5e:00.0 -vv | grep Lnk\n" + fragment, "5e:00.0< gen1 x16/gen4 x16 0"},
		{"a list, then a fragment", "$ lspci\n5e:00.0" + ethernet + "$ lspci -vvs 5e:00.0 | grep Width\n" + fragment, "5e:00.0< gen1 x16/gen4 x16 0"},
		{"fragments of devices that cannot be told apart", fragment + fragment, ""},
		{"a tree", "-[0000:3a]-+-00.0-[3b]--+-00.0  Mellanox Technologies MT27800 Family [ConnectX-5]\n           \\-05.0  Intel Corporation Sky Lake-E VT-d\n", "3b:00.0<0000:3a:00.0 ?/? 0"},
		{"the kernel's log", "[    3.1] mlx5_core 0000:3b:00.0: firmware version: 16.35.1012\n", ""},
	} {
		if got := cards(t, test.listing); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestRefusesTooManyDevices(t *testing.T) {
	listing := strings.Repeat("3b:00.0 0200: 15b3:1017\n", MostDevices+1)
	if err := Read(text.File{Name: "f", Text: listing}, new(seen.Host)); err == nil || !strings.Contains(err.Error(), "more than 16384") {
		t.Error(err)
	}
}
