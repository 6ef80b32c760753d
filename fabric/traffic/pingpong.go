package traffic

import "github.com/rocelab/rocelab/fabric/unit"

// A Role is a flow's part in a ping-pong. Other flows have the zero Role.
type Role uint8

// The roles.
const (
	Ping Role = iota + 1
	Pong
)

// PingPong returns the two flows of perftest's ib_send_lat. One message of like.Size goes out, one comes
// back, and only then goes the next. It uses firstGate and the gate after it.
func PingPong(like Flow, iterations int, firstGate Gate) []Flow {
	out := *like.Style
	out.Message = like.Size
	back := out
	out.Role, out.Lead, back.Role = Ping, 1, Pong
	like.Size *= unit.Bytes(iterations)
	ping, pong := like, like.Between(like.To, like.From)
	ping.Style, ping.Waits, ping.Signals = &out, firstGate, firstGate+1
	pong.Style, pong.Waits, pong.Signals = &back, firstGate+1, firstGate
	return []Flow{ping, pong}
}
