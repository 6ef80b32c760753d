name: relaxed-ordering
description: >-
  ib_send_lat with 4 MiB messages between two pairs of hosts. The second pair asks for PCIe relaxed
  ordering from Broadwell root ports, and takes about 250 times as long. The first has turned it off.
topology:
  star: {hosts: 4, rate: 100Gbps, cable: 3m}
nic: {cc: none, mtu: 4096, pcie.link: gen3 x16}
hosts:
  h2-h3: {pcie.ordering: relaxed-broadwell}
traffic:
  - pingpong: {from: h0, to: h1, size: 4MiB, iterations: 3}
  - pingpong: {from: h2, to: h3, size: 4MiB, iterations: 3}
expect:
  - 340us < latencies[0].p50 < 360us
  - 200 < latencies[1].p50 / latencies[0].p50 < 300
  - port("h1").pause_tx == 0
  - port("h3").pause_tx > 0
  - totals.drops == 0
