package remote

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// legacyAlgorithms are what old NX-OS releases need: SHA-1 and CBC. None of them needs RC4.
func legacyAlgorithms() ssh.Algorithms {
	old := ssh.InsecureAlgorithms()
	old.Ciphers = slices.DeleteFunc(old.Ciphers, func(name string) bool { return strings.HasPrefix(name, "arcfour") })
	return old
}

func offerAlgorithms(config *ssh.ClientConfig, legacy bool) {
	safe, old := ssh.SupportedAlgorithms(), ssh.Algorithms{}
	if legacy {
		old = legacyAlgorithms()
	}
	config.KeyExchanges = slices.Concat(safe.KeyExchanges, old.KeyExchanges)
	config.Ciphers = slices.Concat(safe.Ciphers, old.Ciphers)
	config.MACs = slices.Concat(safe.MACs, old.MACs)
	config.HostKeyAlgorithms = slices.Concat(safe.HostKeys, old.HostKeys)
}

func explainHandshake(err error, legacy bool) error {
	if untrusted, ok := errors.AsType[hostKeyError](err); ok {
		return untrusted
	}
	if errors.Is(err, io.EOF) {
		return errors.New("it closed the connection during the login, as a device does when all its sessions are taken")
	}
	mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	if !ok {
		return err
	}
	old := legacyAlgorithms()
	for _, name := range slices.Concat(old.KeyExchanges, old.Ciphers, old.MACs, old.HostKeys) {
		if !legacy && slices.Contains(mismatch.RequestedAlgorithms, name) {
			return fmt.Errorf("its %s needs the outdated %s: set legacy_algorithms: true for it", mismatch.What, name)
		}
	}
	return fmt.Errorf("rocelab has none of its algorithms for the %s: %.300q", mismatch.What, strings.Join(mismatch.RequestedAlgorithms, " "))
}
