name: incast
description: >-
  Sixteen senders start at once at line rate. The thresholds are in the right order, but the queue
  outruns the feedback: marks come first and pauses follow.
topology:
  star: {hosts: 17, rate: 100Gbps, delay: 1us}
switch:
  buffer: 12MB
  pfc: {alpha: 1/8}
  ecn: {kmin: 5KB, kmax: 200KB, pmax: 1%}
nic: {profile: dcqcn-paper}
traffic:
  - incast: {from: h0-h15, to: h16, size: 2MB}
expect:
  - totals.first_mark < totals.first_pause
  - totals.rate_cuts > 0
  - totals.queue_max > 5MB
  - pause_roots[0].port == "Ethernet1/17"
  - totals.drops == 0
  - end_reason == "finished"
