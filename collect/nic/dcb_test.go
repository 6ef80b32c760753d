package nic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

func TestDCB(t *testing.T) {
	var whole strings.Builder
	for dscp := range 64 {
		fmt.Fprintf(&whole, " %d:%d", dscp, dscp%8)
	}
	for rules, want := range map[string]struct{ trusts, mapped bool }{
		" 26:3 48:6": {trusts: true}, " 26:5": {}, " AF31:3": {}, whole.String(): {true, true}, whole.String() + " 26:3": {},
	} {
		var host seen.Host
		err := nic.Read(text.File{Name: "dcb", Text: "$ dcb pfc show dev eth2\npfc-cap 8 macsec-bypass off delay 7\n" +
			"prio-pfc 0:off 1:off 2:off 3:on 4:off 5:on 6:off 7:off\n$ dcb -N app show dev eth2\ndscp-prio" + rules + " \n"}, &host)
		if err != nil || len(host.NICs) != 1 {
			t.Fatalf("%s: got %+v, %v", rules, host, err)
		}
		n := host.NICs[0]
		if n.Netdev.V != "eth2" || n.PFCPriorities.V != 0b101000 || n.TrustsDSCP.Known != want.trusts || n.PriorityOf.Known != want.mapped ||
			want.mapped && n.PriorityOf.V[26] != 2 {
			t.Errorf("%s: got %+v", rules, n)
		}
	}
}
