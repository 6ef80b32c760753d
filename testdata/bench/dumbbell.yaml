description: Two 500 MB flows through three switches, as the peers were timed.
topology:
  links:
    - {ends: [h0, "s0:1"], rate: 100G}
    - {ends: [h1, "s0:2"], rate: 100G}
    - {ends: ["s0:3", "s2:1"], rate: 100G}
    - {ends: ["s2:2", "s1:3"], rate: 100G}
    - {ends: [h2, "s1:1"], rate: 100G}
    - {ends: [h3, "s1:2"], rate: 100G}
switch: {platform: hpcc}
nic: {profile: hpcc}
traffic:
  - flow: {from: h0, to: h2, size: 500MB}
  - flow: {from: h1, to: h3, size: 500MB}
