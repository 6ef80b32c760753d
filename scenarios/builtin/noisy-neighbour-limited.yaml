name: noisy-neighbour-limited
description: >-
  noisy-neighbour with a limit of 2 CPUs on the batch job. It is throttled while two CPUs stand idle,
  and the SENDs get back most of their speed: they still suffer until it has spent each quota.
duration: 200ms
topology:
  star: {hosts: 4, rate: 10Gbps, cable: 3m}
nic: {mtu: 4096}
hosts:
  h2-h3:
    cpu:
      cores: 8
      threads: 4
      request: 500m
      neighbours:
        batch: {request: 2, limit: 2, demand: 8}
traffic:
  - flow: {from: h0, to: h2, verb: send, message: 4KiB}
  - flow: {from: h1, to: h3, verb: write, message: 4KiB}
expect:
  - flows[0].goodput > 75% * flows[1].goodput
  - 1.99 < host("h2").neighbours[0].cpus < 2.01
  - host("h2").neighbours[0].throttled > 100ms
  - host("h2").cpus + host("h2").neighbours[0].cpus < 6
  - totals.pause_frames == 0
