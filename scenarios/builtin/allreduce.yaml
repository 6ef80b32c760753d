name: allreduce
description: >-
  A ring all-reduce on eight hosts, one of whose links runs at half speed.
  Each step waits for the one before, so every rank is as slow as that one.
topology:
  rate: 100Gbps
  delay: 1us
  links:
    - ends: [h0, "s0:Ethernet1/1"]
    - ends: [h1, "s0:Ethernet1/2"]
    - ends: [h2, "s0:Ethernet1/3"]
    - ends: [h3, "s0:Ethernet1/4"]
    - ends: [h4, "s1:Ethernet1/1"]
    - ends: [h5, "s1:Ethernet1/2"]
    - ends: [h6, "s1:Ethernet1/3"]
    - {ends: [h7, "s1:Ethernet1/4"], rate: 50Gbps}
    - ends: ["s0:Ethernet1/49", "s1:Ethernet1/49"]
nic: {cc: none, mtu: 4096}
traffic:
  - allreduce: {size: 16MB, iterations: 4}
expect:
  # Each rank sends 4 x 14 x 2 MB, which takes 18.3 ms at 50G and half that at 100G.
  - 18.3ms < jobs[0].jct < 20ms
  - all(flows, .fct > 16ms)
  - totals.drops == 0
