name: cpu-isolation
description: >-
  The same ping-pong against two servers with the same neighbours. One polls on an isolated core. The
  other shares its cores with them, the tick and an IRQ: its median is as good, and its tail is not.
topology:
  star: {hosts: 4, rate: 100Gbps, cable: 3m}
hosts:
  h2-h3:
    cpu:
      cores: 4
      request: 250m
      neighbours:
        web: {count: 4, request: 1, demand: 250m, burst: {demand: 2, every: 50ms, lasts: 15ms}}
  h2: {cpu.isolated: true}
  h3: {cpu.irq: {every: 2ms, takes: 20us}}
traffic:
  - pingpong: {from: h0, to: h2, size: 64B, every: 200us, iterations: 5000}
  - pingpong: {from: h1, to: h3, size: 64B, every: 200us, iterations: 5000}
expect:
  - latencies[0].max == latencies[0].min
  - latencies[1].p50 == latencies[0].p50
  - latencies[1].p99 > 100 * latencies[0].p99
  - host("h2").cpu_share == 1
  - host("h3").cpu_share < 97%
  - totals.pause_frames == 0
