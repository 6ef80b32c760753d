package explain_test

import (
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/explain"
)

// pfcTable makes a table of rows such as "1/1 0 100": port, RxPPP and TxPPP.
func pfcTable(t *testing.T, rows ...string) string {
	t.Helper()
	table := "Port Mode Oper(VL bmap) RxPPP TxPPP\n"
	for _, row := range rows {
		table += "Ethernet" + strings.Replace(row, " ", " On On (8) ", 1) + "\n"
	}
	return write(t, "pfc.txt", table)
}

// A wording is what the text for some arguments must and must not say.
type wording struct {
	arguments   []string
	says, omits []string
}

func checkWordings(t *testing.T, cases map[string]wording) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			shown := do(t, explain.Request{}, c.arguments...)
			text := strings.Join(strings.Fields(shown), " ")
			for _, words := range c.says {
				if !strings.Contains(text, words) {
					t.Errorf("no %q in\n%s", words, shown)
				}
			}
			for _, words := range c.omits {
				if strings.Contains(text, words) {
					t.Errorf("%q in\n%s", words, shown)
				}
			}
		})
	}
}

const (
	ecnOff = "switch.ecn.enabled=false"
	short  = "duration=500us"
	// One workload in place of the case's four.
	longFlows = "traffic=[{flow: {from: node0, to: node2}}, {flow: {from: node1, to: node3}}]"
)

func TestTheVerdictIsTrueOfTheRun(t *testing.T) {
	star := write(t, "star.yaml", star)
	checkWordings(t, map[string]wording{
		"an idle run": {[]string{star, "duration=1us"}, []string{"In simulation, no traffic is delivered."}, []string{"lost"}},
		"no flow arrives": {
			[]string{star, editedConfig(t), "duration=10us", "traffic=[{poisson: {sizes: 100MB, load: 1%}}]"},
			[]string{"no traffic is delivered"}, nil,
		},
		"a run cut short": {[]string{star, "duration=30us"}, []string{"healthy, possible", "2 flows unfinished"}, nil},
		"only one workload drops": {
			[]string{star, "switch={pfc.enabled: false, buffer: 100KB}", "nic.cc=none", "duration=1ms", "traffic=null",
				"workloads={calm: [{flow: {from: h0, to: h1}}], storm: [{incast: {to: h1}}]}"},
			[]string{"a queue overflows", `under "storm"`}, nil,
		},
		"traffic that cannot be marked": {
			[]string{star, "traffic.0.incast.ecn_capable=false", "switch.ecn.drop_non_ect=false"},
			[]string{"the traffic is not ECN-capable"}, []string{"threshold.", "Mark from"},
		},
		"one deaf sender": {
			[]string{star, "traffic=[{flow: {from: h0, to: h2, size: 5MB, rate: 40G}}, {flow: {from: h1, to: h2, size: 5MB}}]", "switch.pfc.xoff=150KB"},
			[]string{"some senders ignore CNPs"}, nil,
		},
		"a queue above Kmin": {[]string{star, "switch.ecn={kmax: 5MB, pmax: 0}"}, []string{"PFC starts before the first mark"}, []string{"below its"}},
		"a dead link": {
			[]string{star, "nic.transport.timeout=none", "topology.faults=[{link: [h2, s0], fails_at: 100us}]"},
			[]string{"a link goes down.", "at 100 us"}, []string{"slow-feedback", "shutdown"},
		},
		"pastes of two switches": {
			[]string{write(t, "other.txt", "hostname other\nclass-map type qos match-all A\n  match dscp 26\n"), editedConfig(t, "no system", "hostname old\nno system")},
			[]string{"old: The platform is nexus-5600"}, nil,
		},
		"a sender with DCQCN off, to which the other gives way": {
			[]string{star, "hosts.h0.nic.cc=none", "traffic.0.incast.size=2MB"}, []string{"senders-ignore-cnp, supported", "DCQCN is off in h0"}, nil,
		},
		"endless flows that fill no link": {
			[]string{star, short, "traffic=[{flow: {from: h0, to: h2, window: 4KB}}]"}, []string{"but links are left idle", "healthy, possible"}, nil,
		},
		"WRED drops what it cannot mark": {
			[]string{star, short, "traffic.0.incast.ecn_capable=false"}, []string{"the traffic is not ECN-capable", "ecn-off, supported"}, nil,
		},
		"a second cause that is not proved": {
			[]string{star, short, "switch.ports.Eth1/3.classes.3.mtu=1000", "topology.faults=[{link: [h0, s0], loss: 1%}]"},
			[]string{"a link loses frames. It may also be that frames exceed an MTU."}, nil,
		},
		"more queue pairs than the lowest rate allows": {
			[]string{star, "duration=1ms", "nic.dcqcn.rpg_min_rate=1G", "traffic=[{incast: {to: h2, qps: 32}}]"}, []string{"adds up to 64 Gbps"}, nil,
		},
		"a marker that averages": {[]string{star, "switch.ecn.weight=15"}, []string{"lags the queue by about 32,768 frames"}, nil},
		"a stalled receiver":     {[]string{star, "duration=1ms", "hosts.h2.nic.receive.stall_at=100us"}, []string{"h2 stops taking packets at 100 us"}, nil},
		"one hypothesis of several variants": {
			[]string{"n5624q", short, longFlows, "observed=null", "switch={marker.watches: voq, marker.unit: cells, voq.speedup: 2}"},
			[]string{"In simulation, PFC holds"}, []string{"1 hypotheses", "supported"},
		},
	})
}

