name: uplink
description: Six endless ConnectX flows that share the one 100G link of a dumbbell of Spectrum switches.
duration: 6ms
warmup: 2ms
topology:
  dumbbell: {hosts_per_side: 3, rate: 100Gbps, cable: 30m}
switch:
  platform: spectrum
  pfc: {alpha: 1/32}
  ecn: {kmin: 1500KB, kmax: 3MB, pmax: 5%}
nic: {profile: connectx, mtu: 4096}
traffic:
  - flow: {from: h0, to: h3, qps: 2}
  - flow: {from: h1, to: h4, qps: 2}
  - flow: {from: h2, to: h5, qps: 2}
