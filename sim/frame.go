package sim

import "github.com/rocelab/rocelab/fabric/unit"

// A frame is a RoCEv2 packet on a link or in a queue. It is a small value with no pointers, so
// moving one allocates nothing and the collector never scans a buffer of them.
type frame struct {
	at     unit.Time // when it reaches the next node, or when it entered its queue
	hop    hop       // where its route goes on
	target target    // what it is to the node that holds it or is about to
	packet
}

// A packet is the part of a frame that crosses the fabric unchanged, but for its ECN mark.
type packet struct {
	psn   uint32 // the low bits of a packet sequence number
	size  uint16 // from the Ethernet header to the FCS
	kind  kind
	flags flags
}

type (
	// A hop indexes the table of all routes. A route is a target for each node after the sender.
	hop uint32
	// A target is a lane of a switch, or a connection at the NIC that ends the route.
	target uint32
)

type kind uint8

const (
	kindData        kind = iota
	kindACK              // psn is the next one expected
	kindNAK              // the same, and the sender goes back to it
	kindResend           // selective repeat: psn alone is missing
	kindCNP              // carries flagCE
	kindReadRequest      // the responder may send up to psn
	kindNotReady         // an RNR NAK: no receive is posted for the message that begins at psn
)

type flags uint8

const (
	flagPayload    flags = 1 << iota // first, so that flags&flagPayload counts data packets
	flagECT                          // ECN-capable
	flagCE                           // congestion experienced; on an ACK, the echo of it
	flagAckRequest                   // the BTH's AckReq bit
	flagRETH                         // the first packet of a WRITE
)

// A psn is a packet sequence number that never wraps.
type psn int64

// widen returns the psn nearest to near that has the given low bits.
func widen(low uint32, near psn) psn { return near + psn(int32(low-uint32(near))) }

// A ring is a FIFO that grows to a power of two and then allocates no more.
type ring[T any] struct {
	items      []T
	head, tail uint32
}

func (r *ring[T]) len() int    { return int(r.tail - r.head) }
func (r *ring[T]) empty() bool { return r.head == r.tail }

// front returns the oldest item. It stays valid after pop, until the next push.
func (r *ring[T]) front() *T { return r.at(0) }
func (r *ring[T]) pop()      { r.head++ }

func (r *ring[T]) at(i int) *T { return &r.items[(int(r.head)+i)&(len(r.items)-1)] }

// push returns the place of a new last item, for the caller to fill.
func (r *ring[T]) push() *T {
	if r.full() {
		r.moveTo(make([]T, r.nextSize()))
	}
	return r.place()
}

func (r *ring[T]) full() bool    { return r.len() == len(r.items) }
func (r *ring[T]) nextSize() int { return max(2*len(r.items), 8) }

func (r *ring[T]) place() *T {
	r.tail++
	return &r.items[int(r.tail-1)&(len(r.items)-1)]
}

func (r *ring[T]) moveTo(items []T) {
	for i := range r.len() {
		items[i] = *r.at(i)
	}
	r.items, r.head, r.tail = items, 0, r.tail-r.head
}
