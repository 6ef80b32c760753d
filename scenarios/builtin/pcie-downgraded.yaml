name: pcie-downgraded
description: >-
  The receiver's 100G NIC has trained at PCIe Gen3 x8 instead of x16. Its buffer fills and it pauses
  the switch, although no link is congested.
duration: 5ms
warmup: 1ms
topology:
  star: {hosts: 2, rate: 100Gbps, delay: 1us}
nic: {cc: none, mtu: 4096}
hosts:
  h0: {pcie: {link: gen3 x16, max_payload: 256B}}
  h1: {pcie: {link: gen3 x8, max_payload: 256B}}
traffic:
  - flow: {from: h0, to: h1}
expect:
  - 52Gbps < totals.goodput < 54Gbps
  - totals.goodput < host("h1").pcie[0].hard_bound
  - port("h1").pause_tx > 0
  - all(pause_roots, .node == "h1")
  - totals.drops == 0
