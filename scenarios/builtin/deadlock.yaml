name: deadlock
description: >-
  Static routes send three flows the long way round a triangle, so each switch waits for the next.
  The pauses never lift. --set 'routes=[]' takes the short way, and the flows finish.
topology:
  rate: 40Gbps
  delay: 1us
  links:
    - ends: [h0, "s0:Ethernet1/1"]
    - ends: [h1, "s1:Ethernet1/1"]
    - ends: [h2, "s2:Ethernet1/1"]
    - ends: ["s0:Ethernet1/2", "s1:Ethernet1/3"]
    - ends: ["s1:Ethernet1/2", "s2:Ethernet1/3"]
    - ends: ["s2:Ethernet1/2", "s0:Ethernet1/3"]
routes:
  - {at: s0, to: h2, via: s1}
  - {at: s1, to: h0, via: s2}
  - {at: s2, to: h1, via: s0}
switch:
  pfc: {xoff: 50KB, xon: 10KB}
  ports:
    Ethernet1/1: {pfc: {xoff: 500KB, xon: 400KB}} # the hosts may queue more, and crowd out the ring
nic: {cc: none}
traffic:
  - flow: {from: h0, to: h2, size: 20MB}
  - flow: {from: h1, to: h0, size: 20MB}
  - flow: {from: h2, to: h1, size: 20MB}
expect:
  - end_reason == "deadlock"
  - len(deadlocks[0].queues) == 3
  - totals.flows_finished == 0
  - totals.drops == 0
