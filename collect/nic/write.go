package nic

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// SimulatedFirmware starts the firmware version of a simulated NIC. The name of its profile follows.
const SimulatedFirmware = "simulated-"

// toolsOfOne print about the port whose name ends the command, and toolsOfAll about each in turn.
var (
	toolsOfOne = map[string]func(*page){
		"ethtool": (*page).link, "ethtool -S": (*page).statistics, "ethtool -i": (*page).driver,
		"ethtool -a": (*page).pause, "mlnx_qos -i": (*page).qos,
	}
	toolsOfAll = map[string]func(*page){
		"rdma link show": (*page).rdmaLink, "rdma link": (*page).rdmaLink, "ibdev2netdev": (*page).deviceMap,
		"ip link show": (*page).ipLink, "ip link": (*page).ipLink, "ibv_devinfo": (*page).verbs,
	}
)

// Tools lists the commands that Write answers for a host.
func Tools(host *seen.Host) []string {
	tools := slices.Collect(maps.Keys(toolsOfAll))
	for tool := range toolsOfOne {
		for _, n := range host.NICs {
			tools = append(tools, tool+" "+n.Netdev.V)
		}
	}
	slices.Sort(tools)
	return tools
}

// Write returns what a command prints on a host with ConnectX NICs, which Read gives back.
func Write(command string, host *seen.Host) (reply string, known bool) {
	var out strings.Builder
	tool, netdev, _ := strings.CutLast(command, " ")
	for i, n := range host.NICs {
		write := toolsOfAll[command]
		if write == nil && n.Netdev.V == netdev {
			write = toolsOfOne[tool]
		}
		if write != nil {
			known = true
			write(&page{n, i, &out})
		}
	}
	return out.String(), known
}

// A page is one port's part of some output.
type page struct {
	*seen.NIC
	index int
	out   *strings.Builder
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p.out, format+"\n", args...) }

func either(fact seen.Fact[bool], yes, no string) string {
	if fact.V {
		return yes
	}
	return no
}

func (p *page) rdmaLink() {
	p.line("link %s/1 state %s netdev %s", p.RDMADevice.V, either(p.Up, "ACTIVE physical_state LINK_UP", "DOWN physical_state DISABLED"), p.Netdev.V)
}

func (p *page) deviceMap() {
	p.line("%s port 1 ==> %s (%s)", p.RDMADevice.V, p.Netdev.V, either(p.Up, "Up", "Down"))
}

func (p *page) ipLink() {
	p.line("%d: %s: <%s> mtu %d qdisc mq state %s mode DEFAULT group default qlen 1000", p.index+2, p.Netdev.V,
		either(p.Up, "BROADCAST,MULTICAST,UP,LOWER_UP", "NO-CARRIER,BROADCAST,MULTICAST,UP"), p.MTU.V, either(p.Up, "UP", "DOWN"))
	p.line("    link/ether %s brd ff:ff:ff:ff:ff:ff", p.MAC.V)
}

// verbsMTUs are in the order of enum ibv_mtu, which starts at 1.
var verbsMTUs = []string{"256", "512", "1024", "2048", "4096"}

func (p *page) verbs() {
	p.line("hca_id:\t%s\n\ttransport:\t\t\tInfiniBand (0)\n\tfw_ver:\t\t\t\t%s\n\tphys_port_cnt:\t\t\t1", p.RDMADevice.V, p.Firmware.V)
	p.line("\t\tport:\t1\n\t\t\tstate:\t\t\t%s", either(p.Up, "PORT_ACTIVE (4)", "PORT_DOWN (1)"))
	if i := slices.Index(verbsMTUs, p.Settings["mtu"].V); i >= 0 {
		p.line("\t\t\tactive_mtu:\t\t%s (%d)", verbsMTUs[i], i+1)
	}
	p.line("\t\t\tlink_layer:\t\tEthernet\n")
}

func (p *page) link() {
	p.line("Settings for %s:\n\tSpeed: %s\n\tDuplex: Full", p.Netdev.V, either(p.Up, fmt.Sprintf("%dMb/s", p.Rate.V/unit.Mbps), "Unknown!"))
	p.line("\tLink detected: %s", either(p.Up, "yes", "no"))
}

func (p *page) driver() {
	p.line("driver: %s\nfirmware-version: %s\nbus-info: %s", mlx5, p.Firmware.V, p.PCIAddress.V)
}

func (p *page) pause() {
	p.line("Pause parameters for %s:\nAutonegotiate:\toff\nRX:\t\t%s\nTX:\t\t%[2]s", p.Netdev.V, either(p.LinkPause, "on", "off"))
}

func (p *page) statistics() {
	p.line("NIC statistics:")
	for _, c := range p.Counts {
		if _, atPort := portCounters[c.Label]; atPort {
			p.line("     %s: %d", c.Label, c.Value)
		}
	}
}

