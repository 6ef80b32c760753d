package sim_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A draw is a random scenario, with what may be claimed of it.
type draw struct {
	*rand.Rand
	lines    []string
	hosts    int
	lossless []string    // priorities
	links    [][2]string // some that a fault may name

	timed       bool // it has a duration
	leaky       bool // a lossless class may overrun its headroom
	blocked     bool // something but a drop or a deadlock may stop a flow
	pathsChange bool
}

func drawScenario(seed uint64) *draw {
	d := &draw{Rand: rand.New(rand.NewPCG(seed, 0))}
	d.add("seed: %d", seed)
	if d.timed = d.oneIn(4); d.timed {
		d.add("duration: %dus", 50+d.IntN(500))
	}
	d.maybe(4, "warmup: %dus", 1+d.IntN(49))
	d.topology()
	d.faults()
	d.switches()
	d.nics()
	d.add("traffic:")
	for i := range 1 + d.IntN(3) {
		d.pattern(i)
	}
	return d
}

func (d *draw) yaml() string     { return strings.Join(d.lines, "\n") + "\n" }
func (d *draw) oneIn(n int) bool { return d.IntN(n) == 0 }
func (d *draw) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

// pick returns one of the words.
func (d *draw) pick(words string) string {
	choices := strings.Fields(words)
	return choices[d.IntN(len(choices))]
}

func (d *draw) maybe(oneIn int, format string, args ...any) bool {
	chosen := d.oneIn(oneIn)
	if chosen {
		d.add(format, args...)
	}
	return chosen
}

func (d *draw) wire(prefix string) string {
	return fmt.Sprintf("%srate: %s, %[1]sdelay: %[3]s", prefix, d.pick("10G 25G 40G 100G 400G"), d.pick("0s 10ns 1us 1us 20us"))
}

func (d *draw) topology() {
	d.add("topology:")
	d.links = [][2]string{{"h0", "s0"}}
	switch n := 2 + d.IntN(2); d.IntN(8) {
	case 0, 1:
		d.hosts = 2 + d.IntN(5)
		d.add("  star: {hosts: %d, %s}", d.hosts, d.wire(""))
	case 2:
		d.hosts, d.links = 2*n, append(d.links, [2]string{"s0", "s1"})
		d.add("  dumbbell: {hosts_per_side: %d, parallel: %s, %s, %s}", n, d.pick("1 2"), d.wire(""), d.wire("uplink_"))
	case 3, 4:
		rails := 1 + d.IntN(2)
		d.hosts, d.links = 2*n, [][2]string{{"h0", "leaf0"}, {"leaf0", "spine0"}, {"leaf1", "spine1"}}
		d.add("  leaf_spine: {leaves: %d, spines: 2, hosts_per_leaf: %d, nics_per_host: %d, %s, %s}",
			2*rails, n, rails, d.wire(""), d.wire("uplink_"))
	case 5:
		d.hosts, d.links = 16, [][2]string{{"edge0", "agg0"}, {"agg0", "core0"}}
		d.add("  fat_tree: {k: 4, %s}", d.wire(""))
	default:
		d.ring(3 + d.IntN(4))
	}
}

// ring joins switches in a cycle, or each to all. An odd cycle needs three of the engine's colours, a mesh more.
func (d *draw) ring(switches int) {
	d.hosts = switches
	d.add("  links:")
	mesh := d.oneIn(4)
	for i := range switches {
		d.add(`    - {ends: [h%d, "s%[1]d:e1"], %s}`, i, d.wire(""))
		for j := range i {
			if mesh || j == i-1 || j == 0 && i == switches-1 {
				d.add(`    - {ends: ["s%d:e%d0", "s%d:e%d0"], %s%s}`, i, j+1, j, i+1, d.wire(""),
					[]string{"", "", ", count: 2", ", count: 2, channel: Po1"}[d.IntN(4)])
				d.links = append(d.links, [2]string{fmt.Sprint("s", i), fmt.Sprint("s", j)})
			}
		}
	}
}

func (d *draw) faults() {
	link := d.links[d.IntN(len(d.links))]
	switch d.IntN(6) {
	case 0:
		d.leaky, d.blocked = true, true // pauses and resumes are lost too
		d.add("  faults: [{link: [%s, %s], loss: %s}]", link[0], link[1], d.pick("0.1% 1% 5%"))
	case 1:
		d.pathsChange = true
		d.add("  faults: [{link: [%s, %s], fails_at: %dus, reroute_after: %s}]", link[0], link[1], d.IntN(100), d.pick("0s 20us 1ms"))
	}
}

func (d *draw) switches() {
	d.add("switch:")
	thresholds := []string{"xoff: 20KB, xon: 10KB", "xoff: 5KB, xon: 5KB", "xoff: 1B", "alpha: 1/64", "alpha: 8"}
	if platform := d.pick("trident2 trident3 tomahawk3 spectrum spectrum4 nexus-9300-gx nexus-5600 hpcc"); d.oneIn(4) {
		d.add("  platform: %s", platform)
		d.add("  buffer: 16MB")
		if platform == "nexus-5600" {
			thresholds = thresholds[:3]
		}
	} else {
		d.generic()
	}
	for _, class := range []string{"3", "1", "2", "4"}[:1+3*d.IntN(2)] {
		threshold, headroom, enabled := thresholds[d.IntN(len(thresholds))], "auto", !d.oneIn(6)
		if enabled {
			d.lossless = append(d.lossless, class)
		}
		if d.oneIn(20) {
			headroom, d.leaky = d.pick("0B 3KB"), true
		}
		d.add("  classes.%s.pfc: {enabled: %t, %s, reserve: %s, headroom: %s}", class, enabled, threshold, d.pick("0B 4KB"), headroom)
		d.maybe(3, "  classes.%s.%s", class, []string{"weight: 30", "weight: 0", "strict: 1", "queue_alpha: 1/1024"}[d.IntN(4)])
	}
	d.maybe(4, "  latency: %s", d.pick("0s 3us"))
	d.maybe(4, "  pause: {reaction: %s, quanta: %s}", d.pick("0s 5us"), d.pick("forever 2000"))
	d.maybe(5, "  watchdog: {enabled: true, detect: %s, restore: 20us}", d.pick("10us 300us"))
}

