package remote_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
	"github.com/rocelab/rocelab/collect/secret"
)

func echo(channel ssh.Channel, command string) int {
	fmt.Fprint(channel, command)
	return 0
}

func dial(t *testing.T, d *remote.Dialer, o remote.Options) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, err := d.Dial(ctx, o)
	conn.Close()
	return err
}

func mustDial(t *testing.T, d *remote.Dialer, o remote.Options) {
	t.Helper()
	if err := dial(t, d, o); err != nil {
		t.Error(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func wantOffered(t *testing.T, s *sshtest.Server, methods ...string) {
	t.Helper()
	if got := s.Offered(); !slices.Equal(got, methods) {
		t.Errorf("the server was offered %v, want %v", got, methods)
	}
}

func withoutPassword(s *sshtest.Server) remote.Options {
	o := s.Options
	o.Password = secret.Text{}
	return o
}

func TestPasswordIsSentOnce(t *testing.T) {
	for name, c := range map[string]struct {
		adjust func(*ssh.ServerConfig)
		method string
	}{
		"both methods":  {nil, "keyboard"},
		"password only": {func(c *ssh.ServerConfig) { c.KeyboardInteractiveCallback = nil }, "password"},
		"hangs up":      {func(c *ssh.ServerConfig) { c.MaxAuthTries = 1 }, "keyboard"},
		"keyboard fails unasked": {func(c *ssh.ServerConfig) {
			c.KeyboardInteractiveCallback = func(ssh.ConnMetadata, ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) { return nil, io.EOF }
		}, "password"},
		"asks again": {func(c *ssh.ServerConfig) {
			once := c.KeyboardInteractiveCallback
			c.KeyboardInteractiveCallback = func(m ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
				if _, err := once(m, ask); err == nil {
					return nil, nil
				}
				return once(m, ask)
			}
		}, "keyboard"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sshtest.Serve(t, sshtest.Device{Adjust: c.adjust})
			mustDial(t, new(remote.Dialer), s.Options)
			d, wrong := new(remote.Dialer), s.Options
			wrong.Password = secret.Of("hunter2")
			for range 3 {
				err := dial(t, d, wrong)
				if wantError(t, err, "reader@"+s.Address, "password"); !errors.Is(err, capture.ErrRejected) || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("got %v", err)
				}
			}
			if wantOffered(t, s, c.method, c.method); s.Connections() != 2 {
				t.Errorf("%d connections, want one for each password", s.Connections())
			}
		})
	}
}

func TestPasswordAnswersNoOtherQuestion(t *testing.T) {
	for _, question := range []string{"Verification code:", "New password:", "One-time password (OATH):"} {
		s := sshtest.Serve(t, sshtest.Device{Adjust: func(c *ssh.ServerConfig) {
			c.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
				if answers, err := ask("", "", []string{question}, []bool{false}); err == nil {
					t.Errorf("%s was answered with %q", question, answers)
				}
				return nil, io.EOF
			}
		}})
		wantError(t, dial(t, new(remote.Dialer), s.Options), question)
		wantOffered(t, s)
	}
}

// A slow TACACS server may have counted the password as wrong.
func TestUnjudgedPasswordIsNotSentAgain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := sshtest.Serve(t, sshtest.Device{Adjust: func(c *ssh.ServerConfig) {
		c.KeyboardInteractiveCallback = nil
		c.PasswordCallback = func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
			cancel()
			<-t.Context().Done()
			return nil, io.EOF
		}
	}})
	d := new(remote.Dialer)
	_, err := d.Dial(ctx, s.Options)
	wantError(t, err, "verdict on the password")
	if wantError(t, dial(t, d, s.Options), "not sent again"); s.Connections() != 1 {
		t.Errorf("%d connections", s.Connections())
	}
}

func serveAgent(t *testing.T, keys ...sshtest.Key) string {
	t.Helper()
	ring := agent.NewKeyring()
	for _, key := range keys {
		if err := ring.Add(agent.AddedKey{PrivateKey: key.Private}); err != nil {
			t.Fatal(err)
		}
	}
	folder, _ := os.MkdirTemp("", "") //nolint:usetesting // a socket's path must be short
	listener, err := net.Listen("unix", filepath.Join(folder, "agent"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(listener.Close(), os.Remove(folder)) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go agent.ServeAgent(ring, conn) //nolint:errcheck // it ends with io.EOF
		}
	}()
	return listener.Addr().String()
}

