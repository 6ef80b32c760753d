name: pause-storm
description: >-
  A NIC hangs at 1 ms and pauses without end, which also stops a flow to another host.
  The PFC watchdog drops the hung port's traffic, and that flow goes on.
duration: 20ms
warmup: 10ms
topology:
  dumbbell: {hosts_per_side: 2, rate: 40Gbps, delay: 1us} # h0 h1 - s0 - s1 - h2 h3
switch:
  buffer: 12MB
switches:
  s1: {watchdog: {enabled: true, detect: 5ms}} # real ones wait 100 ms or more
nic: {cc: none}
hosts:
  h2: {nic.receive.stall_at: 1ms}
traffic:
  - flow: {from: h0, to: h2, rate: 15Gbps}
  - flow: {from: h1, to: h3, rate: 15Gbps} # the bystander
expect:
  - pause_roots[0].node == "h2"
  - port("h1").paused > 2ms
  - totals.watchdog_shutdowns == 1
  - port("s1:Ethernet1/1").drops_by.watchdog == totals.drops
  - flows[0].goodput == 0
  - flows[1].goodput > 13.5Gbps # 15 Gb/s on the wire carries 13.9
