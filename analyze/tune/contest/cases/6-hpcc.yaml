name: hpcc
description: Four 12 MB flows into one 100G port, on the switch and NIC of the HPCC simulator.
topology:
  star: {hosts: 5, rate: 100Gbps, delay: 1us}
switch:
  platform: hpcc
  buffer: 4MiB
  ecn: {kmin: 2MB, kmax: 3MB, pmax: 20%}
nic: {profile: hpcc}
traffic:
  - incast: {from: h0-h3, to: h4, size: 12MB}
