name: cross-numa
description: >-
  Three pairs of hosts. The first receiver's memory is on its NIC's NUMA node. The second's is remote,
  which as a rule costs only latency. The third is remote as in one report on EPYC, and gets half.
duration: 5ms
warmup: 1ms
topology:
  star: {hosts: 6, rate: 100Gbps, delay: 1us}
nic: {cc: none, mtu: 4096, pcie.link: gen4 x16}
hosts:
  h1: {pcie.numa: local}
  h3: {pcie.numa: remote}
  h5: {pcie.numa: remote-epyc}
traffic:
  - flow: {from: h0, to: h1}
  - flow: {from: h2, to: h3}
  - flow: {from: h4, to: h5}
expect:
  - flows[0].goodput > 97Gbps
  - flows[1].goodput > 97Gbps
  - 45% < flows[2].goodput / flows[0].goodput < 55%
  - all(pause_roots, .node == "h5")
  - totals.drops == 0