func TestTheVerdictIsTrueOfWhatWasObserved(t *testing.T) {
	star := write(t, "star.yaml", star)
	paused := pfcTable(t, "1/1 0 100", "1/2 0 100", "1/3 0 0")
	checkWordings(t, map[string]wording{
		"a table of other ports": {
			[]string{star, pfcTable(t, "9/1 0 100")},
			[]string{"not account for the pauses counted on Ethernet9/1"}, []string{"no pauses", "what was observed", "supported"},
		},
		"pauses received outside the topology": {
			[]string{star, ecnOff, pfcTable(t, "1/1 0 100", "1/2 0 100", "1/40 9000 0")},
			[]string{"slow-receiver, possible", "counted on Ethernet1/40"}, []string{"ruled out", "host ports only", "Marking may work"},
		},
		"only received pauses": {
			[]string{star, "hosts.h2.nic.receive.drain=35G", "nic.cc=none", "traffic.0.incast.from=h0", pfcTable(t, "1/2 0 0", "1/3 500 0")},
			[]string{"a receiver is slow", "as configured yes"}, []string{"yes 0"},
		},
		"a table with a name and a short interval": {
			[]string{star, ecnOff, "observed=[{file: '" + paused + "', interval: 100us, name: Monday}]"},
			[]string{"Monday", "times as often as the simulation"}, []string{"brief"},
		},
		"a table with a long interval": {
			[]string{star, ecnOff, "observed=[{file: '" + paused + "', interval: 1s}]"}, []string{"against the 1 s that it covers"}, []string{"brief"},
		},
		"an observation that does not hold": {
			[]string{star, "observed=[{saw: totals.drops > 0}]"}, []string{"reproduces only 0 of 1 observation"}, []string{"can account"},
		},
		"a misspelt port": {[]string{star, `observed=[{when: 'port("s9:Eth1/1").drops > 0', saw: totals.drops > 0}]`}, []string{"could not be judged"}, nil},
		"nothing said of marks": {
			[]string{"n5624q", short, longFlows, "observed=null", pfcTable(t, "1/5 0 9", "1/7 0 9", "1/11 0 0")},
			[]string{"Pauses on host ports only are"}, []string{"missing marks"},
		},
		"a change that the control lacks": {
			[]string{"n5624q", short, longFlows, "observed=[{with: {switch.voq.limit: 1MB}, saw: totals.drops == 0}]"}, []string{"VOQs in cells"}, []string{"(control)"},
		},
		"a change of traffic": {
			[]string{"n5624q", short, longFlows, "observed=[{with: {traffic: [{flow: {from: node0, to: node2}}]}, saw: totals.flows == 1}]"},
			[]string{"No observation is left unexplained"}, nil,
		},
		"a change of workload": {
			[]string{"n5624q", short, "switch.marker.watches=voq", "observed=[{saw: totals.flows == 2}, {with: {workload: both ways}, saw: totals.flows == 4}]"},
			[]string{"No observation is left unexplained"}, nil,
		},
		"a key on the second switch": {[]string{"n5624q", short, longFlows, "switches.mod2.marker.watches=voq"}, []string{"VOQs in cells"}, []string{"proxy queue"}},
	})
}

func TestTestsAreSafeAndPossible(t *testing.T) {
	star := write(t, "star.yaml", star)
	checkWordings(t, map[string]wording{
		"Kmin is not raised": {[]string{star, "switch.ecn={kmax: 5MB, pmax: 0}"}, []string{"Mark from 20 KB to 990 KB"}, nil},
		"a cost comes before the lines": {
			[]string{star, "nic={profile: dcqcn-paper, cc: none}", "traffic.0.incast.size=null", "duration=2ms"}, []string{"Fix, at a cost of"}, nil,
		},
		"nor on another port":  {[]string{star, "switch.ports.Eth1/3.ecn={kmin: 2MB, kmax: 3MB}"}, []string{"Mark from 20 KB to 60 KB"}, nil},
		"nor when ECN was off": {[]string{star, ecnOff}, []string{"Mark from 20 KB to 60 KB"}, nil},
		"nor in a config": {
			[]string{"n5624q", short, longFlows, editedConfig(t, "40g 1000 ", "40g 10 ", "40g 3000 ", "40g 300000 ")}, []string{"min-thresh 10g 64000 40g 10 max-thresh 10g 128000 40g 62 "}, nil,
		},
		"Kmax is masked by a key": {[]string{"n5624q", short, longFlows, "switch.ecn.kmax=2MB"}, []string{"classes.3.ecn.kmax="}, []string{"Lower the marking"}},
		"the VOQ limit is at its most": {
			[]string{"n5624q", short, longFlows, editedConfig(t, "voq-limit", "voq-limit threshold 16384", "40g 3000 ", "40g 30000 ")},
			[]string{"Lower the marking"}, []string{"Let each VOQ"},
		},
		"only one switch has VOQs": {
			[]string{"n5624q", short, longFlows, "switch.config=none", "switches.mod1.config=" + editedConfig(t), "switches.mod2.platform=trident3"},
			[]string{"Let each VOQ grow"}, []string{"cannot be tried"},
		},
		"the headroom does not fit": {
			[]string{star, "switch={buffer: 200KB, pfc: {xoff: 10KB, headroom: 2KB}}", "topology.star.delay=20us"},
			[]string{"headroom is too small", "cannot be tried", "does not fit in its buffer"}, nil,
		},
	})
}
