package snmp

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"slices"
	"sort"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/fabric/seen"
)

// An Agent answers SNMP v2c reads for a simulated switch.
type Agent struct {
	Community secret.Text
	// Switch returns the switch as it is now, and the capture.SimulatedNotice that ends sysDescr. It is called
	// when sysDescr is asked for, which starts a Poller's round, and after a lull. The agent neither changes
	// nor keeps the result. If its Uptime is unknown, the agent gives its own.
	Switch func() (sw *seen.Switch, notice string)
	// Delay holds back each reply, but not the requests after it.
	Delay time.Duration
}

const (
	idleLife, busyLife = time.Second, time.Minute // of one reading, which must outlast a Poller's round
	// largestReply is below the 9216 bytes that macOS sends in one datagram.
	largestReply   = 9000
	largestRequest = 8192
)

// A server is a running Agent.
type server struct {
	Agent
	codec                    gosnmp.GoSNMP
	started, rendered, asked time.Time
	cells                    []cell
}

// Serve answers on conn, which must be on loopback, until ctx ends. It closes conn.
func (a Agent) Serve(ctx context.Context, conn net.PacketConn) error {
	defer func() { _ = conn.Close() }() // a datagram socket holds nothing back
	if address, ok := conn.LocalAddr().(*net.UDPAddr); !ok || !address.IP.IsLoopback() {
		return fmt.Errorf("a simulated switch is served only on loopback, not on %s", conn.LocalAddr())
	}
	if a.Community.Reveal() == "" {
		return errors.New("a simulated switch needs a community")
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	s := &server{Agent: a, started: time.Now()}
	request := make([]byte, largestRequest)
	for {
		length, from, err := conn.ReadFrom(request)
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		// Windows reports here that a datagram was too long, or that an earlier reply found nobody.
		if err != nil {
			continue
		}
		due := time.Now().Add(a.Delay)
		reply := s.answer(request[:length])
		send := func() { _, _ = conn.WriteTo(reply, from) } // one that is lost is asked for again
		switch {
		case reply == nil:
		case a.Delay > 0:
			time.AfterFunc(time.Until(due), send)
		default:
			send()
		}
	}
}

// answer returns nil for what an agent ignores: another version, another community, or no SNMP at all.
func (s *server) answer(request []byte) []byte {
	packet, err := s.codec.SnmpDecodePacket(request)
	if err != nil || packet.Version != gosnmp.Version2c || subtle.ConstantTimeCompare([]byte(packet.Community), []byte(s.Community.Reveal())) != 1 {
		return nil
	}
	asked := packet.Variables
	s.refresh(slices.ContainsFunc(asked, func(v gosnmp.SnmpPDU) bool { _, is := sysDescr.below(v.Name); return is }))
	reply := gosnmp.SnmpPacket{Version: gosnmp.Version2c, Community: packet.Community, PDUType: gosnmp.GetResponse, RequestID: packet.RequestID}
	switch packet.PDUType {
	case gosnmp.GetRequest:
		for _, v := range asked {
			reply.Variables = append(reply.Variables, s.get(v.Name))
		}
	case gosnmp.GetNextRequest:
		reply.Variables = s.following(asked, len(asked), 0)
	case gosnmp.GetBulkRequest:
		reply.Variables = s.following(asked, min(int(packet.NonRepeaters), len(asked)), int(packet.MaxRepetitions))
	case gosnmp.SetRequest:
		reply.Error, reply.ErrorIndex, reply.Variables = gosnmp.NoAccess, 1, asked
	default:
		return nil
	}
	encoded, err := reply.MarshalMsg()
	if len(encoded) > largestReply {
		reply.Error, reply.ErrorIndex, reply.Variables = gosnmp.TooBig, 0, nil
		encoded, err = reply.MarshalMsg()
	}
	if err != nil {
		return nil
	}
	return encoded
}

func (s *server) refresh(startsRound bool) {
	isFresh := time.Since(s.asked) < idleLife+s.Delay && time.Since(s.rendered) < busyLife
	if s.asked = time.Now(); isFresh && !startsRound {
		return
	}
	now, notice := s.Switch()
	sw := *now
	if !sw.Uptime.Known {
		sw.Uptime = seen.Fact[time.Duration]{V: time.Since(s.started), Known: true}
	}
	s.cells, s.rendered = render(&sw, notice), time.Now()
}

// after returns the place of the first cell that comes after an OID.
func (s *server) after(oid string) int {
	var name []byte
	return sort.Search(len(s.cells), func(i int) bool {
		name = s.cells[i].appendOID(name[:0])
		return compareOIDs(string(name), oid) > 0
	})
}

func (s *server) get(oid string) gosnmp.SnmpPDU {
	if i := s.after(oid) - 1; i >= 0 {
		if v := s.cells[i].variable(); v.Name == oid {
			return v
		}
	}
	if _, _, ok := lookUp(oid); ok {
		return gosnmp.SnmpPDU{Name: oid, Type: gosnmp.NoSuchInstance}
	}
	return gosnmp.SnmpPDU{Name: oid, Type: gosnmp.NoSuchObject}
}

// following answers a GetBulk as in RFC 3416, 4.2.3. Its repetitions stop early when the reply is full.
func (s *server) following(asked []gosnmp.SnmpPDU, once, repetitions int) (found []gosnmp.SnmpPDU) {
	next, room := make([]int, len(asked)), largestReply-300 // for the header and the community
	step := func(i int) (isEnd bool) {
		if isEnd = next[i] == len(s.cells); isEnd {
			asked[i] = gosnmp.SnmpPDU{Name: asked[i].Name, Type: gosnmp.EndOfMibView}
		} else {
			asked[i], room = s.cells[next[i]].variable(), room-len(s.cells[next[i]].text)
			next[i]++
		}
		// An arc takes at most half as many octets as characters. Tags, lengths and a number take up to 15.
		found, room = append(found, asked[i]), room-len(asked[i].Name)/2-15
		return isEnd
	}
	for i, v := range asked {
		if next[i] = s.after(v.Name); i < once {
			step(i)
		}
	}
	for isEnd := false; repetitions > 0 && !isEnd; repetitions-- {
		isEnd = true
		for i := once; i < len(asked); i++ {
			if isEnd = step(i) && isEnd; room < 0 {
				return found[:len(found)-1]
			}
		}
	}
	return found
}

func (c cell) variable() gosnmp.SnmpPDU {
	var name [80]byte
	v := gosnmp.SnmpPDU{Name: string(c.appendOID(name[:0])), Type: columns[c.column].syntax}
	switch v.Type {
	case gosnmp.OctetString:
		v.Value = []byte(c.text)
	case gosnmp.Integer:
		v.Value = int(c.number)
	case gosnmp.Counter64:
		v.Value = c.number
	default:
		v.Value = uint32(c.number)
	}
	return v
}
