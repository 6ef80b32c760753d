name: long-flows
description: The built-in pfc-before-ecn, for 12 ms. Four endless flows into one 40G port, paused at 25 KB.
duration: 12ms
warmup: 6ms
topology:
  star: {hosts: 5, rate: 40Gbps, delay: 1us}
switch:
  buffer: 12MB
  pfc: {xoff: 25KB, xon: 22KB}
  ecn: {kmin: 300KB, kmax: 600KB, pmax: 1%}
nic: {profile: dcqcn-paper}
traffic:
  - incast: {from: h0-h3, to: h4}
