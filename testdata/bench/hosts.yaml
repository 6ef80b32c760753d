description: SENDs among 128 hosts, each with a PCIe link, interrupts and bursting neighbours.
topology: {leaf_spine: {leaves: 8, spines: 16, hosts_per_leaf: 16, rate: 100G}}
nic: {profile: connectx, pcie.link: gen3 x16}
hosts:
  all:
    cpu:
      cores: 8
      request: 500m
      irq.every: 200us
      neighbours:
        service: {count: 10, request: 1, demand: 250m, burst: {demand: 4, every: 10ms, lasts: 1ms}}
traffic: [{permutation: {size: 20MB, verb: send, message: 4KiB}}]
