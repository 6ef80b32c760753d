description: The dumbbell with 64-byte messages, 128 in flight.
topology: {dumbbell: {hosts_per_side: 2, rate: 100G}}
nic: {profile: connectx}
traffic:
  - flow: {from: h0, to: h2, size: 64MB, message: 64B, depth: 128}
  - flow: {from: h1, to: h3, size: 64MB, message: 64B, depth: 128}
