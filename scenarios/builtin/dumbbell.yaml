name: dumbbell
description: >-
  A healthy fabric: two long flows share one 40G link.
  ECN marks first, DCQCN slows the senders, and nothing is paused or dropped.
duration: 100ms
warmup: 50ms
topology:
  dumbbell: {hosts_per_side: 2, rate: 40Gbps, delay: 1us} # h0 h1 - s0 - s1 - h2 h3
switch:
  platform: generic
  buffer: 12MB
  pfc: {enabled: true, alpha: 1/8, headroom: auto}
  ecn: {enabled: true, kmin: 5KB, kmax: 200KB, pmax: 1%}
nic:
  profile: dcqcn-paper
  mtu: 1024
traffic:
  - flow: {from: h0, to: h2}
  - flow: {from: h1, to: h3}
expect:
  - totals.drops == 0
  - totals.pause_frames == 0
  - totals.ecn_marked > 0
  - totals.goodput > 35Gbps # one link carries 37.03 Gb/s of payload at this MTU
  - totals.fairness > 0.95
