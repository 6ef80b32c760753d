package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/rocelab/rocelab/collect/secret"
)

// A keyFile is a private key's path, and the digest of the passphrase that it is opened with.
type keyFile struct {
	path       string
	passphrase [sha256.Size]byte
}

// An identity is what a key file gives. One that cannot sign may still name a key that the agent holds.
type identity struct {
	signers []ssh.Signer
	public  ssh.PublicKey
}

func readIdentity(path string, passphrase secret.Text) (id identity, err error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return id, fmt.Errorf("cannot read the key: %w", err)
	}
	signer, err := ssh.ParsePrivateKey(pem)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		id.public, err = locked.PublicKey, errors.New("it needs a passphrase: give one in the inventory, or add the key to the agent")
		if passphrase.IsSet() {
			signer, err = ssh.ParsePrivateKeyWithPassphrase(pem, []byte(passphrase.Reveal()))
		}
	}
	if err != nil {
		for _, file := range []string{path, path + ".pub"} {
			if id.public == nil {
				id.public = readPublicKey(file)
			}
		}
		return id, fmt.Errorf("cannot use the key %s: %w", path, err)
	}
	id.signers = []ssh.Signer{signer}
	if certificate, ok := readPublicKey(path + "-cert.pub").(*ssh.Certificate); ok {
		if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
			id.signers = []ssh.Signer{certified, signer}
		}
	}
	return id, nil
}

// readPublicKey returns nil if there is none.
func readPublicKey(path string) ssh.PublicKey {
	line, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(line)
	return key
}

// keysBeforePassword leaves the password one of the three tries that NX-OS allows by default.
const keysBeforePassword = 2

// gatherKeys finds the keys to offer, likeliest first: each one that is refused counts against the
// server's MaxAuthTries. So the agent's and the default keys are left out if there is a password.
func (d *Dialer) gatherKeys(ctx context.Context, p *proof, h *hop) error {
	held := sync.OnceValue(func() []ssh.Signer { return p.askAgent(ctx, h.agentSocket) })
	addFile := func(path string) error {
		id, err := d.keys.get(keyFile{path, sha256.Sum256([]byte(h.passphrase.Reveal()))}, func() (identity, error) {
			return readIdentity(path, h.passphrase)
		})
		if id.public != nil && id.signers == nil {
			if i := slices.IndexFunc(held(), signsFor(id.public)); i >= 0 {
				id.signers, err = held()[i:i+1], nil
			}
		}
		if p.offer(id.signers); err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.unusable = err
		}
		return err
	}
	for _, path := range h.keyFiles {
		if err := addFile(path); err != nil && h.keyNamed {
			return err
		}
	}
	if h.password.IsSet() {
		p.keys = p.keys[:min(len(p.keys), keysBeforePassword)]
		return nil
	}
	if !h.onlyKeyFiles {
		p.offer(held())
	}
	if h.keyFiles == nil || h.isJump && !h.onlyKeyFiles {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			_ = addFile(d.inSSHFolder(name)) // noted as unusable
		}
	}
	return nil
}

func signsFor(key ssh.PublicKey) func(ssh.Signer) bool {
	return func(s ssh.Signer) bool { return bytes.Equal(s.PublicKey().Marshal(), key.Marshal()) }
}

func (p *proof) offer(signers []ssh.Signer) {
	for _, s := range signers {
		if !slices.ContainsFunc(p.keys, signsFor(s.PublicKey())) {
			p.keys = append(p.keys, s)
		}
	}
}

// askAgent returns keys that can sign until ctx ends.
func (p *proof) askAgent(ctx context.Context, socket string) (held []ssh.Signer) {
	if socket == "" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		held, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		p.unusable = fmt.Errorf("cannot use the agent: %w", err)
	}
	return held
}