func (p *page) qos() {
	p.line("DCBX mode: OS controlled\nPriority trust state: %s", either(p.TrustsDSCP, "dscp", "pcp"))
	if p.TrustsDSCP.V {
		p.line("dscp2prio mapping:")
	}
	var numbers, enabled string
	for priority := range device.Priority(device.Priorities) {
		var list string
		for dscp, to := range slices.Backward(p.PriorityOf.V[:]) {
			if to == priority {
				list += fmt.Sprintf("%02d,", dscp)
			}
		}
		if p.TrustsDSCP.V && list != "" {
			p.line("\tprio:%d dscp:%s", priority, list)
		}
		numbers, enabled = numbers+fmt.Sprintf("%4d", priority), enabled+fmt.Sprintf("%4d", p.PFCPriorities.V>>priority&1)
	}
	p.line("PFC configuration:\n\tpriority %s\n\tenabled  %s", numbers, enabled)
}

// A File is one of sysfs or configfs, with its one line.
type File struct{ Path, Line string }

// Files returns those that hold a host's RDMA counters, classes and DCQCN parameters.
func Files(host *seen.Host) (files []File) {
	for _, n := range host.NICs {
		rdma, ecn := "/sys/class/infiniband/"+n.RDMADevice.V, "/sys/class/net/"+n.Netdev.V+"/ecn/"
		for _, c := range n.Counts {
			if rdmaCounters[c.Label] != "" {
				files = append(files, File{rdma + "/ports/1/hw_counters/" + c.Label, strconv.FormatUint(c.Value, 10)})
			}
		}
		for priority := range device.Priority(device.Priorities) {
			files = append(files,
				File{fmt.Sprint(ecn, "roce_np/enable/", priority), either(n.Notifies[priority], "1", "0")},
				File{fmt.Sprint(ecn, "roce_rp/enable/", priority), either(n.Reacts[priority], "1", "0")})
		}
		for key, value := range n.Settings {
			name, isParameter := strings.CutPrefix(key, "dcqcn.")
			if isParameter && strings.Contains(name, "cnp") && name != "rate_to_set_on_first_cnp" {
				files = append(files, File{ecn + "roce_np/" + name, value.V})
			} else if isParameter {
				files = append(files, File{ecn + "roce_rp/" + name, value.V})
			}
		}
		for _, job := range host.Jobs {
			if job.Device == n.RDMADevice.V && job.Scope == seen.Forced {
				files = append(files, File{rdma + "/tc/1/traffic_class", fmt.Sprint("Global tclass=", job.ToS.V)})
			} else if job.Device == n.RDMADevice.V {
				files = append(files, File{"/sys/kernel/config/rdma_cm/" + job.Device + "/ports/1/default_roce_tos", fmt.Sprint(job.ToS.V)})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Count returns a reading under one of the mlx5 driver's names. It panics on any other.
func Count(label string, value int64) seen.Count {
	m, atPort := portCounters[label]
	if !atPort {
		if m.measure = rdmaCounters[label]; m.measure == "" {
			panic("nic: no counter is called " + label)
		}
	}
	return seen.Count{Measure: m.measure, Priority: m.priority, Value: uint64(value), Label: label}
}

// Parameters returns DCQCN's settings as the whole numbers that sysfs holds, under a scenario's keys.
// One that is no whole number of NVIDIA's unit is left out. The byte counter's unit differs by model.
func Parameters(d *device.DCQCN, byteResetUnit unit.Bytes) map[string]seen.Fact[string] {
	flag := map[bool]float64{true: 1}
	micros := func(t unit.Time) float64 { return float64(t) / float64(unit.Microsecond) }
	megabits := func(r unit.Rate) float64 { return float64(r) / float64(unit.Mbps) }
	settings := map[string]seen.Fact[string]{}
	for name, value := range map[string]float64{
		"rpg_time_reset": micros(d.IncreasePeriod.V), "rpg_byte_reset": float64(d.ByteReset.V) * float64(d.ByteResetUnit.V) / float64(byteResetUnit),
		"rpg_threshold": float64(d.FastRecoverySteps.V), "rpg_ai_rate": megabits(d.AdditiveStep.V), "rpg_hai_rate": megabits(d.HyperStep.V),
		"rpg_max_rate": megabits(d.MaxRate.V), "rpg_min_rate": megabits(d.MinRate.V), "rpg_gd": float64(d.CutShift.V),
		"rpg_min_dec_fac": float64(float32(d.LeastKept.V * 100)), "rate_to_set_on_first_cnp": megabits(d.FirstCNPRate.V),
		"rate_reduce_monitor_period": micros(d.CutPeriod.V), "dce_tcp_g": float64(d.AlphaKept.V), "dce_tcp_rtt": micros(d.AlphaPeriod.V),
		"initial_alpha_value": float64(d.InitialAlpha.V), "clamp_tgt_rate": flag[d.ClampTarget.V],
		"clamp_tgt_rate_after_time_inc": flag[d.ClampAfterTimer.V], "min_time_between_cnps": micros(d.CNPSpacing.V),
		"cnp_dscp": float64(d.CNPDSCP.V), "cnp_802p_prio": float64(d.CNPPriority.V),
	} {
		if value == float64(uint32(value)) {
			settings["dcqcn."+name] = seen.Fact[string]{V: strconv.Itoa(int(value)), Known: true}
		}
	}
	return settings
}
