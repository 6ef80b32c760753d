name: bursts
description: Repeated 3:1 bursts on a 40G dumbbell, beside a long transfer that their pauses hold up.
topology:
  dumbbell: {hosts_per_side: 4, rate: 40Gbps, uplink_rate: 100Gbps, delay: 2us}
switch:
  buffer: 9MB
  pfc: {xoff: 200KB, xon: 180KB}
  ecn: {kmin: 500KB, kmax: 1500KB, pmax: 10%}
nic: {profile: dcqcn-paper, mtu: 2048}
traffic:
  - burst: {from: h0-h2, to: h4, size: 1MB, every: 1ms, count: 8}
  - flow: {from: h3, to: h5, size: 20MB}
