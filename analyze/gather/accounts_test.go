package gather

import (
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
)

// Whatever becomes of the first device, four switches that refuse the password are sent it once in all.
func TestNoFirstDeviceLetsAWrongPasswordFanOut(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	key, right := sshtest.NewKey(t), inventory.Secret{File: write(t, sshtest.Password)}
	refuses := func(c *ssh.ServerConfig) {
		judge := c.PasswordCallback
		c.KeyboardInteractiveCallback = nil
		c.PasswordCallback = func(m ssh.ConnMetadata, _ []byte) (*ssh.Permissions, error) {
			time.Sleep(20 * time.Millisecond) // so that logins which are let through together overlap
			return judge(m, nil)
		}
	}
	hangsUp := func(ssh.Channel, string) int { return 1 }
	for name, c := range map[string]struct {
		first *sshtest.Server
		kind  capture.Kind
	}{
		"is dead":            {sshtest.Listen(t, key.PublicKey(), func(_ *sshtest.Server, conn net.Conn) { _ = conn.Close() }), capture.NXOS},
		"takes a key":        {sshtest.Serve(t, sshtest.Device{Key: key.PublicKey(), Session: hangsUp}), capture.NXOS},
		"is a host, with it": {sshtest.Serve(t, sshtest.Device{Session: hangsUp}), capture.Linux},
	} {
		for _, jumps := range []bool{false, true} {
			servers, jump := []*sshtest.Server{c.first}, sshtest.Serve(t, sshtest.Device{Key: key.PublicKey()})
			for range 4 {
				servers = append(servers, sshtest.Serve(t, sshtest.Device{Adjust: refuses}))
			}
			known := jump.KnownHost
			for _, s := range servers {
				known += s.KnownHost
			}
			common := inventory.SSH{Username: "reader", Password: right, KeyFile: key.File, KnownHosts: write(t, known)}
			if common.Config = write(t, "UserKnownHostsFile "+common.KnownHosts); jumps {
				common.Jump = jump.Address
			}
			var targets []target
			for i, s := range servers {
				own := common
				own.Port = s.Options.Port
				targets = append(targets, target{Name: fmt.Sprint("d", i), Kind: capture.NXOS, Address: s.Options.Address, SSH: &own})
			}
			targets[0].Kind = c.kind
			f := must(newFleet(t.Context(), targets, Request{}, io.Discard))
			f.pollWays(t.Context(), f.devices[0], f.devices[0].ways, endless)
			f.poll(t.Context(), endless)
			f.record(f.poll(t.Context(), endless))
			f.close()
			var passwords []string
			for _, s := range servers[1:] {
				passwords = append(passwords, slices.DeleteFunc(s.Offered(), func(method string) bool { return method == "key" })...)
			}
			if len(passwords) != 1 || slices.Contains(jump.Offered(), "password") || slices.Contains(jump.Offered(), "keyboard") {
				t.Errorf("the first %s, jump %t: the switches got %v, and the jump host %v: %v", name, jumps, passwords, jump.Offered(), f.failures(1))
			}
		}
	}
}