func TestKeys(t *testing.T) {
	key := sshtest.NewKey(t)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(key.Private, "", []byte("open sesame"))
	if err != nil {
		t.Fatal(err)
	}
	locked := sshtest.Write(t, filepath.Join(t.TempDir(), "locked"), string(pem.EncodeToMemory(block)))
	var many []sshtest.Key
	for range 8 {
		many = append(many, sshtest.NewKey(t))
	}
	crowded, home := serveAgent(t, append(many, key)...), t.TempDir()
	private, _ := os.ReadFile(key.File)
	sshtest.Write(t, filepath.Join(home, ".ssh", "id_ed25519"), string(private))

	for name, c := range map[string]struct {
		dialer                              *remote.Dialer
		file, passphrase, password, failure string
		offered                             []string
	}{
		"file":                   {dialer: &remote.Dialer{AgentSocket: crowded}, file: key.File, offered: []string{"key"}},
		"default file":           {dialer: &remote.Dialer{Home: home}, offered: []string{"key"}},
		"passphrase":             {dialer: &remote.Dialer{}, file: locked, passphrase: "open sesame", offered: []string{"key"}},
		"wrong passphrase":       {dialer: &remote.Dialer{}, file: locked, passphrase: "shut", failure: "password incorrect"},
		"no passphrase":          {dialer: &remote.Dialer{}, file: locked, failure: "needs a passphrase"},
		"missing file":           {dialer: &remote.Dialer{}, file: locked + "x", failure: "cannot read the key"},
		"agent":                  {dialer: &remote.Dialer{AgentSocket: serveAgent(t, many[0], key)}, offered: []string{"key", "key"}},
		"agent holds the file's": {dialer: &remote.Dialer{AgentSocket: crowded}, file: locked, offered: []string{"key"}},
		"crowded agent":          {dialer: &remote.Dialer{AgentSocket: crowded}, failure: "too few tries for 9 keys", offered: slices.Repeat([]string{"key"}, 6)},
		"password before agent":  {dialer: &remote.Dialer{AgentSocket: crowded}, password: sshtest.Password, offered: []string{"keyboard"}},
		"key, then password":     {dialer: &remote.Dialer{}, file: many[0].File, password: sshtest.Password, offered: []string{"key", "keyboard"}},
		"wrong key":              {dialer: &remote.Dialer{}, file: many[0].File, failure: ssh.FingerprintSHA256(many[0].PublicKey()), offered: []string{"key"}},
		"dead agent":             {dialer: &remote.Dialer{AgentSocket: filepath.Join(home, "gone")}, failure: "cannot use the agent"},
		"nothing":                {dialer: &remote.Dialer{}, failure: "the inventory gives no password"},
	} {
		t.Run(name, func(t *testing.T) {
			s := sshtest.Serve(t, sshtest.Device{Key: key.PublicKey(), Adjust: func(c *ssh.ServerConfig) { c.MaxAuthTries = 3 }})
			o := withoutPassword(s)
			if o.KeyFile = c.file; c.passphrase != "" {
				o.Passphrase = secret.Of(c.passphrase)
			}
			if c.password != "" {
				o.Password = secret.Of(c.password)
			}
			if c.failure == "" {
				mustDial(t, c.dialer, o)
			} else {
				wantError(t, dial(t, c.dialer, o), c.failure)
			}
			wantOffered(t, s, c.offered...)
		})
	}
}

func TestHostKeys(t *testing.T) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	second, _ := ssh.NewSignerFromKey(private)
	s := sshtest.Serve(t, sshtest.Device{Adjust: func(c *ssh.ServerConfig) { c.AddHostKey(second) }})
	name, keyText, _ := strings.Cut(s.KnownHost, " ")
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(keyText))
	fingerprint, other := ssh.FingerprintSHA256(key), string(ssh.MarshalAuthorizedKey(sshtest.NewKey(t).PublicKey()))
	for what, c := range map[string]struct {
		known   string
		failure []string
	}{
		"hashed":              {known: knownhosts.HashHostname(name) + " " + keyText},
		"its other key":       {known: name + " " + string(ssh.MarshalAuthorizedKey(second.PublicKey()))},
		"among damaged lines": {known: "junk\r\n# note\r\n" + strings.ReplaceAll(s.KnownHost, "\n", "\r\n")},
		"unknown":             {failure: []string{"unknown", fingerprint, s.Options.KnownHosts + ": " + strings.TrimSpace(s.KnownHost)}},
		"on another port":     {known: "127.0.0.1 " + keyText, failure: []string{"unknown"}},
		"revoked":             {known: s.KnownHost + "@revoked * " + keyText, failure: []string{"revoked", "known_hosts:2"}},
		"changed":             {known: "\n" + name + " " + other, failure: []string{"changed", fingerprint, "known_hosts:2", "ssh-keygen -f", strings.TrimSpace(s.KnownHost)}},
	} {
		t.Run(what, func(t *testing.T) {
			sshtest.Write(t, s.Options.KnownHosts, c.known)
			before := len(s.Offered())
			if c.failure == nil {
				mustDial(t, new(remote.Dialer), s.Options)
				return
			}
			err := dial(t, new(remote.Dialer), s.Options)
			if wantError(t, err, append(c.failure, s.Address)...); len(s.Offered()) > before || errors.Is(err, capture.ErrRejected) {
				t.Errorf("credentials went to a host that is not trusted: %v", err)
			}
		})
	}
	missing := s.Options
	missing.KnownHosts += ".absent"
	wantError(t, dial(t, new(remote.Dialer), missing), "unknown", missing.KnownHosts)
}

