name: pfc-before-ecn-fixed
description: >-
  pfc-before-ecn with marking moved down and the pause threshold up.
  Marks come first, and the buffer holds the burst until the senders have slowed, so nothing is paused.
duration: 60ms
warmup: 40ms
topology:
  star: {hosts: 5, rate: 40Gbps, delay: 1us}
switch:
  buffer: 12MB
  pfc: {xoff: 500KB, xon: 497KB}
  ecn: {kmin: 5KB, kmax: 200KB, pmax: 1%}
nic: {profile: dcqcn-paper}
traffic:
  - incast: {from: h0-h3, to: h4}
expect:
  - totals.pause_frames == 0
  - totals.ecn_marked > 0
  - totals.goodput > 35Gbps # of the 37.03 Gb/s that the link carries
  - totals.drops == 0
