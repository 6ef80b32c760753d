package isolation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/audit/isolation"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

const profile = `apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata: {name: quiet}
spec:
  cpu: {reserved: "0-1,8-9", isolated: "2-7,10-15"}
  nodeSelector: {node-role.kubernetes.io/quiet: ""}
  hugepages: {defaultHugepagesSize: 1G, pages: [{size: 1G, count: 4}]}
  numa: {topologyPolicy: single-numa-node}
  net: {devices: [{vendorID: "0x15b3"}]}
  workloadHints: {realTime: true}
`

const pod = `apiVersion: v1
kind: Pod
metadata:
  name: poller
  annotations: {cpu-quota.crio.io: disable, cpu-load-balancing.crio.io: disable, irq-load-balancing.crio.io/main: housekeeping}
spec:
  runtimeClassName: performance-quiet
  containers: [{name: main, resources: {limits: {cpu: 4, memory: 2Gi, hugepages-1Gi: 2Gi}, requests: {memory: 2048Mi}}}]
`

// node is a sound host of 16 CPUs, read twice, on which the pod has CPUs 2,4,10,12 and a virtual function.
func node() string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	ids := map[string]string{"poller": strings.Repeat("a", 64), "api": strings.Repeat("b", 64), "batch": strings.Repeat("c", 64)}
	line(`{"status": {"id": %q, "state": "CONTAINER_RUNNING", "metadata": {"name": "main"}, "labels": {"io.kubernetes.pod.name": "poller"}},
"info": {"pid": 70, "runtimeSpec": {"process": {"env": ["TOKEN=hidden", "PCIDEVICE_A=0000:3b:00.2"]}}}}`, ids["poller"])
	line(`{"status": {"id": %q, "state": "CONTAINER_RUNNING", "metadata": {"name": "main"}, "labels": {"io.kubernetes.pod.name": "api"},
"resources": {"linux": {"cpuShares": "3072", "cpuQuota": "400000", "cpuPeriod": "100000"}}}}`, ids["api"])
	line("/proc/sys/kernel/hostname:w1\n/proc/sys/kernel/numa_balancing:0\n/sys/devices/system/cpu/online:0-15")
	line("/proc/cmdline:nohz=on nosoftlockup skew_tick=1 skew_tick=1 console=a console=b systemd.cpu_affinity=0,1,8,9 " +
		"rcu_nocbs=2-7,10-15 isolcpus=managed_irq,2-7,10-15 nohz_full=2-7,10-15")
	line("/sys/devices/system/node/node0/cpulist:0,2,4,6,8,10,12,14\n/sys/devices/system/node/node1/cpumap:aaaa")
	line("/sys/devices/system/node/node0/hugepages/hugepages-1048576kB/nr_hugepages:2\n/sys/devices/system/node/node1/hugepages/hugepages-1048576kB/nr_hugepages:2")
	for cpu := range 16 {
		line("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list:%d,%d\n/sys/devices/system/cpu/cpu%[1]d/cpufreq/scaling_governor:performance", cpu, cpu%8, cpu%8+8)
	}
	for _, function := range []int{0, 2} {
		line("/sys/devices/pci0000:3a/0000:3b:00.%d/numa_node:0\n/sys/devices/pci0000:3a/0000:3b:00.%[1]d/vendor:0x15b3\n/sys/devices/pci0000:3a/0000:3b:00.%[1]d/class:0x020000", function)
	}
	line("/sys/devices/pci0000:3a/0000:3b:00.2/physfn -> ../0000:3b:00.0\n/proc/irq/40/effective_affinity_list:0\n/proc/irq/41/effective_affinity_list:4")
	for read := range 2 {
		line("/proc/uptime:%d.00 0\n/proc/interrupts: CPU0 CPU2 CPU4", 100+read)
		line("/proc/interrupts: 40: %d %d 0 IR-PCI-MSI 1-edge mlx5_comp0\n/proc/interrupts: 41: 0 0 9 IR-PCI-MSI 2-edge nvme0q3", 5+read*500, 77)
		line("/proc/interrupts: LOC: %d %d 5 Local timer interrupts", 1000+read*1000, 300+read)
		line("/proc/1/status:Name: systemd\n/proc/1/status:Cpus_allowed_list: 0-1,8-9\n/proc/9/status:PPid: 2\n/proc/9/status:Cpus_allowed_list: 2")
		line("/proc/70/task/71/status:Cpus_allowed_list: 2\n/proc/70/task/71/status:nonvoluntary_ctxt_switches: 6%s", strings.Repeat(" ", read))
		for _, g := range []struct {
			name, cpus string
			used       int
		}{{"poller", "2,4,10,12", 4}, {"api", "0-1,3,5-9,11,13-15", 3}, {"batch", "0-1,3,5-9,11,13-15", 1}} {
			line("%[1]s/cpuset.cpus.effective:%[2]s\n%[1]s/cpu.stat:usage_usec %[3]d000000\n%[1]s/cpu.stat:nr_throttled 5%[4]s\n%[1]s/cpu.pressure:some avg10=0.00 total=7%[4]s",
				"/sys/fs/cgroup/kubepods.slice/crio-"+ids[g.name]+".scope", g.cpus, 10+read*g.used, strings.Repeat(" ", read))
		}
	}
	line("/sys/fs/cgroup/kubepods.slice/crio-%s.scope/cpu.max:200000 100000", ids["batch"])
	return b.String()
}

