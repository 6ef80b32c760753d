package lab

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/collect/snmp"
	"github.com/rocelab/rocelab/fabric/seen"
)

const loopback = "127.0.0.1"

// An account opens every device of one lab.
type account struct {
	user                string
	password, community string
	key                 ed25519.PrivateKey
	public              gossh.PublicKey
}

// A device is a switch, a host or the jump host, and how to reach it. A port is zero if it has none.
type device struct {
	*mirror.Device
	server            *ssh.Server
	address           string
	sshPort, snmpPort int
}

func newKey() (ed25519.PrivateKey, gossh.Signer) {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	key := ed25519.NewKeyFromSeed(seed)
	signer, err := gossh.NewSignerFromKey(key)
	if err != nil {
		panic(err) // only for a kind of key that SSH lacks
	}
	return key, signer
}

func (l *Lab) listen(ctx context.Context) (err error) {
	key, signer := newKey()
	l.account = account{user: "admin", password: rand.Text(), community: rand.Text(), key: key, public: signer.PublicKey()}
	if l.options.ReadOnly {
		l.account.user = "operator"
	}
	for _, d := range l.devices {
		if d.address = loopback; l.options.Only != capture.SNMP {
			d.server = l.newServer(func(s ssh.Session) { l.serve(d, s) })
		}
		switch {
		case l.options.Jump:
			d.address, d.sshPort = d.Name+behindJump, sshPort
			continue
		case d.server != nil:
			err = l.listenSSH(ctx, d)
		}
		if err == nil && d.Kind == capture.NXOS && l.options.Only != capture.SSH {
			err = l.listenSNMP(ctx, d)
		}
		if err != nil {
			return fmt.Errorf("cannot serve %s (--switches-only needs fewer sockets): %w", d.Name, err)
		}
	}
	if l.options.Jump {
		return l.listenSSH(ctx, l.newJump())
	}
	return nil
}

func (l *Lab) newServer(handler ssh.Handler) *ssh.Server {
	_, hostKey := newKey()
	return &ssh.Server{
		Handler: handler, HostSigners: []ssh.Signer{hostKey}, Version: "rocelab",
		ChannelHandlers: map[string]ssh.ChannelHandler{"session": ssh.DefaultSessionHandler},
		ConnCallback: func(ctx ssh.Context, conn net.Conn) net.Conn {
			ctx.SetValue(loginKey{}, &login{})
			return conn
		},
		PasswordHandler: func(ctx ssh.Context, password string) bool {
			return ctx.User() == l.account.user && subtle.ConstantTimeCompare([]byte(password), []byte(l.account.password)) == 1
		},
		PublicKeyHandler: func(ctx ssh.Context, key ssh.PublicKey) bool {
			return ctx.User() == l.account.user && ssh.KeysEqual(key, l.account.public)
		},
	}
}

// listenSSH accepts for itself, as ssh.Server's Close misses a connection that is still logging in.
func (l *Lab) listenSSH(ctx context.Context, d *device) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return err
	}
	d.sshPort = int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	l.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) || err != nil && !wait(ctx, tick) { // out of sockets, for now
				return
			}
			if err == nil {
				l.running.Go(func() {
					defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
					d.server.HandleConn(conn)
				})
			}
		}
	})
	return nil
}

func (l *Lab) listenSNMP(ctx context.Context, d *device) error {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return err
	}
	d.snmpPort = conn.LocalAddr().(*net.UDPAddr).Port
	agent := snmp.Agent{Community: secret.Of(l.account.community), Delay: l.options.Delay, Switch: func() (*seen.Switch, string) {
		moment := l.clock.moment()
		return d.At(moment).Switch(), moment.Notice
	}}
	l.running.Go(func() { _ = agent.Serve(ctx, conn) }) // it fails only off loopback, or with no community
	return nil
}
