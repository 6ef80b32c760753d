# Made up, for a server with 32 CPUs. Its two lists for nohz_full conflict.
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata:
  name: quiet
spec:
  additionalKernelArgs:
    - nohz_full=4-15,21-31
    - nohz_full=2-15,18-31
  cpu:
    isolated: 2-15,18-31
    reserved: 0-1,16-17
  nodeSelector:
    node-role.kubernetes.io/quiet: ""
  numa:
    topologyPolicy: single-numa-node
  workloadHints:
    realTime: false
