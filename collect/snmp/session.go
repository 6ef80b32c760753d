package snmp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/collect/capture"
)

var (
	authProtocols = map[string]gosnmp.SnmpV3AuthProtocol{
		"md5": gosnmp.MD5, "sha": gosnmp.SHA, "sha224": gosnmp.SHA224, "sha256": gosnmp.SHA256, "sha384": gosnmp.SHA384, "sha512": gosnmp.SHA512,
	}
	privProtocols = map[string]gosnmp.SnmpV3PrivProtocol{
		"des": gosnmp.DES, "aes": gosnmp.AES, "aes192": gosnmp.AES192, "aes256": gosnmp.AES256, "aes192c": gosnmp.AES192C, "aes256c": gosnmp.AES256C,
	}
	// rejections are the reports of RFC 3414, 3.2, that asking again cannot change.
	rejections = map[string]string{
		".1.3.6.1.6.3.15.1.1.1.0": "the user is not set up for this security level: check auth_password and priv_password",
		".1.3.6.1.6.3.15.1.1.3.0": "the agent has no such user",
		".1.3.6.1.6.3.15.1.1.5.0": "the auth_password or the auth_protocol is wrong",
		".1.3.6.1.6.3.15.1.1.6.0": "the priv_password or the priv_protocol is wrong",
	}
)

// tries bounds how often one request is sent. Each waits twice as long as the one before.
const tries = 3

var errLost = errors.New("no reply")

// A session is one socket, with one request under way at a time.
type session struct {
	client  *gosnmp.GoSNMP
	socket  *socket
	timeout time.Duration
	close   func()
}

// A socket remembers what it last read, which gosnmp drops if it is not authentic.
type socket struct {
	net.Conn
	last    []byte
	failure error
	isHeard bool
}

func (s *socket) Read(into []byte) (int, error) {
	n, err := s.Conn.Read(into)
	s.last, s.failure, s.isHeard = into[:n], err, s.isHeard || err == nil
	return n, err
}

func (o Options) user() (user *gosnmp.UsmSecurityParameters, level gosnmp.SnmpV3MsgFlags, err error) {
	auth, isAuthKnown := authProtocols[cmp.Or(o.AuthProtocol, "sha")]
	priv, isPrivKnown := privProtocols[cmp.Or(o.PrivProtocol, "aes")]
	if !isAuthKnown || !isPrivKnown {
		return nil, 0, fmt.Errorf("SNMP v3 has no protocols %q and %q", o.AuthProtocol, o.PrivProtocol)
	}
	user = &gosnmp.UsmSecurityParameters{UserName: o.User, AuthenticationProtocol: gosnmp.NoAuth, PrivacyProtocol: gosnmp.NoPriv}
	if o.AuthPassword.IsSet() {
		user.AuthenticationProtocol, user.AuthenticationPassphrase, level = auth, o.AuthPassword.Reveal(), gosnmp.AuthNoPriv
	}
	if o.PrivPassword.IsSet() {
		user.PrivacyProtocol, user.PrivacyPassphrase, level = priv, o.PrivPassword.Reveal(), gosnmp.AuthPriv
	}
	return user, level, nil
}

// open starts from what an earlier session learned of a v3 agent's engine and keys, if there was one.
// gosnmp's own retries are off, as it would repeat rejected credentials.
func (o Options) open(ctx context.Context, learned gosnmp.SnmpV3SecurityParameters) (*session, error) {
	const longestCommunity = 127 // gosnmp gives its length in one octet
	client := &gosnmp.GoSNMP{Target: o.Host, Port: uint16(o.Port), Context: ctx, Timeout: o.Timeout << tries}
	switch {
	case o.User != "":
		user, level, err := o.user()
		if err != nil {
			return nil, err
		}
		client.Version, client.SecurityModel, client.MsgFlags, client.SecurityParameters = gosnmp.Version3, gosnmp.UserSecurityModel, level, user
		if learned != nil {
			client.SecurityParameters = learned.Copy()
		}
	case o.Community.Reveal() == "" || len(o.Community.Reveal()) > longestCommunity:
		return nil, fmt.Errorf("give a user, or a community of 1 to %d bytes", longestCommunity)
	default:
		client.Version, client.Community = gosnmp.Version2c, o.Community.Reveal()
	}
	if err := client.Connect(); err != nil {
		return nil, err
	}
	s := &session{client: client, socket: &socket{Conn: client.Conn}, timeout: o.Timeout}
	client.Conn = s.socket
	closeSocket := func() { _ = s.socket.Close() } // a datagram socket holds nothing back
	stop := context.AfterFunc(ctx, closeSocket)
	s.close = func() { stop(); closeSocket() }
	return s, nil
}

// ask sends a request until it is answered or rejected. The last try is told that it is.
func (s *session) ask(request func(isLastTry bool) (*gosnmp.SnmpPacket, error)) (*gosnmp.SnmpPacket, error) {
	for try := 0; ; try++ {
		s.client.Timeout, s.socket.last, s.socket.failure = s.timeout<<try, nil, nil
		reply, err := request(try == tries-1)
		if err == nil && reply.PDUType == gosnmp.GetResponse {
			return reply, nil
		}
		if why := s.rejection(reply); why != "" {
			return nil, fmt.Errorf("%w: %s", capture.ErrRejected, why)
		}
		isSilent := errors.Is(s.socket.failure, os.ErrDeadlineExceeded)
		switch ended := s.client.Context.Err(); {
		case ended != nil:
			return nil, fmt.Errorf("%w (%w)", errLost, ended)
		case errors.Is(err, context.DeadlineExceeded): // the socket's deadline passes just before the context's
			return nil, fmt.Errorf("%w (%w)", errLost, err)
		case s.socket.failure != nil && !isSilent:
			return nil, fmt.Errorf("no agent listens there, or a firewall is in the way: %w", cause(s.socket.failure))
		case try < tries-1:
		case isSilent:
			return nil, fmt.Errorf("%w to %d tries in %s", errLost, tries, s.timeout<<tries-s.timeout)
		case len(s.socket.last) > 0: // gosnmp's errors may quote the packet, and so the community
			return nil, errors.New("the replies are damaged, or not authentic")
		default:
			return nil, fmt.Errorf("the request cannot be sent: %w", cause(err))
		}
	}
}

// cause leaves out the socket's own addresses, which change with each round.
func cause(err error) error {
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	return err
}

// rejection looks for a v3 report. One about a wrong password cannot be authentic, so it is read from the socket.
func (s *session) rejection(reply *gosnmp.SnmpPacket) string {
	if s.client.Version != gosnmp.Version3 {
		return ""
	}
	if reply == nil && len(s.socket.last) > 0 {
		anyone := gosnmp.GoSNMP{Version: gosnmp.Version3, SecurityModel: gosnmp.UserSecurityModel, SecurityParameters: &gosnmp.UsmSecurityParameters{UserName: "-"}}
		reply, _ = anyone.SnmpDecodePacket(s.socket.last) // if this fails, it is no report
	}
	if reply == nil || reply.PDUType != gosnmp.Report || len(reply.Variables) == 0 {
		return ""
	}
	return rejections[reply.Variables[0].Name]
}
