name: correlated-bursts
description: >-
  Two servers each share 16 CPUs with ten pods that average half a CPU and peak at two. Where the peaks
  come at random they fit. Where one event sets them all off, the same mean load ruins the p99.
topology:
  star: {hosts: 4, rate: 100Gbps, cable: 3m}
hosts:
  h2-h3:
    cpu:
      cores: 16
      request: 250m
      neighbours:
        service: {count: 10, request: 500m, demand: 125m, burst: {demand: 2, every: 100ms, lasts: 20ms}}
  h3: {cpu.neighbours.service.burst.correlated: true}
traffic:
  - pingpong: {from: h0, to: h2, size: 64B, every: 500us, iterations: 4000}
  - pingpong: {from: h1, to: h3, size: 64B, every: 500us, iterations: 4000}
expect:
  - host("h2").overcommit == host("h3").overcommit
  - latencies[0].p99 < 10us
  - latencies[1].p99 > 500us
  - latencies[1].p50 == latencies[0].p50
