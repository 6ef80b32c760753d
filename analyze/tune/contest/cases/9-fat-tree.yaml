name: fat-tree
description: Two 4:1 incasts and a trickle of small flows on a 25G fat tree of Trident 3 switches.
topology:
  fat_tree: {k: 4, rate: 25Gbps, delay: 1us}
switch:
  platform: trident3
  pfc: {xoff: 150KB, xon: 130KB}
  ecn: {kmin: 700KB, kmax: 2MB, pmax: 5%}
nic: {profile: connectx, mtu: 4096}
traffic:
  - incast: {from: h4-h7, to: h0, size: 2MB}
  - incast: {from: h8-h11, to: h15, size: 1MB, start: 200us}
  - poisson: {sizes: 32KB, load: 3%, until: 2ms}
