name: short-headroom
description: >-
  Headroom that suits a 3 m cable is also used on one of 2 km, which holds 250 KB in a round trip.
  That port pauses in time and still drops. --set switch.pfc.headroom=auto cures it.
duration: 5ms
topology:
  rate: 100Gbps
  links:
    - {ends: [near, "s0:Ethernet1/1"], cable: 3m}
    - {ends: [far, "s0:Ethernet1/2"], cable: 2km}
    - {ends: [sink, "s0:Ethernet1/3"], cable: 3m}
switch:
  pfc: {xoff: 100KB, xon: 80KB, headroom: 60KB}
nic: {cc: none}
traffic:
  - incast: {from: [near, far], to: sink}
expect:
  - port("s0:Ethernet1/2").pause_tx > 0
  - port("s0:Ethernet1/2").drops_by.headroom > 0
  - port("s0:Ethernet1/1").pause_tx > 0
  - port("s0:Ethernet1/1").drops == 0
  - totals.retransmitted > 0
