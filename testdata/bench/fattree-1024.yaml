description: A permutation of 2 MB flows on 1,024 hosts, as the peers were timed.
topology: {fat_tree: {k: 16, rate: 100G}}
switch: {platform: hpcc}
nic: {profile: hpcc}
traffic: [{permutation: {size: 2MB}}]
