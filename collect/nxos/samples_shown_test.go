package nxos

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRealShowOutputStandsInForAConfig(t *testing.T) {
	policies := sample(t, samples+"n9k_10x_show_policy_map.txt").Text + sample(t, samples+"n9k_10x_show_class_map.txt").Text
	ports := sample(t, samples+"n9k_10x_show_running_config_interface.txt").Text
	const doubted = "policy-map type queuing QOS_EGRESS_PORT;policy-map type network-qos QOS_NETWORK;policy-map type network-qos jumbo-queuing"
	if got := strings.Join(linesWith(mustRead(t, policies+ports), NotUnderstood), ";"); got != doubted {
		t.Errorf("with no system qos, not understood: %s", got)
	}
	c := mustRead(t, policies+ports+"\nsystem qos\nservice-policy type network-qos QOS_NETWORK\nservice-policy type queuing output QOS_EGRESS_PORT")
	expect(t, values(c, "port-channel50", forty), "cos.3=3 cos.7=7 classes.3.pfc.enabled=true classes.3.ecn.kmax=300KB classes.3.weight=50 classes.3.mtu=9.216KB")
	if lines := linesWith(c, NotUnderstood); lines != nil || len(linesWith(c, NotModelled)) != 2 {
		t.Errorf("not understood: %q; not modelled: %q", lines, linesWith(c, NotModelled))
	}
}

func TestBuiltInPoliciesAreThoseThatASwitchShows(t *testing.T) {
	shown := sample(t, samples+"n9k_10x_show_policy_map.txt").Text
	for _, policy := range []string{"queuing output default-out-policy", "queuing output default-8q-out-policy", "network-qos default-8q-nq-policy"} {
		attach := "\nversion 10.3(4a)\nsystem qos\nservice-policy type " + policy
		if diff := cmp.Diff(values(mustRead(t, shown+attach), "", forty), values(mustRead(t, attach), "", forty)); diff != "" {
			t.Errorf("%s: %s", policy, diff)
		}
	}
}

func TestRealInterfacesWithoutTheirPolicies(t *testing.T) {
	c := mustRead(t, sample(t, samples+"n9k_10x_show_running_config_interface.txt").Text)
	if p, _ := c.Port("e1/1"); p.MTU.V != 9216 || p.Description.V == "" || c.Doubts(Classification) == nil {
		t.Errorf("%+v, with doubts %v", p, c.Doubts(Classification))
	}
}
