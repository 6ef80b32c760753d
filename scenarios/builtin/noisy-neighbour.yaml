name: noisy-neighbour
description: >-
  A batch job with no limit crowds two receivers off their CPUs. SENDs to one run out of receives
  and draw RNR NAKs. WRITEs to the other do not notice, and neither host sends a pause.
duration: 200ms
topology:
  star: {hosts: 4, rate: 10Gbps, cable: 3m}
nic: {mtu: 4096}
hosts:
  h2-h3:
    cpu:
      cores: 8
      threads: 4
      request: 500m             # understated: it polls on four
      neighbours:
        batch: {request: 2, demand: 8}
traffic:
  - flow: {from: h0, to: h2, verb: send, message: 4KiB}
  - flow: {from: h1, to: h3, verb: write, message: 4KiB}
expect:
  - flows[0].goodput < 70% * flows[1].goodput
  - flows[1].goodput > 9.7Gbps
  - host("h2").out_of_buffer > 0
  - host("h0").rnr_nak_retry_err > 0
  - host("h3").out_of_buffer == 0
  - host("h2").throttled == 0
  - totals.pause_frames == 0
