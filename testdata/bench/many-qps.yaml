description: The dumbbell with 1,000 queue pairs on each NIC.
topology: {dumbbell: {hosts_per_side: 2, rate: 100G}}
nic: {profile: connectx}
traffic:
  - flow: {from: h0, to: h2, size: 1GB, qps: 1000}
  - flow: {from: h1, to: h3, size: 1GB, qps: 1000}
