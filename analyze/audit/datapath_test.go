package audit

import (
	"testing"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
)

func TestDrainLimitsAreThoseOfTheNICsOwnCard(t *testing.T) {
	const session = `$ lspci -vv
17:00.0 Ethernet controller: Mellanox Technologies MT28908 Family [ConnectX-6]
	MaxPayload 256 bytes, MaxReadReq 512 bytes
	LnkCap: Port #0, Speed 16GT/s, Width x16
	LnkSta: Speed 16GT/s, Width x4
98:00.0 Ethernet controller: Mellanox Technologies MT28908 Family [ConnectX-6]
	LnkCap: Port #0, Speed 16GT/s, Width x16
	LnkSta: Speed 16GT/s, Width x16
$ ibdev2netdev
mlx5_0 port 1 ==> enp23s0np0 (Up)
mlx5_1 port 1 ==> enp152s0np0 (Up)
`
	lab, err := collect.Read(t.Context(), nil, text.File{Name: "host.txt", Text: session})
	if err != nil {
		t.Fatal(err)
	}
	host := lab.Hosts[0]
	if narrow := DrainLimits(host, host.NICs[0]); len(narrow) != 1 || narrow[0].Rule != "pcie-downgraded" {
		t.Errorf("the narrow card has %+v", narrow)
	}
	if full, all := DrainLimits(host, host.NICs[1]), DrainLimits(host, nil); len(full) != 0 || len(all) != 1 {
		t.Errorf("the full card has %+v, and the host %+v", full, all)
	}
}
