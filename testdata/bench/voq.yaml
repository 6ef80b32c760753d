description: The dumbbell on a VOQ platform with a proxy queue.
topology: {dumbbell: {hosts_per_side: 2, rate: 40G}}
switch: {platform: nexus-5600}
nic: {profile: connectx}
traffic:
  - flow: {from: h0, to: h2, size: 1GB}
  - flow: {from: h1, to: h3, size: 1GB}
