package mirror_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type mirrored struct {
	*scenarios.Scenario
	*mirror.Mirror
	run *result.Run
}

func simulate(t testing.TB, yaml string) mirrored {
	s, err := scenarios.Parse(text.File{Name: "drawn.yaml", Text: yaml}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, yaml)
	}
	return mirrored{s, must(mirror.New(s.Fabric, s.Flows)), must(sim.Run(t.Context(), &s.Experiment, sim.Options{Readout: true, Threads: 1}))}
}

func (m mirrored) readBack(t testing.TB, scope mirror.Scope) *collect.Lab {
	dir := filepath.Join(t.TempDir(), "capture")
	if err := m.Write(dir, m.run.Readout, scope); err != nil {
		t.Fatal(err)
	}
	lab := must(collect.Read(t.Context(), []string{dir}))
	if remarks := lab.Remarks(); len(remarks) > 0 {
		t.Errorf("reading it remarks %v", remarks)
	}
	return lab
}

// draw makes a fabric whose settings NX-OS can all express, with traffic that marks, pauses and drops.
func draw(platform string, r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	rate, pmax := pick("25G", "100G", "400G"), fmt.Sprintf(", pmax: %d%%", 1+r.IntN(100))
	xoff := 20 + r.IntN(60)
	pfc := fmt.Sprintf("xoff: %dKB, xon: %dKB", xoff, xoff-1-r.IntN(10))
	if platform == profile.Nexus5600 {
		rate, pmax = "40G", ""
	} else if r.IntN(3) == 0 {
		pfc = "alpha: " + pick("1/128", "1/32")
	}
	own := fmt.Sprintf("switches: {left: {ports: {Ethernet1/9: {ecn: {kmin: %dKB}}}}}\n", 1+r.IntN(9))
	if platform == profile.Nexus5600 {
		own = ""
	}
	return fmt.Sprintf(`duration: 400us
topology:
  rate: %s
  delay: 1us
  links:
    - {ends: [a/nic0, "left:Ethernet1/1"]}
    - {ends: [a/nic1, "left:Ethernet1/2"]}
    - {ends: [b, "left:Ethernet1/3"], loss: %s}
    - {ends: ["left:Ethernet1/9", "right:Ethernet2/1"], channel: po7}
    - {ends: ["left:Ethernet1/10", "right:Ethernet2/2"], channel: po7}
    - {ends: [c, "right:Ethernet1/1"]}
switch:
  platform: %s
  pfc: {%s, headroom: %s}
  ecn: {kmin: %dKB, kmax: %dKB%s}
%snic: {profile: %s, dscp: %s, mtu: %s, dcqcn: {rpg_ai_rate: %d}}
hosts: {b: {nic: {cc: %s}}, c: {nic: {receive: {drain: %s}}}}
traffic:
  - incast: {from: [a/nic0, a/nic1, b], to: c}
`, rate, pick("0%", "1%"), platform, pfc, pick("auto", "2KB"), 10+r.IntN(20), 30+r.IntN(99), pmax, own,
		pick(profile.Paper, profile.ConnectX), pick("26", "24", "34"), pick("512", "1024"), 1+r.IntN(99), pick("dcqcn", "none"), pick("unlimited", "5G"))
}

func TestACaptureGivesBackTheCountersAndTheFabric(t *testing.T) {
	var sum result.Totals
	for i, platform := range profile.Platforms() {
		if i > 8 && i%3 != 0 && platform.Name != profile.HPCC { // the merchant chips differ only in their numbers
			continue
		}
		t.Run(platform.Name, func(t *testing.T) {
			yaml := draw(platform.Name, rand.New(rand.NewPCG(1, uint64(i))))
			m := simulate(t, yaml)
			lab := m.readBack(t, mirror.EveryDevice)
			checkSwitches(t, m, lab)
			checkHosts(t, m, lab)
			draft := twin.Guess(lab, filepath.Join(t.TempDir(), "twin.yaml"))
			if err := draft.Save(); err != nil {
				t.Fatal(err)
			}
			imported := must(scenarios.Parse(text.File{Name: filepath.Join(t.TempDir(), "twin.yaml"), Text: draft.Text()}, nil))
			if diff := cmp.Diff(describe(m.Fabric), describe(imported.Fabric)); diff != "" {
				t.Errorf("import gives another fabric: %s\n%s", diff, yaml)
			}
			totals := m.run.Totals
			sum.ECNMarked, sum.PauseFrames, sum.Drops, sum.NAKs = sum.ECNMarked+totals.ECNMarked, sum.PauseFrames+totals.PauseFrames, sum.Drops+totals.Drops, sum.NAKs+totals.NAKs
		})
	}
	if min(sum.ECNMarked, sum.PauseFrames, sum.Drops, sum.NAKs) == 0 {
		t.Errorf("the fabrics leave a counter untried: %+v", sum)
	}
}

