name: voq
description: Three 12 MB flows into one 40G port of a VOQ switch that marks on its VOQs.
topology:
  star: {hosts: 4, rate: 40Gbps, cable: 3m}
switch:
  architecture: voq
  marker.watches: voq
  pfc: {xoff: 90KB, xon: 60KB}
  ecn: {kmin: 400KB, kmax: 1MB, pmax: 10%}
nic: {profile: connectx, mtu: 2048}
traffic:
  - incast: {from: h0-h2, to: h3, size: 12MB}
