// Package inventory is the file that says which devices to collect from, and how to reach them.
// Start at Load; Inventory.YAML writes one.
package inventory

import (
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/source"
)

// An Inventory lists devices in the order typed, each with the defaults filled in.
type Inventory struct{ Targets []Target }

// A Target is one device. A zero value means the default.
type Target struct {
	Name    string
	Kind    capture.Kind
	Address string        // Load makes it the name if it is not given
	Timeout time.Duration // for one round
	SSH     *SSH          // nil if it is not polled that way
	SNMP    *SNMP
	At      source.Position
}

// SSH is how to log in. What is left out comes from ssh_config.
type SSH struct {
	Port                 int
	Username             string
	Password, Passphrase Secret
	// In a file, these paths are relative to it.
	KeyFile, KnownHosts, Config string
	Jump                        string // as ProxyJump takes it
	LegacyAlgorithms, Sudo      bool
}

// SNMP is how to ask an agent.
type SNMP struct {
	Port                       int
	Version                    string // 2c or 3; Load makes it 3 if there is a user
	Community                  Secret
	User                       string
	AuthProtocol, PrivProtocol string // in lower case
	AuthPassword, PrivPassword Secret
}

// A Secret says where a secret is to be found. At most one of its places is set.
type Secret struct {
	Env, File string
	Prompt    bool
	At        source.Position
}

// IsSet reports whether the inventory names a place.
func (s Secret) IsSet() bool { return s.Env != "" || s.File != "" || s.Prompt }

// A key ties a name in the file to a field, for reading and writing alike.
type key struct {
	name  string
	value value
}

func (t *Target) keys() []key {
	return []key{
		{"kind", choice[capture.Kind]{&t.Kind, []string{string(capture.NXOS), string(capture.Linux)}}},
		{"address", word{&t.Address, hostName, "a host name or an IP address, with no user or port"}},
		{"timeout", duration{&t.Timeout}},
		{"ssh", block[SSH]{&t.SSH, (*SSH).keys}},
		{"snmp", block[SNMP]{&t.SNMP, (*SNMP).keys}},
	}
}

func (s *SSH) keys() []key {
	return []key{
		{"port", port{&s.Port}},
		{"username", word{&s.Username, oneLine, "a user's name"}},
		{"password", &s.Password},
		{"key_file", file{&s.KeyFile}},
		{"passphrase", &s.Passphrase},
		{"known_hosts", file{&s.KnownHosts}},
		{"config", file{&s.Config}},
		{"jump", word{&s.Jump, jumpHosts, "[user@]host[:port], or several joined by commas"}},
		{"legacy_algorithms", flag{&s.LegacyAlgorithms}},
		{"sudo", flag{&s.Sudo}},
	}
}

func (s *SNMP) keys() []key {
	return []key{
		{"port", port{&s.Port}},
		{"version", choice[string]{&s.Version, []string{"2c", "3"}}},
		{"community", &s.Community},
		{"user", word{&s.User, oneLine, "a user's name"}},
		{"auth_protocol", choice[string]{&s.AuthProtocol, []string{"md5", "sha", "sha224", "sha256", "sha384", "sha512"}}},
		{"auth_password", &s.AuthPassword},
		{"priv_protocol", choice[string]{&s.PrivProtocol, []string{"des", "aes", "aes192", "aes256", "aes192c", "aes256c"}}},
		{"priv_password", &s.PrivPassword},
	}
}
