# Sixteen hosts on four leaves run a ring all-reduce. The ring changes leaf at every step, so all of it crosses the
# spines, which have half the hosts' bandwidth. The ECN thresholds lie above the point at which the leaves pause.
name: four-leaves
topology:
  leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4, rate: 100Gbps, delay: 1us}
switch:
  platform: nexus-9300-fx2
  pfc: {xoff: 100KB, xon: 80KB}
  ecn: {kmin: 1500KB, kmax: 3MB, pmax: 7%}
nic: {profile: connectx}
traffic:
  - allreduce: {size: 16MB, hosts: [h0, h4, h8, h12, h1, h5, h9, h13, h2, h6, h10, h14, h3, h7, h11, h15]}
