package scenarios

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

func TestEachFaultIsReportedOnceWithItsPlaceAndFix(t *testing.T) {
	const links, entry = oneFlow + "topology:\n  rate: 40G\n  links:\n  - ", dumbbell + "traffic:\n- "
	for _, c := range [][2]string{
		{"just text", "1:1: a scenario takes a set of keys"},
		{oneFlow, "1:1: a scenario needs topology"},
		{dumbbell, "1:1: a scenario needs traffic"},
		{plain + "version: 2", "3:10: version: 2 is too high"},
		{plain + "duraton: 1ms", `3:1: unknown key "duraton" in a scenario: did you mean "duration"?`},
		{plain + "duration: 20", "3:11: duration: 20 has no unit: write 20us or 20ms"},
		{plain + "duration:", "duration has no value"},
		{plain + "duration: 2h", "3:11: duration: 2h is too high"},
		{plain + "seed: 4.5", `3:7: seed: "4.5" is not a whole number`},
		{plain + "duration: 1ms\nwarmup: 1ms", "4:9: a warmup of 1ms leaves nothing"},
		{plain + "expect: totals.drop == 0", `did you mean "drops"?`},
		{plain + "observed: {saw: totals.drops == 0, with: {switch.pfc.on: no}}", `unknown key "on" in switch.pfc`},
		{plain + "observed: {name: x}", "give either file or saw"},
		{plain + "observed: missing.txt", "3:11: missing.txt"},

		{plain + "switch: {kmin: 5KB}", `3:10: unknown key "kmin" in switch: it belongs under switch.ecn`},
		{plain + "nic: {rpg_ai_rate: 5}", "it belongs under nic.dcqcn"},
		{plain + "switch: {ecn: {kmn: 5KB}}", `3:16: unknown key "kmn" in switch.ecn: did you mean "kmin"?`},
		{plain + "switch: {pfc: false}", "3:15: switch.pfc takes a set of keys: use one of enabled"},
		{plain + "switch: {buffer: {size: 1MB}}", "switch.buffer takes a single value"},
		{plain + "switch: {classes.9.weight: 1}", "takes the numbers 0 to 7"},
		{plain + "switch: {platform: nexus5600, voq.limit: 1MB}", `did you mean "nexus-5600"?`},
		{plain + "switch: {platform: nexus-5600, ecn.pmax: 1%}", "3:32: nexus-5600 has no ecn.pmax"},
		{plain + "switch: {voq.limit: 1MB}", "voq.limit needs VOQs"},
		{plain + "switch: {marker.watches: voq}", "3:26: this generic switch is output-queued"},
		{plain + "switch: {ecn.kmin: 300KB}", "3:20: kmin 300KB is above kmax 200KB (the default)"},
		{plain + "switch: {ecn.kmax: 1KB}", "3:20: kmin 5KB (the default) is above kmax 1KB"},
		{plain + "switch.ecn: {kmin: 300KB, kmax: 400}", "400 has no unit"},
		{plain + "switch.pfc: {xoff: 50KB, xon: 60KB}", "3:31: xon 60KB is above xoff 50KB (s.yaml:3:20)"},
		{plain + "switch.pfc: {xoff: 50KB, alpha: 1}", "set the same threshold in two ways"},
		{plain + "switch.pfc: {xon: 50KB}", "xon goes with a fixed xoff"},
		{plain + "switch: {buffer: 12MB, pfc.headroom: 20MB}", "3:38: headroom and reserve of the lossless ports of s0 take 60 MB"},
		{plain + "switch: {buffer: 1MB, pfc: {xoff: 800KB, headroom: 100KB}}", "raise buffer to at least 1.1MB"},
		{plain + "switch: {buffer: 20KB}", "3:18: headroom and reserve"},
		{plain + "switch.by_rate.40G.buffer: 1MB", "buffer belongs to a whole switch"},
		{plain + "switch.by_rate.25G.ecn.kmin: 5", "5 has no unit"},
		{plain + "switch.ports.Eth1/9.ecn.kmin: 5KB", `no link is plugged into a port "Eth1/9"`},
		{plain + "switches: {s2: {buffer: 1MB}}", `3:12: there is no switch "s2"`},
		{plain + "hosts: {s0: {nic.mtu: 512}}", `there is no host "s0"`},
		{plain + "hosts.h0.nics.nic1.mtu: 512", `h0 has no port "nic1"`},
		{plain + "hosts.h0.pcie: {link: gen3 x5}", "is not a PCIe link"},
		{plain + "hosts.h0.pcie: {max_payload: 256}", "none is given"},
		{plain + "hosts.h0.pcie: {link: gen3 x4, max_payload: 300}", "not a choice"},
		{plain + "hosts.h0.pcie: {lnk: gen3 x4}", `did you mean "link"`},
		{plain + "hosts.h0.cpu: {request: 2, limit: 1}", "Kubernetes refuses"},
		{plain + "hosts.h0.cpu: {isolated: true, threads: 4, cores: 2}", "need a core each"},
		{plain + "hosts.h0.cpu: {irq: {every: 30us}}", "more than half"},
		{plain + "hosts.h0.cpu: {irq: {takes: 30us}}", "never comes"},
		{plain + "hosts.h0.cpu: {neighbours: [{demand: 1}]}", "go by name"},
		{plain + "hosts.h0.cpu: {neighbours.a.demand: 1}", "needs CPUs to share"},
		{plain + "hosts.h0.cpu: {cores: 2, neighbours.a.request: 1}", "uses no CPU"},
		{plain + "hosts.h0.cpu: {cores: 2, neighbours.a.burst.demand: 1}", "needs demand, every and lasts"},
		{plain + "hosts.h0.cpu: {cores: 2, neighbours.a.burst: {demand: 1, every: 1ms, lasts: 2ms}}", "cannot come every"},
		{plain + "hosts.h0.cpu: {cores: 2, neighbours: {a: {demand: 1, count: 256}, b.demand: 1}}", "the limit is 256"},
		{plain + "nic.receive.xoff: 50KB", "receive.xon 96KB (the default) is above receive.xoff 50KB"},
		{plain + "nic.receive.stall_for: 1ms", "add stall_at"},
		{plain + "nic.dcqcn.rpg_min_rate: 50G", "3:25: rpg_min_rate 50Gbps is above the 40Gbps line rate of h0"},

		{oneFlow + "topology: {}", "topology has 0 shapes"},
		{oneFlow + "topology: {star: {hosts: 3}}", "no rate is given"},
		{oneFlow + "topology: {star: {hosts: 3, rate: 0}}", "write 1Mbps or more"},
		{oneFlow + "topology: {star: {hosts: 3, rate: 1G, delay: 2s}}", "write 1s or less"},
		{oneFlow + "topology: {star: {hosts: 3, rate: 1G, delay: 1us, cable: 1m}}", "keep one of the two"},
		{oneFlow + "topology: {fat_tree: {k: 5, rate: 1G}}", "write 4 or 6"},
		{oneFlow + "topology: {leaf_spine: {leaves: 2000, spines: 1, hosts_per_leaf: 1999, rate: 1G}}", "3998000 hosts, and the limit"},
		{oneFlow + "topology: {leaf_spine: {leaves: 3, spines: 1, hosts_per_leaf: 4, nics_per_host: 2, rate: 1G}}", "a multiple of 2"},
		{links + "ends: [h0]", "two ends, not 1"},
		{links + "ends: ['s:e1/1', 's:e1/2']", "joins s to itself"},
		{links + "ends: [h0, 's:Eth1/1']\n  - ends: [h2, 's:Ethernet1/1']", "6:16: port Ethernet1/1 of s is already in the link at s.yaml:5:5"},
		{links + "ends: [h0, 's:e1/1']\n  - ends: [h2, s]", "s is named both with a port"},
		{links + "ends: [h0, h1]\n  - ends: [h1, h2]", "1:33: h2 is unreachable from h0"},
		{links + "{ends: [h0, h2], reroute_after: 1ms}", "add fails_at"},
		{plain + "topology.faults: {link: [h0, s1], loss: 1%}", "no link joins h0 and s1"},
		{plain + "routes: {at: s0, to: h2, via: h3}", `"h3" is neither a neighbour nor a port of s0: use one of h0, h1, s1`},

		{entry + "flow: {from: h0, to: h9, size: 1B}", `3:24: there is no host "h9": the 4 there are run from h0 to h3`},
		{entry + "flow: {from: h0, to: h0, size: 1B}", "3:24: h0 would send to itself"},
		{entry + "flow: {from: h0, size: 1B}", "traffic.flow needs to"},
		{entry + "flow: {from: h0, to: h1}", "3:3: this traffic never ends"},
		{entry + "flow: {from: h0, to: h1, size=1MB}", "with a space after the colon"},
		{entry + "flow: {from: h0, to: h1, size: 1B, stop: 1ms}", "stop ends traffic that has no size"},
		{entry + "flow: {from: h0, to: h1, start: 2ms, stop: 1ms}", "is not after start"},
		{entry + "flow: {from: h0, to: h1, size: 1B, depth: 2}", "depth counts messages"},
		{entry + "flow: {from: h0, to: h1, size: 1B, rate: 50G}", "above the 40Gbps line rate of h0"},
		{entry + "flow: {from: h0, to: h1, size: 1B}\n  start: 1ms", "it belongs under traffic.flow"},
		{entry + "flow: {from: h0, to: h1, size: 1B}\n  incast: {to: h1}", "one pattern, not 2"},
		{entry + "incast: {from: h0-h3, to: h1, size: 1B}", "h1 would send to itself"},
		{entry + "incast: {from: h0-h999999999999, to: h1, size: 1B}", `there is no host "h4"`},
		{entry + "permutation: {hosts: [h0, h0-h1], size: 1B}", "h0 is listed twice"},
		{entry + "allreduce: {hosts: h0, size: 1MB}", "two hosts or more"},
		{entry + "allreduce: {size: 100TB, iterations: 2}", "size times iterations"},
		{entry + "poisson: {sizes: websarch, load: 5%, until: 1ms}", `did you mean "websearch"?`},
		{entry + "poisson: {sizes: 100, load: 5%, until: 1ms}", "100 has no unit"},
		{entry + "poisson: {sizes: 1KB, load: 5%}", "never ends"},
		{entry + "poisson: {sizes: 1KB, load: 50%, until: 1h}", "36000000000 flows, and the limit is 20000000"},
		{entry + "burst: {to: h1, size: 1KB, every: 1ns, until: 1s}", "and the limit is 20000000"},
		{entry + "background: {}", "background needs rate"},
		{plain + "workloads: {a: []}", "exclude each other"},
		{dumbbell + "workload: b\nworkloads: {long: [{permutation: {size: 1B}}]}", `there is no workload "b": use one of long`},
		{dumbbell + "workloads: {a: [{permutation: {size: 1B}}], b: [{permutation: {size: 1}}]}", "1 has no unit"},
	} {
		_, err := Parse(text.File{Name: "s.yaml", Text: c[0]}, nil)
		problem, ok := errors.AsType[*source.Problem](err)
		if !ok || problem.At.Column == 0 || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestFaultsComeTogetherInFileOrder(t *testing.T) {
	yaml := "traffic: [{flow: {from: h0, to: h7}}]\nswitch.ecn.kmin: 1MB\nsede: 1\n" + dumbbell
	_, err := Parse(text.File{Name: "s.yaml", Text: yaml}, overrides(t, "topology.faults.0.link=[h0, s1]"))
	var places []string
	for line := range strings.Lines(err.Error()) {
		place, _, _ := strings.Cut(line, ": ")
		places = append(places, place)
	}
	equal(t, strings.Join(places, " | "), "s.yaml:1:33 | s.yaml:2:18 | s.yaml:3:1 | --set topology.faults.0.link=[h0, s1]")

	_, err = Parse(text.File{Name: "s.yaml", Text: dumbbell + "traffic:\n" + strings.Repeat("- flow: {from: h0, to: h7}\n", 500)}, nil)
	equal(t, strings.Count(err.Error(), "\n"), mostProblems)
}

func TestMangledFilesAreReadOrRefused(t *testing.T) {
	random, loaded := rand.New(rand.NewPCG(1, 1)), 0
	word := regexp.MustCompile(`[\w./%-]+|[^\w]`)
	pieces := []string{"", "", "0", "-1", "1e99", "null", "[]", "{}", "[[1]]", "''", "h0", "s0", "all", "1MB", "1ns", "*a", "&a ", ":", "\n", "- ", "? ", "\x1b"}
	for _, example := range documentedExamples(t) {
		for range 400 {
			words := word.FindAllString(example, -1)
			for range 1 + random.IntN(2) {
				words[random.IntN(len(words))] = pieces[random.IntN(len(pieces))]
			}
			yaml := strings.Join(words, "")
			s, err := Parse(text.File{Name: "s.yaml", Text: yaml}, nil)
			if problem, ok := errors.AsType[*source.Problem](err); err != nil && (!ok || problem.At.File == "" || strings.Contains(err.Error(), "\x1b")) {
				t.Fatalf("%s\ngives %q", yaml, err)
			}
			if err == nil && len(s.Assumed()) > 0 {
				loaded++
			}
		}
	}
	if loaded == 0 {
		t.Error("no mangled file got as far as loading")
	}
}
