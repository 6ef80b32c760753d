description: The 128-host permutation on 3 m cables, which shorten the lookahead.
topology: {leaf_spine: {leaves: 8, spines: 16, hosts_per_leaf: 16, rate: 100G, cable: 3m}}
nic: {profile: connectx}
traffic: [{permutation: {size: 20MB}}]
