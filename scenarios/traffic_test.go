package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/traffic"
)

func describe(s *Scenario) string {
	var flows []string
	for _, f := range s.Flows {
		flows = append(flows, fmt.Sprintf("%s>%s %s@%s", s.Fabric.PortName(f.From), s.Fabric.PortName(f.To), f.Size, f.Start))
	}
	return strings.Join(flows, ", ")
}

func TestPatterns(t *testing.T) {
	for entry, want := range map[string]string{
		"flow: {from: H0, to: h3, start: 1ms}":                 "h0>h3 0B@1ms",
		"flow: {from: h0, to: h3, size: 3KB, qps: 2}":          "h0>h3 1.5KB@0s, h0>h3 1.5KB@0s",
		"incast: {to: h1, size: 1KB}":                          "h0>h1 1KB@0s, h2>h1 1KB@0s, h3>h1 1KB@0s",
		"incast: {from: [h3, h0-1], to: h2}":                   "h3>h2 0B@0s, h0>h2 0B@0s, h1>h2 0B@0s",
		"permutation: {hosts: h2..h3, size: 1KB}":              "h2>h3 1KB@0s, h3>h2 1KB@0s",
		"background: {from: h0, to: h1, rate: 1G}":             "h0>h1 0B@0s",
		"allreduce: {hosts: h0-h2, size: 3MB, iterations: 2}":  "h0>h1 8MB@0s, h1>h2 8MB@0s, h2>h0 8MB@0s",
		"alltoall: {hosts: 'h0,h3', size: 1MB, iterations: 2}": "h0>h3 2MB@0s, h3>h0 2MB@0s",
	} {
		equal(t, describe(parse(t, dumbbell+"duration: 10ms\ntraffic:\n- "+entry)), want)
	}
}

func TestOptions(t *testing.T) {
	flows := parse(t, dumbbell+`duration: 10ms
traffic:
  - flow: {from: h0, to: h1, stop: 2ms, verb: READ, message: 64KiB, depth: 8, rate: 5G, dscp: 10, ecn_capable: no, udp_port: 100}
  - background: {hosts: h0-h1, rate: 1G}
  - burst: {from: h0, to: h1, size: 1KB, every: 3ms, start: 1ms}
  - burst: {from: h0, to: h1, size: 1KB, every: 3ms, stop: 3001us}
  - allreduce: {hosts: h0-h1, size: 1MB}
  - allreduce: {hosts: h0-h1, size: 1MB, name: second}`).Flows
	f := flows[0]
	equal(t, fmt.Sprintln(f.At, f.Stop, f.Verb, f.Message, f.Depth, f.Rate, f.DSCP.V, f.NotECT, f.UDPPort), "s.yaml:4:5 2ms read 65.536KB 8 5Gbps 10 true 100\n")
	equal(t, fmt.Sprint(flows[1].DSCP.IsSet(), flows[1].DSCP.V, flows[1].NotECT), "true 0 true")
	equal(t, fmt.Sprint(flows[3].Bursts, flows[4].Bursts, flows[4].Stop), "3 2 0s")
	equal(t, fmt.Sprintln(flows[5].Job, flows[5].Waits, flows[7].Job, flows[7].Waits), "allreduce-4 1 second 3\n")
}

func TestRails(t *testing.T) {
	const rails = "topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 2, nics_per_host: 2, rate: 100G}}\ntraffic:\n- "
	equal(t, describe(parse(t, rails+"flow: {from: h0, to: h1/nic1, size: 1B}")), "h0/nic0>h1/nic1 1B@0s")
	equal(t, describe(parse(t, rails+"allreduce: {size: 4B}")),
		"h0/nic0>h1/nic0 6B@0s, h1/nic0>h0/nic1 6B@0s, h0/nic1>h1/nic1 6B@0s, h1/nic1>h0/nic0 6B@0s")
}

func TestEntriesDoNotDisturbEachOther(t *testing.T) {
	const yaml = dumbbell + "duration: 1ms\ntraffic:\n- poisson: {sizes: hadoop, load: 10%}\n- poisson: {sizes: hadoop, load: 10%}"
	second := func(flags ...string) string {
		s := *parse(t, yaml, flags...)
		s.Flows = slices.DeleteFunc(slices.Clone(s.Flows), func(f traffic.Flow) bool { return f.At.Line != 5 })
		return describe(&s)
	}
	if second() != second("traffic.0.poisson.load=50%") || second() == second("seed=2") || strings.HasPrefix(describe(parse(t, yaml)), second()) {
		t.Error("an entry's flows must follow from the seed and its own index alone")
	}
}

