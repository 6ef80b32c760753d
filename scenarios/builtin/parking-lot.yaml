name: parking-lot
description: >-
  PFC shares a link by port, not by flow: the sender beside the receiver gets as much as the three
  behind the uplink together. --set nic.cc=dcqcn evens them out.
duration: 100ms
warmup: 60ms
topology:
  dumbbell: {hosts_per_side: 3, rate: 40Gbps, delay: 1us} # h0 h1 h2 - s0 - s1 - h3 h4 h5
switch:
  buffer: 12MB
nic: {cc: none}
traffic:
  - incast: {from: [h0, h1, h2, h3], to: h4}
expect:
  - flows[3].goodput > 2.5 * max(map(filter(flows, .from != "h3"), .goodput))
  - totals.fairness < 0.8 # shares of 1/6, 1/6, 1/6 and 1/2 give 0.75
  - totals.drops == 0
