package explain_test

import (
	"strings"
	"testing"
)

func TestANexus9000GetsItsTestAsLines(t *testing.T) {
	config := write(t, "leaf.txt", `class-map type qos match-all Data
  match dscp 26
policy-map type qos Sort
  class Data
    set qos-group 3
policy-map type network-qos Carry
  class type network-qos c-8q-nq3
    pause pfc-cos 3
policy-map type queuing Out
  class type queuing c-out-8q-q3
    bandwidth remaining percent 60
    random-detect minimum-threshold 900 kbytes maximum-threshold 3000 kbytes drop-probability 20 weight 0 ecn
system qos
  service-policy type network-qos Carry
  service-policy type queuing output Out
interface Ethernet1/1-3
  service-policy type qos input Sort
`)
	a := ask(t, write(t, "lab.yaml", `duration: 3ms
topology: {star: {hosts: 3, rate: 40Gbps}}
switch: {platform: nexus-9300-fx2}
traffic: [{incast: {from: h0-h1, to: h2}}]
`), "switch.config="+config)
	if len(a.Tests) == 0 || a.Tests[0].Change == nil {
		t.Fatalf("tests: %+v", a.Tests)
	}
	lines, result := strings.Join(a.Tests[0].Change.Lines, "\n"), a.Tests[0].Results[0]
	if !strings.HasPrefix(lines, "policy-map type queuing Out\n") || !strings.HasSuffix(lines, "drop-probability 20 weight 0 ecn") {
		t.Errorf("lines:\n%s", lines)
	}
	if result.After.Pauses >= result.Before.Pauses {
		t.Errorf("pauses go from %d to %d", result.Before.Pauses, result.After.Pauses)
	}
}