func (d *draw) generic() {
	watches := "egress egress proxy"
	if d.maybe(2, "  architecture: voq") {
		watches += " voq"
		d.add("  voq: {limit: %s, egress_queue: %s, pause_at: %s, speedup: %s}",
			d.pick("none 1KB 30KB"), d.pick("1KB 20KB"), d.pick("ingress voq-limit"), d.pick("unlimited 1 1.5"))
	} else {
		d.maybe(8, "  classes.3.queue_limit: 30KB")
	}
	d.add("  buffer: %s", d.pick("2MB 32MB 32MB 2GB"))
	d.add("  cell: %s", d.pick("1B 64B 208B 416B 4KiB"))
	d.maybe(4, "  slices: 2")
	d.add("  marker: {watches: %s, at: %s, proxy.drain: %s}", d.pick(watches), d.pick("enqueue dequeue"), d.pick("line 9G"))
	d.add("  ecn: {kmin: %s, kmax: 20KB, pmax: 20%%, weight: %s}", d.pick("0B 5KB 20KB"), d.pick("0 0 4"))
	d.maybe(20, "  classes.3.mtu: 1500")
}

func (d *draw) nics() {
	d.add("nic:")
	d.add("  profile: %s", d.pick("dcqcn-paper connectx hpcc"))
	d.add("  cc: %s", d.pick("dcqcn none"))
	d.add("  mtu: %s", d.pick("64 256 1024 1024 4096 9000"))
	d.add(`  pfc_priorities: "%s"`, cmp.Or(strings.Join(d.lossless, ","), "7"))
	d.add("  transport: {recovery: %s, ack_every: %s, timeout: %s, nak_repeat: %s, acks_pausable: true, window: %s, window_scales: %t}",
		d.pick("go-back-n selective-repeat"), d.pick("1 1 16"), d.pick("none 200us 67ms 67ms"), d.pick("never 50us"),
		d.pick("none none 20KB"), d.oneIn(2))
	d.maybe(4, "  vlan: true")
	d.maybe(4, "  latency: %s", d.pick("0s 3us"))
	d.maybe(4, "  pause.reaction: %s", d.pick("0s 5us"))
	d.maybe(4, "  dcqcn: {cnp_scope: port, notify: %s}", d.pick("cnp ack"))
	const receive = "hosts.h1.nic.receive: {xoff: 20KB, xon: %s, headroom: auto, %s}"
	switch xon := d.pick("10KB 20KB"); d.IntN(8) {
	case 0, 1:
		d.add(receive, xon, "drain: "+d.pick("2G 9G"))
	case 2:
		d.add(receive, xon, "stall_at: 10us, stall_for: 400us")
	case 3:
		d.blocked = true
		d.add(receive, xon, "stall_at: 30us")
	}
}

func (d *draw) pattern(index int) {
	from, size := d.IntN(d.hosts), d.pick("1B 1025B 20KB 100KB 100KB")
	pair := fmt.Sprintf("from: h%d, to: h%d", from, (from+1+d.IntN(d.hosts-1))%d.hosts)
	options := fmt.Sprintf("start: %dus, dscp: %s, ecn_capable: %t", d.IntN(2)*d.IntN(30), d.pick("26 26 26 8 16 32 0"), !d.oneIn(10))
	ranks := fmt.Sprintf("hosts: h0-h%d", min(d.hosts, 6)-1)
	if d.oneIn(5) {
		d.add("  - %s: {%s, size: %s, iterations: 2, name: job%d, verb: %s, %s}",
			d.pick("allreduce alltoall"), ranks, d.pick("64B 30KB"), index, d.pick("write send"), options)
		return
	}
	options += ", verb: " + d.pick("write send read")
	if d.oneIn(6) {
		options += ", rate: 3G"
	}
	inMessages := options + ", " + []string{"message: 64B", "message: 5000B, depth: 1", "message: 64B, depth: 200"}[d.IntN(3)]
	whole := []string{options, options, inMessages}[d.IntN(3)]
	switch d.IntN(7) {
	case 0:
		d.add("  - burst: {%s, size: %s, every: %s, count: 4, %s}", pair, size, d.pick("1us 40us"), options)
	case 1:
		d.add("  - poisson: {%s, sizes: 5KB, load: 30%%, until: 45us, %s}", ranks, options)
	case 2:
		d.add("  - permutation: {%s, size: %s, %s}", ranks, size, whole)
	case 3:
		if d.timed {
			d.add("  - flow: {%s, qps: 2, %s}", pair, whole)
		} else {
			d.add("  - flow: {%s, stop: 60us, %s}", pair, inMessages)
		}
	case 4:
		d.add("  - flow: {%s, size: %s, %s}", pair, size, whole)
	default:
		d.add("  - incast: {to: h%d, size: %s, %s}", d.IntN(2), size, whole)
	}
}
