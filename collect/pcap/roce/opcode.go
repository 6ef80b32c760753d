package roce

import "fmt"

// An Opcode is the first byte of a BTH: a transport in its top three bits, and an operation.
type Opcode uint8

// The transports.
const (
	RC  Opcode = 0x00
	UC  Opcode = 0x20
	UD  Opcode = 0x60
	XRC Opcode = 0xa0
)

// The operations, which are also the opcodes of RC.
const (
	SendFirst Opcode = iota
	SendMiddle
	SendLast
	SendLastImmediate
	SendOnly
	SendOnlyImmediate
	WriteFirst
	WriteMiddle
	WriteLast
	WriteLastImmediate
	WriteOnly
	WriteOnlyImmediate
	ReadRequest
	ResponseFirst
	ResponseMiddle
	ResponseLast
	ResponseOnly
	Acknowledge
	AtomicAcknowledge
	CompareSwap
	FetchAdd
	_
	SendLastInvalidate
	SendOnlyInvalidate
)

// Notification is the opcode of a CNP.
const Notification Opcode = 0x81

// A Role is what a packet's PSN means.
type Role uint8

// The roles.
const (
	Unknown  Role = iota // a vendor's opcode: nothing after the BTH can be read
	Request              // the PSN is the sender's own
	Response             // to a READ; the PSN is the requester's
	Reply                // an ACK or NAK; the PSN is the requester's
	Datagram             // its senders share no sequence
	Notice               // a CNP
)

// A Layout says what an opcode is and what follows its BTH.
type Layout struct {
	name        string
	Role        Role
	Opens, Ends bool // a message
	RETH, AETH  bool
	before      int // bytes of other headers ahead of those
	after       int
}

const immediate, invalidate, atomic, atomicReply, deth, xrceth = 4, 4, 28, 8, 8, 4

var operations = [...]Layout{
	SendFirst:          {name: "SEND first", Role: Request, Opens: true},
	SendMiddle:         {name: "SEND middle", Role: Request},
	SendLast:           {name: "SEND last", Role: Request, Ends: true},
	SendLastImmediate:  {name: "SEND last with immediate", Role: Request, Ends: true, after: immediate},
	SendOnly:           {name: "SEND only", Role: Request, Opens: true, Ends: true},
	SendOnlyImmediate:  {name: "SEND only with immediate", Role: Request, Opens: true, Ends: true, after: immediate},
	WriteFirst:         {name: "WRITE first", Role: Request, Opens: true, RETH: true},
	WriteMiddle:        {name: "WRITE middle", Role: Request},
	WriteLast:          {name: "WRITE last", Role: Request, Ends: true},
	WriteLastImmediate: {name: "WRITE last with immediate", Role: Request, Ends: true, after: immediate},
	WriteOnly:          {name: "WRITE only", Role: Request, Opens: true, Ends: true, RETH: true},
	WriteOnlyImmediate: {name: "WRITE only with immediate", Role: Request, Opens: true, Ends: true, RETH: true, after: immediate},
	ReadRequest:        {name: "READ request", Role: Request, Opens: true, Ends: true, RETH: true},
	ResponseFirst:      {name: "READ response first", Role: Response, Opens: true, AETH: true},
	ResponseMiddle:     {name: "READ response middle", Role: Response},
	ResponseLast:       {name: "READ response last", Role: Response, Ends: true, AETH: true},
	ResponseOnly:       {name: "READ response only", Role: Response, Opens: true, Ends: true, AETH: true},
	Acknowledge:        {name: "ACK or NAK", Role: Reply, AETH: true},
	AtomicAcknowledge:  {name: "atomic ACK", Role: Reply, AETH: true, after: atomicReply},
	CompareSwap:        {name: "compare and swap", Role: Request, Opens: true, Ends: true, after: atomic},
	FetchAdd:           {name: "fetch and add", Role: Request, Opens: true, Ends: true, after: atomic},
	SendLastInvalidate: {name: "SEND last with invalidate", Role: Request, Ends: true, after: invalidate},
	SendOnlyInvalidate: {name: "SEND only with invalidate", Role: Request, Opens: true, Ends: true, after: invalidate},
}

var layouts = func() (all [256]Layout) {
	all[Notification] = Layout{name: "CNP", Role: Notice, after: cnpLength}
	for i, layout := range operations {
		operation := Opcode(i)
		add := func(transport Opcode, name string, role Role, before int) {
			l := &all[transport|operation]
			*l = layout
			l.name, l.Role, l.before = name+" "+layout.name, role, before
		}
		add(RC, "RC", layout.Role, 0)
		if layout.Role == Request {
			add(XRC, "XRC", Request, xrceth)
		} else {
			add(XRC, "XRC", layout.Role, 0)
		}
		if operation < ReadRequest {
			add(UC, "UC", Request, 0)
		}
		if operation == SendOnly || operation == SendOnlyImmediate {
			add(UD, "UD", Datagram, deth)
		}
	}
	return all
}()

// Layout returns what is known of o.
func (o Opcode) Layout() *Layout { return &layouts[o] }

// Operation returns o without its transport.
func (o Opcode) Operation() Opcode { return o & 0x1f }

func (o Opcode) String() string {
	if layouts[o].Role == Unknown {
		return fmt.Sprintf("opcode 0x%02x", uint8(o))
	}
	return layouts[o].name
}

// Headers returns the length of the BTH and of all headers after it.
func (l *Layout) Headers() int {
	n := bthLength + l.before + l.after
	if l.RETH {
		n += rethLength
	}
	if l.AETH {
		n += aethLength
	}
	return n
}
