package mirror

import (
	"fmt"
	"path"
	"time"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A listing is files of /proc and /sys, a line at a time.
type listing []nic.File

func (l *listing) add(folder, name, format string, args ...any) {
	*l = append(*l, nic.File{Path: path.Join(folder, name), Line: fmt.Sprintf(format, args...)})
}

// systemFiles returns what Linux shows of the host's PCIe links and CPUs, as far as those are modelled.
func (v *View) systemFiles() (files listing) {
	f, memoryNode := v.mirror.fabric, ""
	for i, p := range v.ports {
		if numa := f.NICs[p].PCIe.NUMA; numa.IsSet() && numa.V != "local" {
			memoryNode = "1"
		} else if numa.IsSet() && memoryNode == "" {
			memoryNode = "0"
		}
		if f.NICs[p].PCIe.IsModelled() {
			v.addCard(&files, i)
		}
	}
	host := f.CPUs[v.node]
	if host == nil && memoryNode == "" {
		return files
	}
	// The counters below are in simulated time, so the clock that is read with them must be too.
	files.add("/proc", "uptime", "%.9f 0.00", (time.Hour + time.Duration(v.at/unit.Nanosecond)).Seconds())
	v.addGroups(&files, host, memoryNode)
	return files
}

func addressOf(index int) string { return fmt.Sprintf("%04x:%02x:00.0", index/255, index%255+1) }

// addCard takes a card to be built for its port, so that a link which is too slow for that has trained down.
func (v *View) addCard(files *listing, index int) {
	const bridge, ethernet = "0x060400", "0x020000"
	f, p := v.mirror.fabric, v.ports[index]
	settings := &f.NICs[p].PCIe
	root := fmt.Sprintf("/sys/devices/pci%04x:00/%04[1]x:00:%02x.%d", index/255, (index%255/8+1)%32, index%255%8)
	card := path.Join(root, addressOf(index))
	files.add(root, "class", bridge)
	files.add(root, "vendor", "0x8086")
	if settings.Ordering.V == "relaxed-broadwell" {
		files.add(root, "device", "0x6f04")
	}
	files.add(card, "class", ethernet)
	files.add(card, "vendor", "0x15b3")
	files.add(card, "numa_node", "0")
	if trained := settings.Path(); trained.IsValid() {
		capable := pcie.Path{Link: trained.Link}.Widened(pcie.WireLimit(f.LinkAt(p).Rate, pcie.LargestMTU))
		for _, folder := range []string{root, card} {
			files.addLink(folder, "current", trained.Link)
			files.addLink(folder, "max", capable.Link)
		}
	}
}

func (l *listing) addLink(folder, which string, link pcie.Link) {
	l.add(folder, which+"_link_speed", "%.1f GT/s PCIe", link.Gigatransfers())
	l.add(folder, which+"_link_width", "%d", link.Lanes)
}

// addGroups gives the application a control group, and each kind of neighbour one for all its pods.
func (v *View) addGroups(files *listing, host *cpu.Host, memoryNode string) {
	const mount, cpusFile = "/sys/fs/cgroup", "cpuset.cpus.effective"
	isModelled := host != nil
	if !isModelled {
		host = new(profile.CPU(false))
	}
	cores, names := int(host.Capacity()/cpu.One), []string{"job"}
	for _, n := range host.Neighbours {
		names = append(names, n.Name)
	}
	names = plainNames(names, longestHost, "pod")
	groupOf := func(i int) string { return path.Join(mount, names[i]+".scope") }
	files.add("/sys/devices/system/cpu", "online", "0-%d", cores-1)
	files.add(mount, cpusFile, "0-%d", cores-1)
	for i := range v.ports {
		files.add(groupOf(0), "rdma.current", "mlx5_%d hca_handle=1 hca_object=1", i)
	}
	if memoryNode != "" {
		files.add(groupOf(0), "cpuset.mems.effective", "%s", memoryNode)
	}
	if !isModelled {
		return
	}
	shared := cores
	if host.Isolated.V {
		shared -= host.Threads.V
		files.add(groupOf(0), cpusFile, "%d-%d", shared, cores-1)
	}
	add := func(i, pods int, request, limit setting.Value[cpu.Amount]) {
		var spent counter.CPUTime
		if v.cpuTimes != nil {
			spent = v.cpuTimes[i]
		}
		if !request.IsSet() {
			request = limit
		}
		files.addGroup(groupOf(i), host, request.V*cpu.Amount(pods), limit.V*cpu.Amount(pods), spent)
		// Linux weighs the last seconds most. A simulated host has only its whole run.
		files.add(groupOf(i), "cpu.pressure", "some avg10=%.2f avg60=%.2[1]f avg300=%.2[1]f total=%d", min(100*float64(spent.Waited)/max(v.at.Microseconds(), 1), 100), spent.Waited)
	}
	add(0, 1, host.Request, host.Limit)
	for i, n := range host.Neighbours {
		if add(i+1, n.Pods(), n.Request, n.Limit); shared > 0 {
			files.add(groupOf(i+1), cpusFile, "0-%d", shared-1)
		}
	}
}

// addGroup follows Linux's Documentation/admin-guide/cgroup-v2.rst.
func (l *listing) addGroup(folder string, host *cpu.Host, request, limit cpu.Amount, spent counter.CPUTime) {
	quota, weights := "max", host.Weights.V
	if limit > 0 {
		quota = fmt.Sprint(int64(cpu.Quota(limit, host.Period.V) / unit.Microsecond))
	}
	if weights == cpu.Shares {
		weights = cpu.Linear
	}
	l.add(folder, "cpu.max", "%s %d", quota, int64(host.Period.V/unit.Microsecond))
	l.add(folder, "cpu.weight", "%d", weights.Weight(request))
	l.add(folder, "cpu.stat", "usage_usec %d", spent.Used)
	l.add(folder, "cpu.stat", "nr_periods %d", spent.Periods)
	l.add(folder, "cpu.stat", "nr_throttled %d", spent.Throttles)
	l.add(folder, "cpu.stat", "throttled_usec %d", spent.Throttled)
}
