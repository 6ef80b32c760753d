name: storage
description: Random storage traffic at 45% load on an oversubscribed 25G leaf-spine.
topology:
  leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 4, rate: 25Gbps, uplink_rate: 40Gbps, delay: 1us}
switch:
  buffer: 4MB
  pfc: {xoff: 120KB, xon: 100KB}
  ecn: {kmin: 400KB, kmax: 1600KB, pmax: 20%}
nic: {profile: connectx, mtu: 4096}
traffic:
  - poisson: {sizes: storage, load: 45%, until: 5ms}