func judge(t *testing.T, paths []string, files ...text.File) (lines []string) {
	t.Helper()
	lab, err := collect.Read(t.Context(), paths, files...)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range isolation.Judge(lab, func(h *seen.Host) string { return h.Name.V }) {
		lines = append(lines, fmt.Sprint(c.Verdict, " ", c.Rule, ": ", c.Summary, " ", c.Evidence))
		if c.Next == "" || c.Detail == "" || !slices.Contains(isolation.Rules, c.Rule) || c.Verdict != "pass" && c.Verdict != "unknown" && len(c.Evidence) == 0 {
			t.Errorf("incomplete: %+v", c.Finding)
		}
	}
	return lines
}

// edited judges the sound lab with each old text replaced by the new one after it.
func edited(t *testing.T, edits ...string) []string {
	t.Helper()
	const pools = "NAME CONFIG UPDATED UPDATING DEGRADED MACHINECOUNT\nquiet rendered-quiet-1 True False False 2 2 2 0 9d\n"
	replace := strings.NewReplacer(edits...).Replace
	return judge(t, nil, text.File{Name: "cluster.yaml", Text: replace(profile + "---\n" + pod + "# more\n")},
		text.File{Name: "pools.txt", Text: replace(pools)}, text.File{Name: "node.txt", Text: replace(node())})
}

func want(t *testing.T, lines []string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, part) }) {
			t.Errorf("no %q in\n%s", part, strings.Join(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return strings.HasPrefix(l, "pass") }), "\n"))
		}
	}
}

func TestASoundHostPassesEveryRule(t *testing.T) {
	lines := edited(t)
	want(t, lines, "3b:00.2, a virtual function of 3b:00.0", "pass involuntary-switches", "pass tick-runs", "pass irq-growth", "pass overcommit: Peak demand of 6 CPUs fits in 12")
	for _, line := range lines {
		if !strings.HasPrefix(line, "pass") {
			t.Error(line)
		}
	}
}

