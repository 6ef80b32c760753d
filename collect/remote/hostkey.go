package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	known "golang.org/x/crypto/ssh/knownhosts"
)

type hostKeyError struct{ error }

// checkHostKey makes config refuse any key that known_hosts does not list for the hop.
func (d *Dialer) checkHostKey(config *ssh.ClientConfig, h *hop) error {
	listed, err := d.hostKeys.get(strings.Join(h.knownHosts, "\n"), func() (*knownhosts.HostKeyDB, error) {
		return knownhosts.NewDB(slices.DeleteFunc(slices.Clone(h.knownHosts), func(file string) bool {
			_, err := os.Stat(file)
			return errors.Is(err, fs.ErrNotExist)
		})...)
	})
	if err != nil {
		return fmt.Errorf("cannot read the known hosts: %w", err)
	}
	name := strings.ToLower(h.address())
	if h.keyAlias != "" {
		name = net.JoinHostPort(strings.ToLower(h.keyAlias), "22") // an alias is listed without a port
	}
	// A host has several keys, and shows the first that is asked for: that must be one that is listed.
	// The other plain kinds follow, so that a host with none of those still shows a fingerprint.
	allowed := config.HostKeyAlgorithms
	config.HostKeyAlgorithms = slices.DeleteFunc(listed.HostKeyAlgorithms(name), func(a string) bool { return !slices.Contains(allowed, a) })
	for _, a := range slices.Concat([]string{ssh.KeyAlgoED25519}, allowed) {
		if !strings.Contains(a, "-cert-") && !slices.Contains(config.HostKeyAlgorithms, a) {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, a)
		}
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		// Only the name counts, as a tunnel has no address.
		if err := listed.HostKeyCallback()(name, &net.TCPAddr{IP: net.IPv4zero}, key); err != nil {
			return hostKeyError{explainHostKey(err, name, key, h.knownHosts)}
		}
		return nil
	}
	return nil
}

func explainHostKey(err error, name string, key ssh.PublicKey, files []string) error {
	shown := key.Type() + " " + ssh.FingerprintSHA256(key)
	if revoked, ok := errors.AsType[*known.RevokedError](err); ok {
		return fmt.Errorf("its host key, %s, is revoked at %s:%d", shown, revoked.Revoked.Filename, revoked.Revoked.Line)
	}
	mismatch, ok := errors.AsType[*known.KeyError](err)
	if !ok {
		return fmt.Errorf("its host certificate, %s, is refused: %w", shown, err)
	}
	line := known.Line([]string{name}, key)
	if len(mismatch.Want) == 0 {
		file := cmp.Or(slices.Concat(files, []string{"a file that known_hosts names"})...)
		return fmt.Errorf("its host key is unknown: %s. If the device shows the same fingerprint, add this line to %s: %s", shown, file, line)
	}
	old := mismatch.Want[0]
	return fmt.Errorf("its host key has changed to %s from the one at %s:%d, so someone may be intercepting the connection. "+
		"If the device shows the new fingerprint, run `%s` and add this line to that file: %s",
		shown, old.Filename, old.Line, shellquote.Join("ssh-keygen", "-f", old.Filename, "-R", known.Normalize(name)), line)
}