func simulated(m mirrored, node, port string) counter.Port {
	return m.run.Ports[slices.IndexFunc(m.run.Ports, func(p counter.Port) bool { return p.Node == node && p.Port == port })]
}

func value(counts seen.Counts, measure seen.Measure) int64 {
	count, known := counts.Of(measure)
	if !known {
		return -1
	}
	return int64(count.Value)
}

// checkSwitches compares with the run's own account, which does not pass through its Readout.
func checkSwitches(t *testing.T, m mirrored, lab *collect.Lab) {
	for _, sw := range lab.Switches {
		if !sw.Simulated || sw.Interval.V != m.run.Totals.End {
			t.Errorf("%s covers %+v, not %v", sw.Name.V, sw.Timing, m.run.Totals.End)
		}
		for _, port := range sw.Ports {
			if !collect.IsFrontPort(port.Name) {
				continue
			}
			got, want := port.Counters(), simulated(m, sw.Name.V, port.Name)
			want.Drops.V -= want.DropsBy[counter.DropLink]
			if !nxshow.CountsMarks(sw.Platform.V) {
				want.ECNMarked = counter.Count{}
			}
			if got.TxBytes != want.TxBytes || got.TxPackets != want.TxPackets || got.PauseTx != want.PauseTx || got.PauseRx != want.PauseRx ||
				got.ECNMarked != want.ECNMarked || got.Drops != want.Drops {
				t.Errorf("%s %s: got %+v, want %+v", sw.Name.V, port.Name, got.Counters, want.Counters)
			}
			for _, class := range want.Priorities {
				if sent, shown := port.Counts.OfPriority(seen.PauseTx, class.Priority); shown == (sw.Platform.V == profile.Nexus5600) || shown && int64(sent.Value) != class.PauseTx.V {
					t.Errorf("%s %s: priority %d sent %d pauses, not %+v", sw.Name.V, port.Name, class.Priority, class.PauseTx.V, sent)
				}
			}
			if want.Peer == "b" && value(port.Counts, seen.CRCErrors) != simulated(m, "b", "nic0").DropsBy[counter.DropLink] {
				t.Errorf("%d CRC errors are not the frames that b lost", value(port.Counts, seen.CRCErrors))
			}
		}
	}
}

func checkHosts(t *testing.T, m mirrored, lab *collect.Lab) {
	sum := map[seen.Measure]int64{}
	for _, host := range lab.Hosts {
		for _, n := range host.NICs {
			want := simulated(m, host.Name.V, n.Netdev.V)
			roce := host.Trace(n)[0].Priority.V
			sent, _ := n.Counts.OfPriority(seen.PauseTx, roce)
			received, _ := n.Counts.OfPriority(seen.PauseRx, roce)
			paused, _ := n.Counts.OfPriority(seen.PausedRx, roce)
			got := []int64{value(n.Counts, seen.TxBytes), value(n.Counts, seen.IngressDrops), int64(sent.Value), int64(received.Value), int64(paused.Value)}
			if !slices.Equal(got, []int64{int64(want.TxBytes.V), want.Drops.V - want.DropsBy[counter.DropLink], want.PauseTx.V, want.PauseRx.V, int64(want.Paused.V / 1e6)}) {
				t.Errorf("%s/%s: got %v, want %+v", host.Name.V, n.Netdev.V, got, want.Counters)
			}
			if (value(n.Counts, seen.CNPsIgnored) > 0) && n.ControlsCongestion(roce).V {
				t.Errorf("%s runs DCQCN, but ignored CNPs", host.Name.V)
			}
			for _, c := range n.Counts {
				sum[c.Measure] += int64(c.Value)
			}
		}
	}
	totals := m.run.Totals
	answered := sum[seen.CNPsHandled] + sum[seen.CNPsIgnored]
	if sum[seen.CNPsSent] != totals.CNPs || answered > totals.CNPs || answered < totals.CNPs/2 ||
		sum[seen.MarksReceived] > totals.ECNMarked || (sum[seen.MarksReceived] > 0) != (totals.CNPs > 0) ||
		sum[seen.SequenceNAKs] > totals.NAKs || sum[seen.OutOfSequence] < totals.NAKs {
		t.Errorf("the NICs count %v, the run %+v", sum, totals)
	}
}