func TestEachRuleFires(t *testing.T) {
	const hints = "workloadHints: {realTime: true}"
	_, files, _ := strings.Cut(node(), "hostname:w1")
	other := "/proc/sys/kernel/hostname:w2" + strings.NewReplacer("cpumap:aaaa", "cpumap:ff00", "0,2,4,6,8,10,12,14", "0-7").Replace(files)
	cases := map[string][]string{
		"fail profile-cpus":            {`"0-1,8-9"`, "$reserved"},
		"fail profile-overlap":         {`"0-1,8-9"`, `"0-2,8-9"`},
		"fail profile-selector":        {"node-role.kubernetes.io/quiet", "quiet"},
		"fail profile-pool":            {"# more\n", "---\n" + strings.Replace(profile, "name: quiet", "name: other", 1)},
		"fail profile-hugepages":       {"{size: 1G", "{size: 4M"},
		"fail profile-page-size":       {hints, "kernelPageSize: 16k"},
		"fail profile-topology-policy": {"single-numa-node", "single-numa"},
		"fail profile-net":             {"vendorID", "deviceID"},
		"fail profile-hints":           {"realTime: true", "mixedCpus: true"},
		"fail profile-frequency":       {hints, "hardwareTuning: {isolatedCpuFreq: 2000000}"},
		"pass profile-valid":           {},
		"warn manifest-key":            {"realTime:", "realtime:"},
		"fail profile-applied":         {"True False False", "False True True"},
		"fail cpus-covered":            {`"0-1,8-9"`, `"0-1,8"`},
		"fail core-split: The kernel's isolated set splits 1 core: 2/10.": {"managed_irq,2-7", "managed_irq,3-7"},
		"warn reserved-per-node":                            {`"0-1,8-9"`, `"0,8"`},
		"fail pool-differs":                                 {"cpu.max:200000 100000\n", "cpu.max:200000 100000\n" + other},
		"fail kernel-args-conflict":                         {"nosoftlockup", "nohz_full=4-7"},
		"warn kernel-args-differ":                           {"nosoftlockup", "quiet"},
		"fail isolcpus":                                     {"rcu_nocbs=2-7,10-15", "rcu_nocbs='2-7'"},
		"fail tick-kept: The tick is kept on pinned CPU 2.": {"nohz_full=2-7", "nohz_full=3-7"},
		"fail pod-qos":                                      {"2048Mi", "2G"},
		"fail pod-runtime-class":                            {"performance-quiet", "performance-loud"},
		"warn pod-annotations":                              {"io/main", "io/other"},
		"warn pod-power":                                    {"realTime: true", "perPodPowerManagement: true"},
		"fail pod-size":                                     {"hugepages-1Gi: 2Gi", "hugepages-1Gi: 3Gi"},
		"fail pinned-isolated":                              {":2,4,10,12", ":0,4,8,12"},
		"warn pinned-cores":                                 {":2,4,10,12", ":2,4,6,12"},
		"warn pinned-numa":                                  {":2,4,10,12", ":2,3,10,11"},
		"warn pinned-cache":                                 {"cpu/online:0-15", "cpu/online:0-15\n/sys/devices/system/cpu/cpu2/cache/index3/shared_cpu_list:0,2,8,10\n/sys/devices/system/cpu/cpu4/cache/index3/shared_cpu_list:4,6,12,14"},
		"fail nic-numa":                                     {"numa_node:0", "numa_node:1"},
		"unknown nic-numa":                                  {"numa_node:0", "numa_node:-1"},
		"fail irq-affinity":                                 {"40/effective_affinity_list:0", "40/effective_affinity_list:2"},
		"fail irq-growth":                                   {"505 77", "505 977"},
		"warn tick-runs":                                    {"2000 301", "2000 1300"},
		"warn foreign-threads":                              {"allowed_list: 0-1,8-9", "allowed_list: 0-15"},
		"fail involuntary-switches":                         {"switches: 6 ", "switches: 600"},
		"fail throttled":                                    {"nr_throttled 5 ", "nr_throttled 9"},
		"warn noisy-neighbour: A noisy neighbour, crio-cccccccc.scope, is holding up api/main.": {"total=7 ", "total=500007", "usage_usec 11", "usage_usec 19"},
		"warn overcommit: Peak demand of 16 CPUs on 12 is 1.33x":                                {"cpu.max:200000", "cpu.max:1200000"},
		"warn request-mismatch": {`"3072"`, `"256"`},
		"warn cpu-frequency":    {"cpu4/cpufreq/scaling_governor:performance", "cpu4/cpufreq/scaling_governor:powersave"},
		"warn numa-balancing":   {"numa_balancing:0", "numa_balancing:1"},
	}
	left := slices.Clone(isolation.Rules)
	for wanted, edits := range cases {
		want(t, edited(t, edits...), wanted)
		left = slices.DeleteFunc(left, func(rule string) bool { return strings.TrimSuffix(strings.Fields(wanted)[1], ":") == rule })
	}
	if len(left) > 0 {
		t.Errorf("no case for %v", left)
	}
}

