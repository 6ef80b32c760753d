name: victim-flow
description: >-
  An incast on h4 pauses the uplink, and a flow to the idle h5 is held up with it.
  --set nic.cc=dcqcn frees the victim.
duration: 60ms
warmup: 40ms
topology:
  dumbbell: {hosts_per_side: 4, rate: 40Gbps, delay: 1us} # h0..h3 - s0 - s1 - h4..h7
switch:
  buffer: 12MB
nic: {cc: none}
traffic:
  - flow: {from: h0, to: h5} # the victim
  - incast: {from: [h1, h2, h6, h7], to: h4}
expect:
  # The two incast flows on the uplink need at most half of it, which leaves 18.5 Gb/s.
  - flows[0].goodput < 10Gbps
  - port("s1:Ethernet1/2").queue_max < 10KB # its own last hop is idle
  - pause_roots[0].node == "s1" and pause_roots[0].port == "Ethernet1/1"
  - port("h0").pause_rx > 0
  - totals.drops == 0
