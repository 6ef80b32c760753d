name: lossy-roce
description: >-
  An incast with PFC off overflows a shallow buffer before DCQCN can act.
  Go-back-N repairs the loss, and sends again more than twice what was dropped.
topology:
  star: {hosts: 9, rate: 40Gbps, delay: 1us}
switch:
  buffer: 2MB
  pfc: {enabled: false}
nic: {profile: dcqcn-paper, transport.recovery: go-back-n}
traffic:
  - incast: {from: h0-h7, to: h8, size: 2MB}
expect:
  - totals.pause_frames == 0
  - port("s0:Ethernet1/9").drops_by.egress_limit > 0
  - totals.retransmitted > 2 * totals.drops
  - totals.naks > 0
  - end_reason == "finished"
