// Package sshtest serves SSH on loopback for tests: Serve in this process, and OpenSSH with the real
// sshd. Both make their own keys, and end with the test.
package sshtest

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/secret"
)

// Password is the one that a Device accepts.
const Password = "correct horse"

// Write makes a file, and the folders above it.
func Write(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// A Key is a key pair, and a file that holds it.
type Key struct {
	ssh.Signer
	Private ed25519.PrivateKey
	File    string
}

// NewKey makes one with no passphrase.
func NewKey(t testing.TB) Key {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(private)
	block, blockErr := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err, blockErr); err != nil {
		t.Fatal(err)
	}
	return Key{signer, private, Write(t, filepath.Join(t.TempDir(), "key"), string(pem.EncodeToMemory(block)))}
}

// A Server is listening.
type Server struct {
	Address string
	// Options log in to it.
	Options remote.Options
	// KnownHost is its line of known_hosts.
	KnownHost string

	mu     sync.Mutex
	conns  []net.Conn
	events []string
}

// Listen hands each connection to serve. The Options trust hostKey.
func Listen(t testing.TB, hostKey ssh.PublicKey, serve func(*Server, net.Conn)) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Address: listener.Addr().String()}
	s.KnownHost = knownhosts.Line([]string{s.Address}, hostKey) + "\n"
	s.Options = remote.Options{
		Address: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Username: "reader",
		KnownHosts: Write(t, filepath.Join(t.TempDir(), "known_hosts"), s.KnownHost),
	}
	t.Cleanup(func() {
		_ = listener.Close()
		s.Cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go serve(s, conn)
		}
	}()
	return s
}

// Cut drops every connection.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close()
	}
}

// Connections counts those ever made.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

// Offered lists the method of each key and password that a Device was offered.
func (s *Server) Offered() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

func (s *Server) judge(method string, right bool) (*ssh.Permissions, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.events = append(s.events, method); !right {
		return nil, errors.New("wrong")
	}
	return nil, nil
}

// A Device accepts Password, by either method, and Key. It serves as a jump host to loopback.
type Device struct {
	Key    ssh.PublicKey
	Adjust func(*ssh.ServerConfig)
	// Session serves a command, or a shell if that is empty, and returns the exit status.
	Session func(channel ssh.Channel, command string) int
}

// Serve starts a Device. Its Options hold the password.
func Serve(t testing.TB, d Device) *Server {
	t.Helper()
	hostKey := NewKey(t)
	server := Listen(t, hostKey.PublicKey(), func(s *Server, conn net.Conn) {
		config := &ssh.ServerConfig{
			PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
				return s.judge("key", d.Key != nil && slices.Equal(key.Marshal(), d.Key.Marshal()))
			},
			PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
				return s.judge("password", string(password) == Password)
			},
			KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
				answers, err := ask("", "", []string{"Password: "}, []bool{false})
				if err != nil {
					return nil, err
				}
				return s.judge("keyboard", answers[0] == Password)
			},
		}
		if config.AddHostKey(hostKey); d.Adjust != nil {
			d.Adjust(config)
		}
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for wanted := range channels {
			if wanted.ChannelType() == "session" {
				go d.serveSession(wanted)
			} else {
				go forward(wanted)
			}
		}
	})
	server.Options.Password = secret.Of(Password)
	return server
}

func (d Device) serveSession(wanted ssh.NewChannel) {
	channel, requests, err := wanted.Accept()
	if err != nil {
		return
	}
	for request := range requests {
		_ = request.Reply(true, nil)
		if request.Type == "shell" || request.Type == "exec" {
			var exec struct{ Command string }
			_ = ssh.Unmarshal(request.Payload, &exec) // a shell has none
			status := d.Session(channel, exec.Command)
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
			_ = channel.Close()
		}
	}
}

func forward(wanted ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if err := ssh.Unmarshal(wanted.ExtraData(), &to); err != nil || to.Host != "127.0.0.1" {
		_ = wanted.Reject(ssh.Prohibited, "loopback only")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = wanted.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	channel, requests, err := wanted.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	relay := func(to io.WriteCloser, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go relay(conn, channel)
	relay(channel, conn)
}
