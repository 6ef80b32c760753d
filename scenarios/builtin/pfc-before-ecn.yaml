name: pfc-before-ecn
description: >-
  Four senders are paused at 25 KB each, so the queue never reaches the 300 KB where marking starts.
  DCQCN hears nothing, and PFC alone holds the senders back.
duration: 20ms
warmup: 10ms
topology:
  star: {hosts: 5, rate: 40Gbps, delay: 1us}
switch:
  buffer: 12MB
  pfc: {xoff: 25KB, xon: 22KB} # counted for each ingress port
  ecn: {kmin: 300KB, kmax: 600KB, pmax: 1%} # counted for the egress queue
nic: {profile: dcqcn-paper}
traffic:
  - incast: {from: h0-h3, to: h4}
expect:
  - totals.pause_frames > 1000
  - totals.ecn_marked == 0
  - totals.queue_max < 300KB
  - port("h0").paused > 50% * totals.end
  - totals.drops == 0
