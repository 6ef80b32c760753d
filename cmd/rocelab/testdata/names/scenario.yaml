# This name would do harm if it were taken for markup or a formula. A scenario refuses such names for its nodes.
name: "=cmd()<script>alert(1)</script>"
description: "<script>"
topology:
  links:
    - {ends: [h0, "s0:Ethernet1/1"], rate: 100G}
    - {ends: [h1, "s0:Ethernet1/2"], rate: 100G}
    - {ends: [h2, "s0:Ethernet1/3"], rate: 100G}
switch:
  pfc: {xoff: 50KB, xon: 30KB}
  ecn: {kmin: 5KB, kmax: 200KB, pmax: 20%}
traffic:
  - flow: {from: h0, to: h2, size: 300KB}
  - flow: {from: h1, to: h2, size: 300KB}
  - flow: {from: h0, to: h2, size: 8KB}
expect:
  - totals.pause_frames == 0