// describe lists every setting that has an effect, but for what no device shows: delays and the hosts' drain.
func describe(f *fabric.Fabric) map[string]string {
	all := map[string]string{}
	buffers := f.Buffers()
	for p := range topology.PortID(f.PortCount()) {
		name := f.PortName(p)
		all[name] = fmt.Sprint(f.PortName(p.Peer()), f.LinkAt(p).Rate, f.LinkAt(p).Channel != "")
		if f.NICs[p] != nil {
			n := *f.NICs[p]
			n.Receive.Drain.V, n.Priority.V, n.Lossless.V = 0, n.RoCELabel().CoS, n.PFCPriorities()
			for field := range setting.All(&n) {
				all[name+" "+field.Path] = field.Text()
			}
			continue
		}
		port := *f.Ports[p]
		for g := range device.Group(device.Groups) {
			class := &port.Classes[g]
			class.ECN.Kmin.V.Size, class.ECN.Kmax.V.Size = port.Ramp(g, f.SwitchAt(p).Cell.V)
			class.ECN.Kmin.V.Bare, class.ECN.Kmax.V.Bare, class.MTU.V = 0, 0, min(class.MTU.V, 9216)
			class.PFC.Headroom.V = device.Headroom{Bytes: buffers.Headroom(p, class.PFC.Headroom.V)}
			if class.Strict.V > 0 {
				class.Weight.V = 0
			}
			if !port.Lossless(g) {
				class.PFC, class.ECN = device.PFC{}, device.ECN{Enabled: class.ECN.Enabled}
			}
		}
		for field := range setting.All(&port) {
			all[name+" "+field.Path] = field.Text()
		}
		all[name+" platform"] = f.SwitchAt(p).Platform
	}
	return all
}

const star = "topology: {star: {hosts: 3, rate: 40G, delay: 1us}}\ntraffic: [{incast: {from: [h0, h1], to: h2, size: 300KB}}]\n"

func TestTextAndJSONSayTheSame(t *testing.T) {
	m := simulate(t, star+"switch: {pfc: {xoff: 30KB}, ecn: {pmax: 50%}, watchdog: {enabled: true}}")
	view := m.Devices[slices.IndexFunc(m.Devices, func(d *mirror.Device) bool { return d.Name == "s0" })].At(mirror.Moment{Readout: m.run.Readout})
	read := func(command string) *seen.Switch {
		reply, known := view.Reply(command)
		if !known {
			return nil
		}
		sw := &seen.Switch{}
		if err := nxshow.Read(text.File{Name: command, Text: reply}, sw); err != nil && command != "show port-channel summary" {
			t.Fatalf("%v\n%s", err, reply)
		}
		for _, pool := range sw.Pools {
			pool.Name = ""
		}
		sw.Sections = nil
		return sw
	}
	ignorePlaces := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".At" }, cmp.Ignore())
	for _, command := range nxshow.Commands(view.Switch()) {
		plain, json := read(command), read(command+" | json")
		if json == nil {
			continue
		}
		for _, port := range slices.Concat(plain.Ports, json.Ports) {
			slices.SortFunc(port.Counts, func(a, b seen.Count) int {
				return strings.Compare(fmt.Sprint(a.Label, a.Group, a.Priority), fmt.Sprint(b.Label, b.Group, b.Priority))
			})
		}
		if diff := cmp.Diff(plain, json, ignorePlaces); diff != "" {
			t.Errorf("%s: %s", command, diff)
		}
	}
}

// Two fabrics that differ only in what no device shows give the same first snapshot.
func TestHiddenValuesDoNotLeak(t *testing.T) {
	for _, test := range []struct{ shared, hidden string }{
		{"switch: {platform: nexus-5600%s}", ", marker: {watches: voq, at: enqueue}, voq: {egress_queue: 80KB}"},
		{"switch: {pfc: {headroom: 50KB}%s}", ", latency: 2us, marker: {at: enqueue}, pause: {quanta: 1000}"},
		{"switch: {pfc: {headroom: 50KB}}\nnic: {mtu: 1024%s}", ", latency: 3us, receive: {drain: 1G}, dcqcn: {timing: slotted}"},
	} {
		plain, other := simulate(t, star+fmt.Sprintf(test.shared, "")), simulate(t, star+fmt.Sprintf(test.shared, test.hidden))
		other.run.Readout.At = plain.run.Readout.At
		if diff := cmp.Diff(plain.Snapshots(plain.run.Readout, mirror.EveryDevice)[0], other.Snapshots(other.run.Readout, mirror.EveryDevice)[0]); diff != "" {
			t.Errorf("%s: %s", test.hidden, diff)
		}
	}
}

