description: A million 4 KB flows on 128 hosts.
topology: {leaf_spine: {leaves: 8, spines: 16, hosts_per_leaf: 16, rate: 100G}}
nic: {profile: connectx}
traffic: [{poisson: {sizes: 4KB, load: 50%, until: 5ms}}]
