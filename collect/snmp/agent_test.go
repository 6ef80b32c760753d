package snmp

import (
	"net"
	"slices"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/fabric/seen"
)

func TestTheAgentSurvivesDamagedRequests(t *testing.T) {
	s := &server{Agent: agentOf(leaf(1))}
	var requests [][]byte
	for _, client := range []*gosnmp.GoSNMP{
		{Version: gosnmp.Version2c, Community: community},
		{Version: gosnmp.Version3, SecurityModel: gosnmp.UserSecurityModel, SecurityParameters: &gosnmp.UsmSecurityParameters{UserName: "reader"}},
	} {
		request, err := client.SnmpEncodePacket(gosnmp.GetBulkRequest, []gosnmp.SnmpPDU{{Name: mib2, Type: gosnmp.Null}}, 0, 1<<30)
		if err != nil || (s.answer(request) != nil) != (client.Version == gosnmp.Version2c) {
			t.Fatalf("version %v is answered wrongly: %v", client.Version, err)
		}
		requests = append(requests, request)
	}
	rapid.Check(t, func(t *rapid.T) {
		request := slices.Clone(rapid.SampledFrom(requests).Draw(t, "request"))
		place := rapid.IntRange(0, len(request)-1)
		for range 2 {
			request[place.Draw(t, "place")] = rapid.Byte().Draw(t, "octet")
		}
		if rapid.Bool().Draw(t, "cut") {
			request = slices.Clip(request[:place.Draw(t, "length")])
		}
		if reply := s.answer(request); len(reply) > largestReply {
			t.Errorf("the reply has %d bytes", len(reply))
		}
	})
}

func TestADelayedReplyHoldsUpNoOther(t *testing.T) {
	agent, asked := agentOf(leaf(1)), make(chan bool, 2)
	sw, _ := agent.Switch()
	agent.Delay, agent.Switch = time.Hour, func() (*seen.Switch, string) { asked <- true; return sw, notice }
	options := serve(t, agent)
	options.Timeout = time.Hour
	for range 2 {
		go func() { _ = NewPoller(options).Login(t.Context()) }() // it ends with the test
		select {
		case <-asked:
		case <-time.After(time.Minute):
			t.Fatal("the request was not looked at")
		}
	}
}

// elsewhere is a loopback socket that gives another address.
type elsewhere struct{ net.PacketConn }

func (elsewhere) LocalAddr() net.Addr { return &net.UDPAddr{IP: net.IPv4zero} }

func TestTheAgentNeedsLoopbackAndACommunity(t *testing.T) {
	conn, _ := listen(t)
	agent := agentOf(leaf(1))
	expectError(t, agent.Serve(t.Context(), elsewhere{conn}), "only on loopback")
	agent.Community = secret.Text{}
	expectError(t, agent.Serve(t.Context(), conn), "needs a community")
}
