// Package remote logs in to switches and hosts over SSH, as OpenSSH would but without running any
// program. Start at Dialer.Dial. route.go and config.go find the way there, hostkey.go checks who
// answers, auth.go proves who asks, and conn.go uses the login.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
)

// Options say how to reach one device. What is left out comes from ssh_config.
type Options struct {
	Address  string // a host name, an IP address or a Host of ssh_config
	Port     int
	Username string
	// Password is for the device alone: a jump host is never given it.
	Password, Passphrase secret.Text
	// KeyFile is the only key offered to the device, and KnownHosts the only file that vouches for it.
	KeyFile, KnownHosts string
	Config              string // in place of ~/.ssh/config
	Jump                string // as ProxyJump takes it
	LegacyAlgorithms    bool
	// Turn, if set, is asked just before the password goes to the device or, if there is none, the keys:
	// a login by key says nothing of the password. It may wait or refuse, and done is given the outcome.
	Turn func(ctx context.Context) (done func(error), err error)
}

// ErrUnjudged is wrapped by the error for a password that got no verdict, and may have counted as wrong.
var ErrUnjudged = errors.New("it is not sent again, as it may be wrong")

// A Dialer is shared by all devices, which then share their jump hosts' connections too. The zero
// Dialer uses no agent, and no file that Options do not name.
type Dialer struct {
	Home             string // the folder that holds .ssh
	User             string // the default Username
	AgentSocket      string
	GlobalKnownHosts string

	configs  memo[string, []directive]
	hostKeys memo[string, *knownhosts.HostKeyDB]
	keys     memo[keyFile, identity]
	accounts memo[string, *account]
}

// NewDialer returns a Dialer with the files and the agent of the user who runs the program.
func NewDialer() *Dialer {
	d := &Dialer{AgentSocket: os.Getenv("SSH_AUTH_SOCK"), GlobalKnownHosts: "/etc/ssh/ssh_known_hosts"}
	d.Home, _ = os.UserHomeDir() // without one, there are no default files
	if me, err := user.Current(); err == nil {
		d.User = me.Username[strings.LastIndex(me.Username, `\`)+1:]
	}
	return d
}

// A memo does a piece of work once for each key, for all devices.
type memo[K comparable, V any] struct{ done sync.Map }

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	once, _ := m.done.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (V, error))()
}

// An account is one user on one host, by one route.
type account struct {
	turn     chan struct{} // held while logging in
	accepted bool
	refusal  error // once set, no login is tried again
	shared   *Conn // a jump host's
}

// Dial logs in. Once the credentials have been rejected, which the error shows by wrapping
// capture.ErrRejected, it gives the same error for that device or jump host without connecting.
func (d *Dialer) Dial(ctx context.Context, o Options) (*Conn, error) {
	route, err := d.route(o)
	if err != nil {
		return nil, err
	}
	route[len(route)-1].turn = o.Turn
	conn, err := d.follow(ctx, route)
	// A jump host's connection may be found dead only when it is used, and then so may the one before it.
	for again := len(route) - 1; again > 0 && errors.Is(err, ErrCut); again-- {
		conn, err = d.follow(ctx, route)
	}
	return conn, err
}

func (d *Dialer) follow(ctx context.Context, route []*hop) (conn *Conn, err error) {
	way := ""
	for _, h := range route {
		way += fmt.Sprintf("%s %q %q,", h, h.keyFiles, h.knownHosts)
		if conn, err = d.reach(ctx, h, conn, way); err != nil {
			if h.leftOut != "" {
				err = fmt.Errorf("%w (%s)", err, h.leftOut)
			}
			return nil, fmt.Errorf("%s: %w", h, err)
		}
	}
	return conn, nil
}

func (d *Dialer) reach(ctx context.Context, h *hop, through *Conn, way string) (*Conn, error) {
	a, _ := d.accounts.get(way, func() (*account, error) { return &account{turn: make(chan struct{}, 1)}, nil })
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, GaveUp(ctx, "the login")
	}
	if a.refusal != nil {
		return nil, a.refusal
	}
	if a.shared.Alive() {
		return a.shared, nil
	}
	conn, err := d.login(ctx, h, through, a)
	if h.isJump {
		a.shared = conn
	}
	return conn, err
}

func (d *Dialer) login(ctx context.Context, h *hop, through *Conn, a *account) (conn *Conn, err error) {
	config := &ssh.ClientConfig{User: h.user}
	offerAlgorithms(config, h.legacy)
	if err := d.checkHostKey(config, h); err != nil {
		return nil, err
	}
	agentUse, done := context.WithCancel(ctx)
	defer done()
	proof, err := d.authenticate(agentUse, config, h)
	if err != nil {
		return nil, err
	}
	defer func() {
		if proof.endTurn != nil {
			proof.endTurn(err)
		}
	}()
	wire, err := connect(ctx, through, h.address())
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = wire.Close() })
	secured, channels, requests, err := ssh.NewClientConn(wire, h.address(), config)
	if stop() && err == nil {
		a.accepted = true
		return newConn(wire, ssh.NewClient(secured, channels, requests)), nil
	}
	switch rejection := proof.rejection(err, a.accepted); {
	case proof.heldBack != nil:
		return nil, proof.heldBack
	case ctx.Err() != nil && proof.passwordSent && !a.accepted:
		a.refusal = fmt.Errorf("%w; %w", GaveUp(ctx, "a verdict on the password"), ErrUnjudged)
		return nil, a.refusal
	case ctx.Err() != nil:
		return nil, GaveUp(ctx, "the login")
	case rejection != "":
		a.refusal = fmt.Errorf("%w: %s", capture.ErrRejected, rejection)
		return nil, a.refusal
	}
	return nil, explainHandshake(err, h.legacy)
}

func connect(ctx context.Context, through *Conn, address string) (wire net.Conn, err error) {
	if through != nil {
		wire, err = through.tunnel(ctx, address)
	} else {
		wire, err = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err // the caller gives the address
	}
	switch {
	case err == nil:
		return wire, nil
	case ctx.Err() != nil:
		return nil, GaveUp(ctx, "the connection")
	case through != nil:
		return nil, fmt.Errorf("the jump host cannot connect to it: %w", err)
	}
	return nil, fmt.Errorf("cannot connect: %w", err)
}

// Close ends the connections to jump hosts, and so those through them.
func (d *Dialer) Close() error {
	for _, once := range d.accounts.done.Range {
		a, _ := once.(func() (*account, error))()
		a.turn <- struct{}{}
		a.shared.Close()
		<-a.turn
	}
	return nil
}

// GaveUp is the error for a wait that ctx has ended.
func GaveUp(ctx context.Context, awaited string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("timed out waiting for %s: %w", awaited, context.Cause(ctx))
	}
	return fmt.Errorf("stopped waiting for %s: %w", awaited, context.Cause(ctx))
}
