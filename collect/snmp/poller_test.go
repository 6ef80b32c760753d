package snmp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A fault sees each request and may change its reply. It returns false to lose it.
type fault func(request, reply *gosnmp.SnmpPacket) bool

func serveWith(t *testing.T, sw *seen.Switch, spoil fault) Options {
	t.Helper()
	conn, options := listen(t)
	s := &server{Agent: agentOf(sw)}
	go func() {
		buffer := make([]byte, largestRequest)
		for {
			length, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			request, _ := s.codec.SnmpDecodePacket(buffer[:length])
			if reply, err := s.codec.SnmpDecodePacket(s.answer(buffer[:length])); err == nil && spoil(request, reply) {
				encoded, _ := reply.MarshalMsg()
				_, _ = conn.WriteTo(encoded, from)
			}
		}
	}()
	return options
}

func asks(request *gosnmp.SnmpPacket, prefix string) bool {
	return strings.HasPrefix(request.Variables[0].Name, prefix)
}

func refuse(reply *gosnmp.SnmpPacket, status gosnmp.SNMPError) {
	reply.Error, reply.Variables = status, nil
}

func replyTo(replies []capture.Reply, m mib) capture.Reply {
	return replies[slices.IndexFunc(replies, func(r capture.Reply) bool { return r.Command == m.command() })]
}

func expectError(t *testing.T, err error, says ...string) {
	t.Helper()
	for _, part := range says {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
	if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, "-4-tests") {
		t.Errorf("a secret is in %s", text)
	}
}

func TestOnlyListedObjectsAreReadInFewRequests(t *testing.T) {
	var requests atomic.Int32
	listed := strings.Join(Requests(false), "\n")
	options := serveWith(t, leaf(64), func(request, _ *gosnmp.SnmpPacket) bool {
		requests.Add(1)
		verb := map[gosnmp.PDUType]string{gosnmp.GetRequest: "get ", gosnmp.GetBulkRequest: "getbulk "}[request.PDUType]
		for _, v := range request.Variables {
			c, _, ok := lookUp(v.Name + ".0")
			if verb == "" || !ok || !strings.Contains(listed, verb+columns[c].oid) {
				t.Errorf("%v %s was sent", request.PDUType, v.Name)
			}
		}
		return true
	})
	if _, err := NewPoller(options).Poll(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	// Some 3,900 values at up to 256 a reply, the Get, and a first row of each of five MIBs.
	if n := requests.Load(); n > 28 {
		t.Errorf("a round took %d requests", n)
	}
}

func TestAwkwardAgentsGiveTheWholeSwitch(t *testing.T) {
	lost := map[string]bool{}
	for name, spoil := range map[string]fault{
		"each first request is lost": func(request, _ *gosnmp.SnmpPacket) bool {
			first := request.Variables[0].Name
			_, _, isLater := lookUp(first)
			wasLost := lost[first]
			lost[first] = true
			return wasLost || isLater
		},
		"fragments are lost": func(_, reply *gosnmp.SnmpPacket) bool {
			encoded, _ := reply.MarshalMsg()
			return len(encoded) <= 1472
		},
		"tooBig": func(_, reply *gosnmp.SnmpPacket) bool {
			if len(reply.Variables) > 5 {
				refuse(reply, gosnmp.TooBig)
			}
			return true
		},
		"replies end within a row": func(_, reply *gosnmp.SnmpPacket) bool {
			reply.Variables = reply.Variables[:min(len(reply.Variables), 7)]
			return true
		},
		"genErr past a table's end": func(request, reply *gosnmp.SnmpPacket) bool {
			isPast := func(v gosnmp.SnmpPDU) bool { return strings.HasPrefix(v.Name, columns[ifHCInOctets].oid) }
			if asks(request, pauseEntry) && slices.ContainsFunc(reply.Variables, isPast) {
				refuse(reply, gosnmp.GenErr)
			}
			return true
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := serveWith(t, leaf(3), spoil)
			options.Timeout = 400 * time.Millisecond
			replies, err := NewPoller(options).Poll(t.Context(), true)
			if err != nil {
				t.Fatal(err)
			}
			expectSame(t, leaf(3), readReplies(t, replies))
		})
	}
}

func TestABrokenWalkCostsOnlyItsMIB(t *testing.T) {
	for says, spoil := range map[string]fault{
		"no reply to 3 tries in 2.8s": func(_, _ *gosnmp.SnmpPacket) bool { return false },
		"answers GenErr after":        func(_, reply *gosnmp.SnmpPacket) bool { refuse(reply, gosnmp.GenErr); return true },
		"answers TooBig after":        func(_, reply *gosnmp.SnmpPacket) bool { refuse(reply, gosnmp.TooBig); return true },
		"answers with nothing after":  func(_, reply *gosnmp.SnmpPacket) bool { refuse(reply, gosnmp.NoError); return true },
		"OIDs do not increase":        func(request, reply *gosnmp.SnmpPacket) bool { reply.Variables = request.Variables; return true },
		"damaged": func(_, reply *gosnmp.SnmpPacket) bool {
			reply.PDUType = gosnmp.SNMPv2Trap
			return true
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			options := serveWith(t, leaf(2), func(request, reply *gosnmp.SnmpPacket) bool {
				_, _, isUnderWay := lookUp(request.Variables[0].Name)
				return !asks(request, ciscoMgmt+".813") || !isUnderWay || spoil(request, reply)
			})
			options.Timeout = 400 * time.Millisecond
			replies, err := NewPoller(options).Poll(t.Context(), false)
			expectError(t, err, fmt.Sprint("127.0.0.1:", options.Port), "CISCO-PFC-EXT-MIB", says)
			if pfc := replyTo(replies, pfcMIB); pfc.Text != "" || !strings.Contains(pfc.Unknown, says) {
				t.Errorf("the broken walk is kept as %+v", pfc)
			}
			if port := readReplies(t, replies).Ports[1]; port.Total(seen.PauseTx).Known || !port.Total(seen.RxBytes).Known {
				t.Errorf("the counts are %v", port.Counts)
			}
		})
	}
}