func TestSiblingsThatLeaveOutTheirOwnCPUAreUnknown(t *testing.T) {
	want(t, edited(t, "cpu2/topology/thread_siblings_list:2,10", "cpu2/topology/thread_siblings_list:0"), "unknown core-split")
}

func TestPeaksThatCoincideFail(t *testing.T) {
	example, err := os.ReadFile("../../../docs/examples/hosts/overcommit/cluster.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// Two at 8 and two at 2 make 20; one at 8 makes 14.
	for together, verdict := range []string{"warn", "warn", "fail"} {
		file := text.File{Name: "a.yaml", Text: strings.Replace(string(example), "{rocelab", "{ rocelab/peaks-with: cron, rocelab", together)}
		want(t, judge(t, nil, file), verdict+" overcommit: Peak demand of 32 CPUs on 16 is 2x overcommit.")
	}
}

func TestALabWithoutCPUsGetsNoClaim(t *testing.T) {
	if lines := judge(t, []string{"../../../testdata/lab"}); lines != nil {
		t.Error(lines)
	}
}

func shared(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("ROCELAB_SHARED") == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	return filepath.Join(os.Getenv("ROCELAB_SHARED"), name)
}

func TestTheIsolationArticle(t *testing.T) {
	flat := shared(t, "samples/host/manifests/profile-invalid-flattened.yaml")
	for _, name := range []string{flat, shared(t, "samples/host/manifests/pod-invalid-flattened.yaml")} {
		if _, err := collect.Read(t.Context(), []string{name}); err == nil || !strings.Contains(err.Error(), "lost its indentation") {
			t.Errorf("%s: %v", name, err)
		}
	}
	file, err := text.Read(flat)
	if err != nil {
		t.Fatal(err)
	}
	const depths = "000123101111221122233233112122221212121222"
	indented := ""
	for i, line := range strings.Split(strings.TrimSpace(file.Text), "\n") {
		indented += strings.Repeat("  ", int(depths[i]-'0')) + line + "\n"
	}
	want(t, judge(t, []string{shared(t, "background/000_093ef00ffe1d6daa.txt")}, text.File{Name: "profile.yaml", Text: indented}),
		"fail kernel-args-conflict: By the profile, the kernel is given nohz_full twice", "The tick is kept on pinned CPU 68.", "pass profile-applied",
		"Pinned CPUs 4,6,68,70 are whole cores; no file shows 8,10,12,72,74,76.", "Pinned CPUs 4,6,68,70 are on NUMA node 0;",
		"3 IRQs are sent to pinned CPUs 4,72,74.", "unknown involuntary-switches")
}

func TestRealSnapshots(t *testing.T) {
	want(t, judge(t, []string{shared(t, "samples/host/snapshots/openshift-isolated-80cpu.tar.gz")}),
		"splits 6 cores: 5/45,", "warn irq-affinity: 502 IRQs are sent", "pass kernel-args-conflict")
	for _, line := range judge(t, []string{shared(t, "samples/host/snapshots/rhel8-mlx5-104cpu.tar.gz")}) {
		if strings.HasPrefix(line, "fail") || strings.HasPrefix(line, "warn") {
			t.Error(line)
		}
	}
}
