name: n5624q
description: >-
  A Nexus 5624Q pauses its hosts and hardly marks ECN, as reported in a public forum post. Its true
  cause is not known. The config and table are retyped with the post's settings and counts.
duration: 10ms

# One chassis. Each module is a switch here, as the traffic crosses a cable between them.
# The post gives no cable lengths; 3 m is assumed.
topology:
  links:
    - {ends: [node0, "mod1:Ethernet1/5"], rate: 40Gbps, cable: 3m}
    - {ends: [node1, "mod1:Ethernet1/7"], rate: 40Gbps, cable: 3m}
    - {ends: ["mod1:Ethernet1/11", "mod2:Ethernet2/1"], rate: 40Gbps, cable: 3m}
    - {ends: [node2, "mod2:Ethernet2/5"], rate: 40Gbps, cable: 3m}
    - {ends: [node3, "mod2:Ethernet2/7"], rate: 40Gbps, cable: 3m}
switch:
  platform: nexus-5600
  config: n5624q-config.txt
nic:
  profile: connectx # the post's ConnectX-6 Dx, assumed to run DCQCN with factory defaults

# The post does not say what the hosts sent, so explain tries each of these.
workloads:
  long flows:
    - flow: {from: node0, to: node2}
    - flow: {from: node1, to: node3}
  bursts:
    - burst: {from: node0, to: node2, size: 1MB, every: 2ms}
    - burst: {from: node1, to: node3, size: 1MB, every: 2ms}
  both ways:
    - flow: {from: node0, to: node2}
    - flow: {from: node1, to: node3}
    - flow: {from: node2, to: node0}
    - flow: {from: node3, to: node1}
  one receiver:
    - incast: {from: [node0, node1, node3], to: node2}

# The post gives no mark counts. "Marks" is taken to mean 1 packet in 1,000 or more, and "about 50 KB"
# to mean within a factor of two.
observed:
  - n5624q-pfc.txt
  - name: few or no marks
    saw: totals.ecn_marked < totals.data_packets / 1000
    required: true
  - name: marks, link paused
    when: port("mod1:Ethernet1/11").pause_rx + port("mod2:Ethernet2/1").pause_rx > 0
    saw: totals.ecn_marked >= totals.data_packets / 1000
  - name: marks, PFC off
    with: {switch.pfc.enabled: false}
    saw: totals.ecn_marked >= totals.data_packets / 1000
  - name: about 50 KB at egress
    saw: port("mod1:Ethernet1/11").egress_mean >= 25KB and port("mod1:Ethernet1/11").egress_mean <= 100KB