func TestAnEndlessTableIsCapped(t *testing.T) {
	options := serveWith(t, leaf(1), func(request, reply *gosnmp.SnmpPacket) bool {
		reply.Variables = []gosnmp.SnmpPDU{{Name: request.Variables[0].Name + ".1", Type: gosnmp.Counter64, Value: uint64(1)}}
		return true
	})
	s, err := options.open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	_, err = (&walk{session: s, size: fullSize, values: mostValues - 20}).run([]column{cpfcIfRequests})
	expectError(t, err, "cpfcIfRequests does not end within 500000 values")
}

func TestAMissingOrForbiddenMIBIsUnknownAndNoFailure(t *testing.T) {
	sw := leaf(2)
	for _, port := range sw.Ports {
		port.Counts = slices.DeleteFunc(port.Counts, func(c seen.Count) bool { return c.Measure != seen.RxBytes && !c.Group.Known })
	}
	options := serveWith(t, sw, func(request, reply *gosnmp.SnmpPacket) bool {
		if asks(request, ciscoMgmt+".580") {
			refuse(reply, gosnmp.AuthorizationError)
		}
		return true
	})
	replies, err := NewPoller(options).Poll(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	if pfc, qos := replyTo(replies, pfcMIB), replyTo(replies, qosMIB); !strings.Contains(pfc.Unknown, "no values from CISCO-PFC-EXT-MIB") ||
		qos.Unknown != "the account may not read it" {
		t.Errorf("got %+v and %+v", pfc, qos)
	}
	port := readReplies(t, replies).Ports[0]
	if c := port.Counters(); c.PauseTx.Known || c.PauseRx.Known || c.ECNMarked.Known || !port.Total(seen.RxBytes).Known {
		t.Errorf("the counts are %v", port.Counts)
	}
}

func TestAWrongCommunityIsSaidToLookLikeSilence(t *testing.T) {
	options := serve(t, agentOf(leaf(1)))
	options.Community, options.Timeout = secret.Of("wrong-4-tests"), 10*time.Millisecond
	expectError(t, NewPoller(options).Login(t.Context()), "SNMP to 127.0.0.1:", "no reply to 3 tries in 70ms", "ignores a wrong community")

	options.Timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := NewPoller(options).Login(ctx)
	if expectError(t, err, "ignores a wrong community"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := serveWith(t, leaf(1), func(request, _ *gosnmp.SnmpPacket) bool {
		if request.PDUType == gosnmp.GetBulkRequest {
			cancel()
		}
		return ctx.Err() == nil
	})
	options.Timeout = time.Hour
	if replies, err := NewPoller(options).Poll(ctx, true); !errors.Is(err, context.Canceled) || readReplies(t, replies).Name.V != "leaf1" {
		t.Errorf("got %v after %v", err, replies)
	}
}

func TestCountersAdvanceBetweenRounds(t *testing.T) {
	agent, calls := agentOf(nil), uint64(0)
	agent.Delay, agent.Switch = time.Millisecond, func() (*seen.Switch, string) {
		calls++
		return &seen.Switch{Ports: []*seen.SwitchPort{{Name: "Ethernet1/1", Counts: seen.Counts{{Measure: seen.EgressDrops, Value: 1<<32 + calls}}}}}, notice
	}
	poller, last := NewPoller(serve(t, agent)), int64(0)
	for range 3 {
		replies, err := poller.Poll(t.Context(), false)
		if err != nil {
			t.Fatal(err)
		}
		drops := readReplies(t, replies).Ports[0].Total(seen.EgressDrops).V
		if drops <= last || drops >= 1<<32 {
			t.Errorf("a 32-bit counter went from %d to %d", last, drops)
		}
		last = drops
	}
}

// BenchmarkRound polls 100 switches of 64 ports, whose agents share the process and delay each reply by 50 ms.
func BenchmarkRound(b *testing.B) {
	agent := agentOf(leaf(64))
	agent.Delay = 50 * time.Millisecond
	var pollers []*Poller
	for range 100 {
		pollers = append(pollers, NewPoller(serve(b, agent)))
	}
	for b.Loop() {
		var round sync.WaitGroup
		for _, poller := range pollers {
			round.Go(func() {
				if _, err := poller.Poll(b.Context(), true); err != nil {
					b.Error(err)
				}
			})
		}
		round.Wait()
	}
}