func TestLegacyAlgorithms(t *testing.T) {
	for needed, adjust := range map[string]func(*ssh.ServerConfig){
		"diffie-hellman-group1-sha1": func(c *ssh.ServerConfig) { c.KeyExchanges = []string{ssh.InsecureKeyExchangeDH1SHA1} },
		"aes128-cbc":                 func(c *ssh.ServerConfig) { c.Ciphers = []string{ssh.InsecureCipherAES128CBC} },
	} {
		o := sshtest.Serve(t, sshtest.Device{Adjust: adjust}).Options
		wantError(t, dial(t, new(remote.Dialer), o), needed, "legacy_algorithms: true")
		o.LegacyAlgorithms = true
		mustDial(t, new(remote.Dialer), o)
	}
}

func TestJumpHostsAreShared(t *testing.T) {
	key, home := sshtest.NewKey(t), t.TempDir()
	outer, inner := sshtest.Serve(t, sshtest.Device{Key: key.PublicKey()}), sshtest.Serve(t, sshtest.Device{Key: key.PublicKey()})
	sshtest.Write(t, filepath.Join(home, ".ssh", "known_hosts"), outer.KnownHost+inner.KnownHost)
	d := &remote.Dialer{Home: home, User: "me", AgentSocket: serveAgent(t, key)}
	known := filepath.Join(home, "devices")
	var devices []remote.Options
	var lines string
	for range 5 {
		s := sshtest.Serve(t, sshtest.Device{})
		s.Options.Jump, s.Options.KnownHosts = outer.Address+",ssh://you@"+inner.Address, known
		devices, lines = append(devices, s.Options), lines+s.KnownHost
	}
	sshtest.Write(t, known, lines)
	var all sync.WaitGroup
	for _, o := range devices {
		all.Go(func() { mustDial(t, d, o) })
	}
	all.Wait()
	wantOffered(t, outer, "key")
	wantOffered(t, inner, "key")

	conn, err := d.Dial(t.Context(), devices[0])
	if err != nil {
		t.Fatal(err)
	}
	for outer.Cut(); conn.Alive(); {
		time.Sleep(time.Millisecond)
	}
	mustDial(t, d, devices[0])
	wantOffered(t, outer, "key", "key")
	if err := d.Close(); err != nil {
		t.Error(err)
	}
}

func TestJumpHostGetsNoPasswordAndOneTry(t *testing.T) {
	jump, d := sshtest.Serve(t, sshtest.Device{}), &remote.Dialer{AgentSocket: serveAgent(t, sshtest.NewKey(t))}
	for range 3 {
		o := sshtest.Serve(t, sshtest.Device{}).Options
		o.Jump, o.KnownHosts = "me@"+jump.Address, jump.Options.KnownHosts
		wantError(t, dial(t, d, o), "jump host me@"+jump.Address, "rejected", "needs a key")
	}
	wantOffered(t, jump, "key")
}

func TestSilentServer(t *testing.T) {
	key := sshtest.NewKey(t)
	silent := sshtest.Listen(t, key.PublicKey(), func(*sshtest.Server, net.Conn) {})
	jump := sshtest.Serve(t, sshtest.Device{Key: key.PublicKey()})
	for _, through := range []string{"", "me@" + jump.Address} {
		o := silent.Options
		o.Jump, o.KeyFile, o.KnownHosts = through, key.File, jump.Options.KnownHosts
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := new(remote.Dialer).Dial(ctx, o)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantError(t, err, "timed out waiting for the")
	}
}

func TestRunIsBounded(t *testing.T) {
	var s *sshtest.Server
	s = sshtest.Serve(t, sshtest.Device{Session: func(channel ssh.Channel, command string) int {
		echo(channel, command)
		switch command {
		case "hang":
			<-t.Context().Done()
		case "cut":
			s.Cut()
		case "endless":
			for block, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = channel.Stderr().Write(block)
			}
		}
		return 3
	}})
	for command, want := range map[string]string{
		"whole": "", "hang": "timed out waiting for the reply to `hang`",
		"cut": "the connection was cut during the reply to `cut`", "endless": "the reply to `endless` is longer than 32MB",
	} {
		conn, err := new(remote.Dialer).Dial(t.Context(), s.Options)
		if err != nil {
			t.Fatal(err)
		}
		patience := time.Minute
		if command == "hang" {
			patience = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		result, err := conn.Run(ctx, command)
		if cancel(); want != "" {
			wantError(t, err, want)
		} else if err != nil || result.Stdout.String() != command || result.Status != 3 {
			t.Errorf("got %v, %v", result, err)
		}
		if conn.Alive() != (want == "") {
			t.Errorf("after %s, alive is %v", command, conn.Alive())
		}
	}
}
