description: An incast whose pauses spread through a permutation on 1,024 hosts, for timing its report.
topology: {fat_tree: {k: 16, rate: 100G}}
switch: {pfc: {xoff: 60KB, xon: 40KB}}
traffic:
  - permutation: {size: 300KB}
  - incast: {from: [h20, h21, h100, h200, h300, h400, h500, h600, h700, h800, h900, h1000], to: h5, size: 1MB}
