package collect_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/text"
)

// packed takes names and contents in turn. A content that starts with -> is a link's target.
func packed(entries ...string) string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for i := 0; i < len(entries); i += 2 {
		if target, isLink := strings.CutPrefix(entries[i+1], "->"); isLink {
			_ = archive.WriteHeader(&tar.Header{Name: entries[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = archive.WriteHeader(&tar.Header{Name: entries[i], Size: int64(len(entries[i+1]))})
		_, _ = archive.Write([]byte(entries[i+1]))
	}
	_, _ = archive.Close(), zipped.Close()
	return out.String()
}

func readPacked(t *testing.T, content string) (*collect.Lab, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "a.tar.gz")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return collect.Read(t.Context(), []string{name})
}

func TestNodesInNestedArchives(t *testing.T) {
	node := packed("proc/cmdline", "isolcpus=1\n", "sys/devices/system/cpu/cpu0/cpufreq", "->../cpufreq/policy0", "sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "powersave\n")
	whole := packed("g/nodes/w1/sysinfo.tgz", node, "g/nodes/w2/sysinfo.tgz", node, "g/cluster-scoped-resources/core/nodes/w1.yaml", "apiVersion: v1\nkind: Node\nmetadata: {name: w1}\n",
		"sosreport-w3-2026-01-02-abc/sos_commands/processor/lscpu_-ae", "CPU NODE SOCKET CORE\n0 0 0 0\n1 0 0 0\n")
	lab, err := readPacked(t, whole)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(len(lab.Cluster.Nodes))
	for _, h := range lab.Hosts {
		got += fmt.Sprintf(" %s:%s:%s:%s", h.Name.V, h.Compute.Boot.V.Isolated(), h.Compute.CPU(0).Governor.V, h.Compute.CPU(0).Core.V)
	}
	if want := "1 w1:1:powersave: w2:1:powersave: w3:::0-1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for want, content := range map[string]string{
		"damaged or cut off": whole[:len(whole)-6],
		"inside 3 archives":  packed("a.tgz", packed("b.tgz", packed("c.tgz", node))),
		"holds no /proc":     packed("notes.txt", "hello"),
		"names more than":    packed("sys/devices/system/cpu/online", "0-4000000000"),
	} {
		if _, err := readPacked(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestGrowthOfInterrupts(t *testing.T) {
	table := func(device, timer int) string {
		return fmt.Sprintf("  CPU0 CPU2\n 9: 0 %d IO-APIC 9-fasteoi acpi\nLOC: %d 1 Local\nERR: 0\n", device, timer)
	}
	for want, reads := range map[string][2]string{
		"true map[2:3]": {table(5, 10), table(8, 20)},
		"true map[2:4]": {table(9, 20), table(5, 10)}, // given in the wrong order
		"true map[2:7]": {table(1<<32-2, 10), table(5, 20)},
		"false map[]":   {table(5, 10), table(4, 20)}, // two hosts
	} {
		lab, err := collect.Read(t.Context(), nil, text.File{Name: "irq1.txt", Text: reads[0]}, text.File{Name: "irq2.txt", Text: reads[1]})
		if err != nil {
			t.Fatal(err)
		}
		if irqs := lab.Hosts[0].Compute.Interrupts; fmt.Sprint(irqs.Twice, irqs.Rows[0].Growth) != want || irqs.Rows[0].Name != "acpi" {
			t.Errorf("got %v %+v, want %s", irqs.Twice, irqs.Rows[0], want)
		}
	}
}

func TestACaptureGivesGrowthFromItsFirstRead(t *testing.T) {
	var snapshots []capture.Snapshot
	for round := range 3 {
		reply := fmt.Sprintf("/proc/uptime:%d.0 0\n/sys/fs/cgroup/cpu,cpuacct/job/cpu.stat:throttled_time %d000\n/sys/fs/cgroup/cpu,cpuacct/job/cpu.stat:nr_throttled 1\n", 10+round, 100+7*round)
		snapshots = append(snapshots, capture.Snapshot{Devices: []capture.Device{{Name: "h", Kind: capture.Linux, Replies: []capture.Reply{{Via: capture.SSH, Command: "grep", Text: reply}}}}})
	}
	lab, err := collect.ReadSnapshots(snapshots)
	if err != nil {
		t.Fatal(err)
	}
	group := lab.Hosts[0].Compute.Groups[0]
	if rate, _ := group.ThrottledTime.V.PerSecond(); group.Path != "/job" || group.ThrottledTime.V.Growth.V != 14 || rate != 7 {
		t.Errorf("%+v", group)
	}
}