func TestWhatNXOSWouldRoundStaysUnknown(t *testing.T) {
	m := simulate(t, star+"switch: {pfc: {alpha: 0.3}, ecn: {pmax: 2.5%}, watchdog: {enabled: true, detect: 1ms}}")
	lab := m.readBack(t, mirror.SwitchesOnly)
	sw := lab.Switches[0]
	port := sw.Settings(sw.Profile(), "Ethernet1/1")
	if class := port.Classes[3]; class.PFC.Alpha.Origin.InDevice || class.ECN.Pmax.Origin.InDevice || port.Watchdog.Detect.Origin.InDevice || !port.Watchdog.Enabled.V {
		t.Errorf("%+v, %+v", class, port.Watchdog)
	}
	if len(m.Mirror.Notes()) != 3 || len(lab.Hosts) != 0 || len(lab.Links) != 3 || sw.Profile().Name != profile.Generic {
		t.Errorf("%v; %d hosts and %d links on a %s", m.Mirror.Notes(), len(lab.Hosts), len(lab.Links), sw.Profile().Name)
	}
}

func TestRarerEventsAreCountedWhereADeviceCountsThem(t *testing.T) {
	const throttled = "hosts.h1.cpu: {isolated: true, limit: 500m, period: 4ms}"
	const pair = "topology: {star: {hosts: 2, rate: 25G, delay: 1us}}\nduration: 5ms\ntraffic: [flow: {from: h0, to: h1, verb: send, message: 4KiB}]\n"
	for _, test := range []struct {
		yaml, device string
		measure      seen.Measure
		want         func(*result.Run) int64
	}{
		{throttled, "h1", seen.NoReceiveBuffer, func(r *result.Run) int64 { return r.Totals.RNRNAKs }},
		{throttled, "h0", seen.ReceiverNotReady, func(r *result.Run) int64 { return r.Hosts[0].RNRNAKRetryErr }},
		{
			"hosts.h1.nic.receive.stall_at: 1ms\nswitch.watchdog: {enabled: true, detect: 100us}", "s0", seen.WatchdogShutdowns,
			func(r *result.Run) int64 { return r.Totals.WatchdogShutdowns },
		},
		{
			"hosts.h1.nic.receive.stall_at: 1ms\nswitch.watchdog: {enabled: true, detect: 100us}", "s0", seen.WatchdogDrops,
			func(r *result.Run) int64 { return r.Totals.Drops },
		},
		{"hosts.h1.nic: {flow_control: link, receive.drain: 5G}", "s0", seen.LinkPauseRx, func(r *result.Run) int64 { return r.Totals.PauseFrames }},
		{"hosts.h1.nic: {flow_control: link, receive.drain: 5G}", "h1", seen.LinkPauseTx, func(r *result.Run) int64 { return r.Totals.PauseFrames }},
		{"hosts.h1.nic.receive.stall_at: 1ms\nnic.transport.timeout: 500us", "h0", seen.Timeouts, func(r *result.Run) int64 { return r.Totals.Timeouts }},
	} {
		m := simulate(t, pair+test.yaml)
		var tally collect.Tally
		var got int64
		for _, snapshot := range m.Snapshots(m.run.Readout, mirror.EveryDevice) {
			for _, growth := range tally.Add(snapshot) {
				for _, port := range growth.Ports {
					if growth.Device == test.device {
						got += (&seen.SwitchPort{Counts: port.Counts}).Total(test.measure).V
					}
				}
			}
		}
		if want := test.want(m.run); got != want || want == 0 {
			t.Errorf("%s: %s shows %d %s, want %d", test.yaml, test.device, got, test.measure, want)
		}
	}
}

func TestOtherNamesBecomeOnesThatDevicesTake(t *testing.T) {
	m := simulate(t, `topology:
  rate: 40G
  delay: 1us
  links:
    - {ends: [gpu.1, "läuft:swp7"]}
    - {ends: [gpu-1, "läuft:uplink"]}
    - {ends: [gpu.2/a-very-long-interface-name, "läuft:Eth1/1"]}
    - {ends: [gpu.2/a-very-long-interface-too, "läuft:xe-0/0/7"]}
traffic: [{flow: {from: gpu.1, to: gpu-1, size: 1KB}}]`)
	var links []string
	for _, link := range m.readBack(t, mirror.EveryDevice).Links {
		links = append(links, fmt.Sprint(link.Ends[0], " ", link.Ends[1]))
	}
	slices.Sort(links)
	want := []string{
		"l-uft:Ethernet1/1 gpu-2/a-very-long-int", "l-uft:Ethernet1/2 gpu-1/nic0", "l-uft:Ethernet1/3 gpu-2/a-very-long-i-2", "l-uft:Ethernet1/7 gpu-1-2/nic0",
	}
	if diff := cmp.Diff(want, links); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkCaptureOf128Hosts(b *testing.B) {
	m := simulate(b, "topology: {leaf_spine: {leaves: 8, spines: 8, hosts_per_leaf: 16, rate: 100G, delay: 1us}}\ntraffic: [{permutation: {size: 10KB}}]")
	for b.Loop() {
		must(mirror.New(m.Fabric, m.Flows)).Snapshots(m.run.Readout, mirror.EveryDevice)
	}
}
