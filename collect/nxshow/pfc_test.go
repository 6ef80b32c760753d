package nxshow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
)

const table = `leaf1# show interface priority-flow-control
=====================================================
Port          Mode Oper(VL bmap)  RxPPP      TxPPP
=====================================================
Ethernet1/1   On   On  (28)       7          900 -> to Host 1
Eth1/2        Auto Off            3          0
ii1/1/1       On   On  (8)        1          1`

const config = "interface Ethernet1/1\n  priority-flow-control mode on\n"

const tableRows = "Ethernet1/1 on true [3,5] 7 900 to Host 1;Ethernet1/2 auto false [] 3 0 ;"

func spellRows(t *testing.T, f text.File) string {
	t.Helper()
	ports, err := ReadPFCTable(f)
	if err != nil || !HoldsPFCTable(f) {
		t.Fatalf("not read: %v", err)
	}
	var rows strings.Builder
	for _, p := range ports {
		s := p.Shown
		fmt.Fprintf(&rows, "%s %s %v [%s] %d %d %s;", p.Port, s.PFCMode, s.PFCActive.V, s.PFCPriorities.V, p.PauseRx.V, p.PauseTx.V, s.Note)
	}
	return rows.String()
}

func TestPFCTableAsPasted(t *testing.T) {
	forms := map[string]string{
		"clean":     table,
		"twice":     table + "\n" + table,
		"in a post": "Ethernet1/1 on leaf1 is slow.\n" + table + "\nEthernet1/2 is idle 9 10\n" + config,
		"markdown":  "| Ethernet1/1 | On | On (28) | 7 | 900 | to Host 1 |\n|Eth1/2|Auto|Off|3|0|",
		"tight":     "ethernet 1/1 ON ON(28) 7 900<-- to Host 1\ne1/2\tauto\toff\t3\t0",
	}
	for name, content := range forms {
		if got := spellRows(t, file(content)); got != tableRows {
			t.Errorf("%s: %s", name, got)
		}
	}
	ports, _ := ReadPFCTable(file(table))
	if p := ports[1]; p.Shown.At.Line != 6 || p.Shown.PFCPriorities.Known || p.PauseTx != counter.Of[int64](0) || p.ECNMarked.Known || p.Drops.Known {
		t.Errorf("%+v, %+v", p, p.Shown)
	}
	if nxos.HoldsConfig(file(table)) || HoldsPFCTable(file(config)) {
		t.Error("one kind of text was taken for the other")
	}
}

func TestDamagedPFCRowsAreRefused(t *testing.T) {
	for row, want := range map[string]string{
		"Eth1/3 On On (8) 0":                      "damaged",
		"Eth1/3 On":                               "damaged",
		"Eth1/3 On On (8) 0 1,204":                "damaged",
		"Eth1/3 On On (8) 0 1 204":                "damaged",
		"Eth1/3 On On (8) 0 1.2E+07":              "damaged",
		"Eth1/3 On On (1ff) 0 1":                  "damaged",
		"Eth1/3 Onn On (8) 0 1":                   "damaged",
		"Eth1/3 On On (8) -1 1":                   "damaged",
		"Eth1/3 On On (8) 0 99999999999999999999": "damaged",
		"Eth1/2 Auto Off 4 0":                     "other values on line 6",
		"Port Mode Oper TxPPP RxPPP":              "own order",
	} {
		_, err := ReadPFCTable(file(table + "\n" + row))
		if err == nil || !strings.HasPrefix(err.Error(), "c.txt:8: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", row, err)
		}
	}
	if _, err := ReadPFCTable(file("nothing")); err == nil {
		t.Error("read a table from nothing")
	}
}

func TestRealPFCTables(t *testing.T) {
	const all = " on true [0,1,2,3,4,5,6,7] 0 "
	const n5624q = "Ethernet1/5" + all + "204 switch module 0 to node0;Ethernet1/7" + all + "114 switch module 0 to node1;" +
		"Ethernet1/11" + all + "0 switch module 0 to 1;Ethernet2/1" + all + "0 switch module 1 to 0;" +
		"Ethernet2/5" + all + "430 switch module 1 to node2;Ethernet2/7" + all + "28 switch module 1 to node3;"
	for path, want := range map[string]string{
		"n5624q_show_interface_pfc_pasted.txt":         n5624q,
		"../../../background/004_a919edad3f8afd56.txt": n5624q,
		"n5500_show_interface_pfc.txt": "Ethernet1/47 auto false [] 7316 762946 ;Ethernet1/48 auto false [] 7428 761362 ;" +
			"Ethernet4/15 auto false [] 0 0 ;Ethernet4/16 auto false [] 0 0 ;",
	} {
		if got := spellRows(t, sample(t, path)); got != want {
			t.Errorf("%s: %s", path, got)
		}
	}
}
