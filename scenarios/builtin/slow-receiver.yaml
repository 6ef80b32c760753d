name: slow-receiver
description: >-
  One flow and no congested link, but the receiving host takes only 10 Gb/s of its 40.
  The pauses start at its NIC, and the switch passes them on to the sender.
duration: 10ms
warmup: 2ms
topology:
  star: {hosts: 2, rate: 40Gbps, delay: 1us}
switch:
  buffer: 12MB
nic: {cc: none}
hosts:
  h1: {nic.receive.drain: 10Gbps}
traffic:
  - flow: {from: h0, to: h1}
expect:
  - 9.9Gbps < totals.goodput < 10.1Gbps
  - port("h1").pause_tx > 0
  - port("h0").pause_rx > 0
  - all(pause_roots, .node == "h1")
  - totals.drops == 0
