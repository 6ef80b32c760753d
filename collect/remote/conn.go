package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

// ErrCut is wrapped by the error for a request that the connection did not outlast.
var ErrCut = errors.New("the connection was cut")

// A Conn is one login. Any wait on it that a context ends closes it.
type Conn struct {
	wire   net.Conn
	client *ssh.Client
	alive  context.Context
	end    context.CancelFunc
}

func newConn(wire net.Conn, client *ssh.Client) *Conn {
	c := &Conn{wire: wire, client: client}
	c.alive, c.end = context.WithCancel(context.Background())
	go func() {
		_ = client.Wait() // whoever is waiting for a reply reports it
		c.Close()
	}()
	return c
}

// Alive reports whether there is a connection, as far as is known.
func (c *Conn) Alive() bool { return c != nil && c.alive.Err() == nil }

// Close hangs up, if there is a connection. It does not wait for the other end.
func (c *Conn) Close() {
	if c != nil {
		c.end()
		_ = c.wire.Close() // nothing is left to send
	}
}

// Run runs one line of shell, with no terminal and no input.
func (c *Conn) Run(ctx context.Context, line string) (*Result, error) {
	defer context.AfterFunc(ctx, c.Close)()
	result := NewResult(c.Close)
	session, err := c.client.NewSession()
	if err == nil {
		defer session.Close() //nolint:errcheck // the command has ended
		session.Stdout, session.Stderr = &result.Stdout, &result.Stderr
		err = session.Run(line)
	}
	exit, exited := errors.AsType[*ssh.ExitError](err)
	switch {
	case result.Overflowed():
		return nil, TooLong(line)
	case err == nil:
		return result, nil
	case exited:
		result.Status = exit.ExitStatus()
		return result, nil
	}
	c.Close()
	return nil, unanswered(ctx, "`"+line+"`", err)
}

func unanswered(ctx context.Context, request string, err error) error {
	_, noStatus := errors.AsType[*ssh.ExitMissingError](err)
	_, broken := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return GaveUp(ctx, "the reply to "+request)
	case noStatus || broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe):
		return fmt.Errorf("%w during the reply to %s", ErrCut, request)
	}
	return fmt.Errorf("it refused %s: %w", request, err)
}

// Shell starts the device's own command line, on a terminal of so many columns.
func (c *Conn) Shell(ctx context.Context, columns int) (keyboard io.Writer, screen io.Reader, err error) {
	defer context.AfterFunc(ctx, c.Close)()
	session, err := c.client.NewSession()
	if err == nil {
		keyboard, _ = session.StdinPipe() // these fail only once the session has started
		screen, _ = session.StdoutPipe()
		err = session.RequestPty("vt100", 255, columns, nil)
	}
	if err == nil {
		err = session.Shell()
	}
	if err != nil {
		return nil, nil, unanswered(ctx, "the request for a terminal", err)
	}
	return keyboard, screen, nil
}

// tunnel connects from a jump host. An SSH channel closes only when the far end agrees, so the
// caller gets a pipe to it, which closes at once even if the jump host hangs.
func (c *Conn) tunnel(ctx context.Context, address string) (net.Conn, error) {
	channel, err := c.client.DialContext(ctx, "tcp", address)
	switch _, refused := errors.AsType[*ssh.OpenChannelError](err); {
	case refused:
		return nil, err
	case err != nil && ctx.Err() != nil:
		go c.closeIfSilent()
		return nil, err
	case err != nil:
		c.Close()
		return nil, ErrCut
	}
	near, far := net.Pipe()
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // the near end sees any failure as the end of its connection
		_ = to.Close()
	}
	go relay(channel, far)
	go relay(far, channel)
	return near, nil
}

const jumpPatience = 15 * time.Second

// closeIfSilent tells a jump host that hangs from a device that does, so that the next round gets a new connection.
func (c *Conn) closeIfSilent() {
	defer time.AfterFunc(jumpPatience, c.Close).Stop()
	_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // any answer will do
}
