package lab

import (
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/analyze/mirror"
)

const (
	jumpName = "lab.jump" // no device's name has a dot
	// behindJump ends the devices' addresses, which no resolver knows (RFC 6761).
	behindJump = ".lab.invalid"
	sshPort    = 22
)

// newJump makes a jump host that never opens a connection: it hands each tunnel to a device in this process.
func (l *Lab) newJump() *device {
	byAddress := map[string]*device{}
	for _, d := range l.devices {
		byAddress[strings.ToLower(d.address)] = d
	}
	l.jump = &device{Device: &mirror.Device{Name: jumpName}, address: loopback, server: l.newServer(func(s ssh.Session) {
		fmt.Fprintln(s.Stderr(), "This is the jump host of a simulated lab. It has no shell: use it as a ProxyJump.")
		_ = s.Exit(1)
	})}
	l.jump.server.ChannelHandlers["direct-tcpip"] = func(_ *ssh.Server, _ *gossh.ServerConn, request gossh.NewChannel, _ ssh.Context) {
		var to struct { // RFC 4254, 7.2
			Host       string
			Port       uint32
			Origin     string
			OriginPort uint32
		}
		err := gossh.Unmarshal(request.ExtraData(), &to)
		d := byAddress[strings.ToLower(to.Host)]
		if err != nil || d == nil || to.Port != sshPort {
			_ = request.Reject(gossh.Prohibited, "this jump host reaches only the devices of its lab")
			return
		}
		tunnel, requests, err := request.Accept()
		if err != nil {
			return
		}
		go gossh.DiscardRequests(requests)
		near, far := net.Pipe()
		relay := func(to io.WriteCloser, from io.Reader) {
			_, _ = io.Copy(to, from) // either end may hang up
			_ = to.Close()
		}
		go relay(near, tunnel)
		go relay(tunnel, near)
		d.server.HandleConn(far)
	}
	return l.jump
}