func TestLinksFaultsAndRoutes(t *testing.T) {
	s := parse(t, `topology:
  rate: 40G
  cable: 2m
  links:
    - ends: [a.lab, "sw1.lab:Eth1/1"]
    - {ends: ["sw1.lab:Eth1/9", "sw2:Eth2/1"], count: 2, channel: Po1, rate: 100G, delay: 3us, loss: 1%}
    - ends: [b, "sw2:Eth1/1"]
    - ends: [a.lab, b]
  faults: [{link: ["sw1.lab:Ethernet1/10", sw2], fails_at: 5ms, reroute_after: 1ms}]
routes: [{at: sw1.lab, to: b, via: [sw2, e1/9]}]
switches.sw1.lab.buffer: 9MB
traffic:
  - flow: {from: a.lab, to: b, size: 1B}
  - flow: {from: a.lab/nic1, to: b/nic1, size: 1B}`)
	g := s.Fabric
	equal(t, fmt.Sprint(g.Links[0].Rate, g.Links[0].Delay, g.Links[1].Failure), "40Gbps 10ns <nil>")
	equal(t, fmt.Sprintln(g.Links[2].Ends, g.Links[2].Delay, g.Links[2].Channel, g.Links[2].Loss, g.Links[2].Failure), "[{1 Eth1/10} {2 Eth2/2}] 3us Po1 1% &{5ms 1ms}\n")
	equal(t, fmt.Sprint(g.Routes[0].From, g.Routes[0].To, g.Routes[0].Via, g.Switches[1].Buffer.V), "[] [6 9] [2 4] 9MB")
}

func TestFlowFiles(t *testing.T) {
	for _, table := range []string{
		"from,to,size,start\nh0,h1,1.5KB,0\nh2,h3,2MB,2.5us\n",
		"My \"flows\"\r\n\r\n Start [us] ;Size (KB);DST;Src;note\r\n0;1,5;h1;h0;x\r\n;;;;\r\n2,5;2000;h3;h2\r\n",
		"\ufefffrom\tto\tbytes\tstart_ns\n# first\nh0\th1\t1500\t\nh2\th3\t2e6\t2500",
		"\"from\", \"to\", \"size\", \"start\",\n\"h0\", \"h1\", \"1.5 KB\", \"0s\",\nh2, h3, 2 MB, 2.5 µs,\n",
	} {
		inFolder(t, "f.csv", table)
		equal(t, describe(parse(t, dumbbell+"traffic: [{csv: {file: f.csv, start: 1us}}]")), "h0>h1 1.5KB@1us, h2>h3 2MB@3.5us")
	}
	inFolder(t, "f.csv", "from,to,size,DSCP,UDP port\nh0,h1,1B,0,100\nh0,h1,1B,,\nh0,h1,1B,0.0,100.0")
	flows := parse(t, dumbbell+"traffic: [{csv: f.csv}]").Flows
	equal(t, fmt.Sprint(flows[0].DSCP.IsSet(), flows[0].UDPPort, flows[1].DSCP.IsSet(), flows[0].Style == flows[2].Style), "true 100 false true")
}

func TestFlowFileFaults(t *testing.T) {
	for table, want := range map[string]string{
		"h0,h1,1MB":                           "f.csv:1: no header",
		"from,to\nh0,h1":                      "f.csv:1:1: the header has no size",
		"from,to,size,statr\nh0,h1,1MB,1s":    `f.csv:1:14: unknown column "statr": did you mean "start"?`,
		"from,to,size\n":                      "no flow under the header",
		"from,to,size\nh0,h1,1000":            "f.csv:2:7: size: 1000 has no unit",
		"from,to,size\nh0,h1,":                "f.csv:2:7: this flow has no size",
		"from,to,bytes\nh0,h1,1,000":          "more cells than the header",
		"from;to;bytes\nh0;h1;1,000":          "thousands separator",
		"from;to;bytes\nh0;h1;1.000":          "thousands separator",
		"from,to,size\n\nh0,h9,1MB":           `f.csv:3:4: there is no host "h9"`,
		"from,to,size\nh0,,1MB":               "lacks its from or its to",
		"from,to,size\nh0,h0,1MB":             "would send to itself",
		"from,to,size,dscp\nh0,h1,1MB,64":     "write 63 or less",
		"from,to,size\nh0,\"h1,1MB\nh1,h2,1B": "f.csv:2: extraneous or missing",
	} {
		inFolder(t, "f.csv", table)
		if _, err := Parse(text.File{Name: "s.yaml", Text: dumbbell + "traffic: [{csv: f.csv}]"}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", table, err, want)
		}
	}
}

func TestCDFFiles(t *testing.T) {
	const points = "[{0B 0} {10KB 62.5} {1MB 100}]"
	for table, want := range map[string]string{
		"0 0\n10000 62.5\n1000000 100\n":                    points,
		"# sizes\nbytes,cdf\n0,0\n\n1e4, 0.625\n1e+06,1\n":  points,
		"Size (KB);Share\n0;0\n10;62,5\n1000;100;\n":        points,
		"\"0\"\t\"0%\"\n10 KB\t62.5%\n1MB\t100% # largest ": points,
		"0 0\n10 50\n5 100":                                 "c.txt:3: this point is below the one before",
		"0 0\n10 97":                                        "c.txt:2: the CDF ends at 10B and a share of 97",
		"6 1 0\n6 1 1":                                      `c.txt:1: "6 1 0" is not a point`,
		"size_packets cdf\n6 1":                             `c.txt:2: "packets" is not a unit of size`,
		"nothing":                                           "c.txt: this holds no CDF",
	} {
		cdf, err := readCDF(text.File{Name: "c.txt", Text: table})
		if got := fmt.Sprint(cdf); got != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %s, %v; want %s", table, got, err, want)
		}
	}
	inFolder(t, "c.txt", "7000 1")
	for _, sizes := range []string{"c.txt", "7KB"} {
		equal(t, parse(t, dumbbell+"traffic: [{poisson: {load: 50%, until: 1ms, sizes: "+sizes+"}}]").Flows[0].Size, 7000)
	}
}
