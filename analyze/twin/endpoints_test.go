package twin_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/run"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/scenarios"
)

const examples = "../../docs/examples/"

func importOf(t *testing.T, paths ...string) (*scenarios.Scenario, string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "lab.yaml")
	return imported(t, out, paths...), contentOf(t, out)
}

func spellPCIe(p device.PCIe) string {
	return strings.Join(strings.Fields(fmt.Sprint(p.Link.V, " ", int(p.MaxPayload.V), " ", p.NUMA.V, " ", p.Ordering.V, " ", p.IOMMU.V)), " ")
}

func spellCPU(h *cpu.Host) string {
	text := fmt.Sprintf("%d of %s, isolated %v, %s to %s each %s, tick %s, irq %s", h.Threads.V, h.Capacity(), h.Isolated.V, h.Request.V, h.Limit.V, h.Period.V, h.Tick.Every.V, h.IRQ.Every.V)
	for _, n := range h.Neighbours {
		text += fmt.Sprintf("; %s to %s wants %s or %s", n.Request.V, n.Limit.V, n.Demand.V, n.Burst.Demand.V)
	}
	return text
}

func TestHostsAloneBecomeAScenario(t *testing.T) {
	s, text := importOf(t, examples+"slow-node")
	same(t, "node2", spellPCIe(s.Fabric.NICs[portNamed(t, s, "node2")].PCIe), "gen4 x16 512")
	same(t, "node3", spellPCIe(s.Fabric.NICs[portNamed(t, s, "node3")].PCIe), "gen4 x4 512")
	same(t, "its source", strings.Contains(text, "link: gen4 x4 # it can do gen4 x16; node3.txt:14"), true)
	same(t, "the receiver", s.Fabric.PortName(s.Flows[0].To), "node3")

	s, text = importOf(t, examples+"relaxed-ordering")
	same(t, "ordering", s.Fabric.NICs[portNamed(t, s, "old1")].PCIe.Ordering.V, "relaxed-broadwell")
	same(t, "a guess", strings.Contains(text, "relaxed-broadwell # guessed"), true)
	same(t, "a made-up host has a model", s.Fabric.NICs[portNamed(t, s, "h0")].PCIe.IsModelled(), false)

	s, _ = importOf(t, examples+"hosts/isolation")
	same(t, "a pinned pod", spellCPU(s.Fabric.CPUAt(portNamed(t, s, "worker1"))), "4 of 4, isolated true, 4 to 4 each 100ms, tick 1ms, irq 1ms")

	s, _ = importOf(t, examples+"hosts/overcommit")
	host := s.Fabric.CPUAt(s.Flows[0].To)
	same(t, "pods", spellCPU(host), "2 of 16, isolated false, 2 to 0 each 100ms, tick 1ms, irq 0s"+strings.Repeat("; 2 to 0 wants 2 or 8", 3))
}

func TestInterruptsAreCountedOnTheWorstPinnedCPU(t *testing.T) {
	read := func(uptime, ticks, irqs int) string {
		return fmt.Sprintf(`[root@node1 ~]# grep -H . /proc/uptime /proc/interrupts
/proc/uptime:%d.00 0.00
/proc/interrupts:      CPU0  CPU1  CPU2
/proc/interrupts: 40:  %[3]d  %[3]d  7  PCI-MSI 1-edge eth0
/proc/interrupts: 41:  %[3]d  9  9  PCI-MSI 2-edge eth1
/proc/interrupts:LOC:  %[2]d  5  %[2]d  Local timer interrupts
`, uptime, ticks, irqs)
	}
	s, _ := importOf(t, folderOf(t, map[string]string{"node1.txt": read(100, 1000, 50) + read(110, 3500, 550) + `[root@node1 ~]# grep -rH . /sys
/sys/devices/system/cpu/online:0-2
/sys/fs/cgroup/cpuset.cpus.effective:0-2
/sys/fs/cgroup/job/cpuset.cpus.effective:1-2
/sys/fs/cgroup/job/rdma.current:mlx5_0 hca_handle=1 hca_object=20
/sys/fs/cgroup/other/cpuset.cpus.effective:0
/sys/fs/cgroup/other/rdma.current:mlx5_0 hca_handle=0 hca_object=0
`}))
	// In 10 s, 2,500 ticks on CPU 2 and 500 IRQs on CPU 1.
	same(t, "cpu", spellCPU(s.Fabric.CPUAt(portNamed(t, s, "node1"))), "2 of 2, isolated true, 0 to 0 each 100ms, tick 4ms, irq 20ms")
}

func TestAHostModelComesBackFromItsCapture(t *testing.T) {
	folder := folderOf(t, map[string]string{"hosts.yaml": `
duration: 16ms
topology: {star: {hosts: 3, rate: 10G}}
hosts:
  h1: {pcie: {link: gen1 x4, numa: remote}, cpu: {cores: 8, threads: 4, request: 2, limit: 2, period: 4ms}}
  h2: {cpu: {cores: 4, threads: 2, request: 2, neighbours.batch: {request: 6, demand: 4}}}
traffic: [{flow: {from: h0, to: h1, verb: send, message: 1KiB, receive_depth: 16}}]
`})
	capture := filepath.Join(t.TempDir(), "capture")
	request := run.Request{Scenarios: []string{filepath.Join(folder, "hosts.yaml")}, Replicates: 1, Threads: 1, Quiet: true, Capture: run.Capture{Dir: capture}}
	if err := run.Do(t.Context(), request, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	s, _ := importOf(t, capture)
	same(t, "h1", spellPCIe(s.Fabric.NICs[portNamed(t, s, "h1")].PCIe), "gen1 x4 256 remote")
	same(t, "h1", spellCPU(s.Fabric.CPUAt(portNamed(t, s, "h1"))), "4 of 8, isolated false, 2 to 2 each 4ms, tick 1ms, irq 0s")
	crowded := s.Fabric.CPUAt(portNamed(t, s, "h2"))
	claims := crowded.Peaks()
	same(t, "h2", claims, []cpu.Claim{{Weight: cpu.Linear.Weight(2 * cpu.One), Demand: 2 * cpu.One}, {Weight: cpu.Linear.Weight(6 * cpu.One), Demand: 4 * cpu.One}})
	same(t, "h0 has a model", s.Fabric.CPUAt(portNamed(t, s, "h0")) != nil, false)
	same(t, "the verb", string(s.Flows[0].Verb), "send")
}

func TestRealHostsLeadToScenarios(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	s, text := importOf(t, filepath.Join(shared, "samples/host/snapshots/rhel8-mlx5-104cpu.tar.gz"), filepath.Join(shared, "samples/host/manifests/pod-valid-guaranteed-dpdk.yaml"))
	if len(s.Fabric.CPUs) != 1 {
		t.Errorf("no host has the pod:\n%s", text)
	}
}
