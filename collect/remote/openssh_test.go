package remote_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
)

func TestOpenSSHBySSHConfig(t *testing.T) {
	key, home := sshtest.NewKey(t), t.TempDir()
	jump, host := sshtest.OpenSSH(t, key, ""), sshtest.OpenSSH(t, key, "")
	sshtest.Write(t, filepath.Join(home, ".ssh", "known_hosts"), jump.KnownHost+host.KnownHost)
	sshtest.Write(t, filepath.Join(home, ".ssh", "config"), fmt.Sprintf(
		"Host gate\n Port %d\nHost node\n Port %d\n ProxyJump gate\nHost *\n HostName 127.0.0.1\n IdentityFile %s\n",
		jump.Options.Port, host.Options.Port, key.File))
	d := &remote.Dialer{Home: home, User: host.Options.Username}
	defer d.Close() //nolint:errcheck // it cannot fail
	conn, err := d.Dial(t.Context(), remote.Options{Address: "node"})
	if err != nil {
		t.Fatal(err)
	}
	result, err := conn.Run(t.Context(), "echo out; echo err >&2; exit 5")
	if err != nil || result.Stdout.String() != "out\n" || result.Stderr.String() != "err\n" || result.Status != 5 || jump.Connections() != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOpenSSHAllowsFewTries(t *testing.T) {
	key := sshtest.NewKey(t)
	o := sshtest.OpenSSH(t, key, "MaxAuthTries 2").Options
	o.KeyFile = ""
	err := dial(t, &remote.Dialer{AgentSocket: serveAgent(t, sshtest.NewKey(t), sshtest.NewKey(t), key)}, o)
	if wantError(t, err, "too few tries for 3 keys"); !errors.Is(err, capture.ErrRejected) {
		t.Errorf("got %v", err)
	}
}

// This is all that NX-OS 6 and 7 offer.
func TestOpenSSHWithLegacyAlgorithms(t *testing.T) {
	private, _ := rsa.GenerateKey(rand.Reader, 1024)
	block, _ := ssh.MarshalPrivateKey(private, "")
	public, _ := ssh.NewPublicKey(&private.PublicKey)
	file := sshtest.Write(t, filepath.Join(t.TempDir(), "rsa"), string(pem.EncodeToMemory(block)))
	for needed, lines := range map[string]string{
		"ssh-rsa":                     "",
		"diffie-hellman-group14-sha1": "KexAlgorithms diffie-hellman-group14-sha1\nCiphers aes128-cbc\nMACs hmac-sha1",
	} {
		s := sshtest.OpenSSH(t, sshtest.NewKey(t), "HostKeyAlgorithms ssh-rsa\nHostKey "+file+"\n"+lines)
		sshtest.Write(t, s.Options.KnownHosts, knownhosts.Line([]string{s.Address}, public))
		wantError(t, dial(t, new(remote.Dialer), s.Options), needed, "legacy_algorithms: true")
		s.Options.LegacyAlgorithms = true
		mustDial(t, new(remote.Dialer), s.Options)
	}
}
