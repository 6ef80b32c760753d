description: Four senders into one port settle without pauses, and small messages still get through.
duration: 20ms
topology:
  star: {hosts: 5, rate: 100Gbps, cable: 3m}
switch: {platform: nexus-9300-fx2, config: ../configs/leaf.cfg}
nic: {profile: connectx}
traffic:
  - incast: {to: h4}
  - burst: {from: h0, to: h4, size: 8KB, start: 10ms, every: 1ms, count: 8}
expect:
  - drops == 0
  - before(first_mark, first_pause)
  - after(10ms).pause_frames == 0
  - after(10ms).goodput > 80Gbps
  - sized(10KB).fct_p99 < 200us
