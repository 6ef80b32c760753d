name: incast
description: Eight ConnectX senders of 16 MB into one 100G port of a Nexus 9300.
topology:
  star: {hosts: 9, rate: 100Gbps, delay: 1us}
switch:
  platform: nexus-9300-fx2
  ecn: {kmin: 800KB, kmax: 3000KB, pmax: 7%}
nic: {profile: connectx, mtu: 4096}
traffic:
  - incast: {from: h0-h7, to: h8, size: 16MB}
