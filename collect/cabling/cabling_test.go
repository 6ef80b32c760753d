package cabling_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/cabling"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

var tables = map[string]string{
	"device,port,peer,peer_port\nleaf1,Eth1/1,node1,eth0":                                             "leaf1 Eth1/1 node1 eth0 0 0",
	"Rack 4\n\nSwitch;Port;Host;NIC;Speed (Gb/s);Length (m)\n;;;\nleaf1;Eth1/1;node1;eth0;100;2,5":    "leaf1 Eth1/1 node1 eth0 100 12500",
	"From\tTo\tFrom port\tTo port\tspeed\nleaf1\tnode1\tEth1/1\teth0\t25G":                            "leaf1 Eth1/1 node1 eth0 25 0",
	"switch,port,host,nic,Speed [Gbit/s],Length （metres）\nleaf1,Eth1/1,node1,eth0,100,2":              "leaf1 Eth1/1 node1 eth0 100 10000",
	"host,switch,port\nnode1,leaf1,Eth1/1":                                                            "node1  leaf1 Eth1/1 0 0",
	"switch,host,nic,switch port\nleaf1,node1,eth0,Eth1/1":                                            "leaf1 Eth1/1 node1 eth0 0 0",
	"host,nic,switch,port\nnode1,eth0,leaf1,Eth1/1":                                                   "node1 eth0 leaf1 Eth1/1 0 0",
	"host,port,switch,switch_port\nnode1,eth0,leaf1,Eth1/1":                                           "node1 eth0 leaf1 Eth1/1 0 0",
	"host,interface,switch,port\nnode1,eth0,leaf1,Eth1/1":                                             "node1 eth0 leaf1 Eth1/1 0 0",
	"host,port,switch,port\nnode1,eth0,leaf1,Eth1/1":                                                  "node1 eth0 leaf1 Eth1/1 0 0",
	"host,port,switch,nic\nnode1,Eth1/1,leaf1,eth0":                                                   "node1 eth0 leaf1 Eth1/1 0 0",
	"device1,port1,device2,port2\nleaf1,Eth1/1,node1,eth0":                                            "leaf1 Eth1/1 node1 eth0 0 0",
	"side_a_device,side_a_type,side_a_name,side_b_device,side_b_name\nleaf1,x,Eth1/1,node1,eth0":      "leaf1 Eth1/1 node1 eth0 0 0",
	"| Device A | Port A | Device B | Port B |\n|---|---|---|---|\n| leaf1 | Eth1/1 | node1 | eth0 |": "leaf1 Eth1/1 node1 eth0 0 0",
}

func TestColumnsAreFoundByName(t *testing.T) {
	for table, want := range tables {
		cables, err := cabling.Read(text.File{Name: "c.csv", Text: table})
		if err != nil || len(cables) != 1 {
			t.Errorf("%q: got %v, %v", table, cables, err)
			continue
		}
		c := cables[0]
		got := fmt.Sprintf("%s %s %s %s %v %d", c.Ends[0].Device, c.Ends[0].Port, c.Ends[1].Device, c.Ends[1].Port, c.Rate.Gigabits(), int64(c.Length.Delay()))
		if got != want || c.At.Line != strings.Count(table, "\n")+1 {
			t.Errorf("%q: got %s at %s, want %s", table, got, c.At, want)
		}
	}
}

func TestAnUnknownUnitIsRefused(t *testing.T) {
	_, err := cabling.Read(text.File{Name: "c.csv", Text: "switch,port,host,nic,length (ft)\nleaf1,Eth1/1,n,eth0,300"})
	if err == nil || !strings.HasPrefix(err.Error(), "c.csv:2:21: ") {
		t.Errorf("got %v", err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const header = "switch,port,host,nic,speed\n"
	for rows, want := range map[string]string{
		"":                          "c.csv:1:1: there is no cable",
		"leaf1,Eth1/1":              "c.csv:2: this row lacks a device",
		"leaf1,Eth1/1,n,eth0,fast":  "c.csv:2:21: ",
		"leaf1,Eth1/1,n,eth0,100":   "c.csv:2:21: ",
		"leaf1,Eth1/1,n,eth0,2,5G":  "more cells than the header",
		"a,b,c,d\n\"leaf1,Eth1/1,n": "c.csv:3: ",
	} {
		if _, err := cabling.Read(text.File{Name: "c.csv", Text: header + rows}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", rows, err, want)
		}
	}
	if cabling.Holds(text.File{Text: "from,to,size,udp_port\nh0,h1,1MB,4791"}) {
		t.Error("a table of flows was taken for cabling")
	}
}

func FuzzRead(f *testing.F) {
	for table := range tables {
		f.Add(table)
	}
	f.Fuzz(func(t *testing.T, table string) {
		cables, err := cabling.Read(text.File{Name: "c.csv", Text: table})
		if _, isProblem := errors.AsType[*source.Problem](err); isProblem == (len(cables) > 0) {
			t.Errorf("got %v and %v", cables, err)
		}
	})
}
