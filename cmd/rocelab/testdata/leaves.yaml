description: A short incast across a leaf-spine that marks and pauses, with flows of two sizes, so that a report has every chart.
topology: {leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4, rate: 100G}}
switch:
  pfc: {xoff: 60KB, xon: 40KB}
  ecn: {kmin: 20KB, kmax: 200KB, pmax: 10%}
traffic:
  - incast: {from: [h0, h1, h5, h9], to: h14, size: 400KB}
  - permutation: {size: 8KB}
