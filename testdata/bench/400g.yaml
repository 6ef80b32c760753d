description: The 128-host permutation at 400G with an MTU of 4096.
topology: {leaf_spine: {leaves: 8, spines: 16, hosts_per_leaf: 16, rate: 400G}}
switch: {platform: tomahawk5}
nic: {profile: connectx, mtu: 4096}
traffic: [{permutation: {size: 80MB}}]
