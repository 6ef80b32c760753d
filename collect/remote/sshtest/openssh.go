package sshtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

const sshd = "/usr/sbin/sshd"

// OpenSSH serves each connection with the real sshd, which lets the present user in by key, and
// reads none of that user's files. More holds lines of sshd_config. Without sshd, the test is skipped.
func OpenSSH(t testing.TB, key Key, more string) *Server {
	t.Helper()
	if _, err := os.Stat(sshd); err != nil {
		t.Skip("OpenSSH's sshd is not installed")
	}
	me, err := user.Current()
	if err == nil && me.Uid == "0" {
		err = os.MkdirAll("/run/sshd", 0o755) // root's sshd needs it, and only the system's service makes it
	}
	if err != nil {
		t.Fatal(err)
	}
	home, hostKey := t.TempDir(), NewKey(t)
	config := Write(t, filepath.Join(home, "sshd_config"), fmt.Sprintf(`%s
HostKey %q
AuthorizedKeysFile %q
SetEnv "HOME=%s"
StrictModes no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
PrintLastLog no
PrintMotd no
PermitOpen 127.0.0.1:*
`, more, hostKey.File, Write(t, filepath.Join(home, "authorized_keys"), string(ssh.MarshalAuthorizedKey(key.PublicKey()))), home))
	if complaint, err := exec.Command(sshd, "-t", "-f", config).CombinedOutput(); err != nil {
		t.Fatalf("sshd: %v: %s", err, complaint)
	}
	// In inetd mode sshd needs no port of its own, which another program could take first.
	server := Listen(t, hostKey.PublicKey(), func(_ *Server, conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			return
		}
		defer socket.Close() //nolint:errcheck // sshd has its own copy
		command := exec.CommandContext(t.Context(), sshd, "-i", "-f", config, "-E", os.DevNull)
		command.Stdin, command.Stdout = socket, socket
		_ = conn.Close()
		_ = command.Run() // the client sees any failure
	})
	server.Options.Username, server.Options.KeyFile = me.Username, key.File
	return server
}
