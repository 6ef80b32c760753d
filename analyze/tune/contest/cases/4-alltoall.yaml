name: alltoall
description: An all-to-all of eight ranks across a 2:1 oversubscribed 100G leaf-spine with small buffers.
topology:
  leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4, rate: 100Gbps, delay: 1us}
switch:
  platform: tomahawk
  pfc: {alpha: 1/8}
  ecn: {kmin: 1MiB, kmax: 2MiB, pmax: 5%}
nic: {profile: connectx, mtu: 4096}
traffic:
  - alltoall: {size: 1500KB}
