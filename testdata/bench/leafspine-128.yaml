description: A permutation of 20 MB flows on 128 hosts, as the peers were timed.
topology: {leaf_spine: {leaves: 8, spines: 16, hosts_per_leaf: 16, rate: 100G}}
switch: {platform: hpcc}
nic: {profile: hpcc}
traffic: [{permutation: {size: 20MB}}]
