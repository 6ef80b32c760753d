#!/bin/sh
# Prints what `rocelab check` needs of a node and of one pod on it. It only reads, and prints no
# command line and no environment but the SR-IOV addresses. Run it as root: pod-snapshot.sh NAMESPACE POD [SECONDS]
namespace=$1 pod=$2 seconds=${3:-10}
containers=$(crictl ps -q --label "io.kubernetes.pod.namespace=$namespace" --label "io.kubernetes.pod.name=$pod")
[ -n "$containers" ] || { echo "no container of $namespace/$pod runs on this node" >&2; exit 1; }

# The pod: its CPUs, and the virtual functions that it was given.
for id in $containers; do
	crictl inspect "$id" | jq '{status: (.status | {id, state, metadata, labels, resources}), info: {pid: .info.pid,
		runtimeSpec: (.info.runtimeSpec | {linux: (.linux | {cgroupsPath, resources: {cpu: .resources.cpu}}),
		process: {env: [.process.env[]? | select(startswith("PCIDEVICE_"))]}})}}'
done

# The path from each virtual function to its physical NIC, and from there to a NUMA node.
find /sys/devices -type l \( -name physfn -o -name driver -o -name device \) -printf '%p -> %l\n' 2>/dev/null
grep -rsH . /sys/devices --exclude-dir=system --exclude-dir=virtual \
	--include=vendor --include=device --include=class --include=numa_node --include='*_link_*'

# The CPUs.
grep -sH -m 12 . /proc/sys/kernel/hostname /proc/cmdline /proc/cpuinfo /proc/sys/kernel/numa_balancing
grep -rsH . /sys/devices/system/cpu /sys/devices/system/node /proc/irq --include=online --include=offline --include=nohz_full \
	--include=cpulist --include='*_list' --include=nr_hugepages --include=related_cpus --include=scaling_governor --include='*_max_freq'
grep -sHE '^0::|:cpuset:' /proc/[0-9]*/cgroup

counters() {
	grep -sH . /proc/sys/kernel/random/boot_id /proc/uptime /proc/interrupts /proc/softirqs /proc/pressure/cpu
	grep -rsH . /proc/uptime /sys/fs/cgroup --include=uptime --include='cpu.*' --include='cpuset.*' --include=cpuacct.usage --include=rdma.current
	grep -sHE '^[0-9]|^(Name|PPid|Kthread|VmSize|Cpus_allowed_list|nonvoluntary_ctxt_switches):' /proc/uptime /proc/[0-9]*/task/*/status
}
counters
sleep "$seconds"
counters
exit 0
