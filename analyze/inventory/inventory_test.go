package inventory

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, content string) (*Inventory, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lab.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestDefaultsAndRoundTrip(t *testing.T) {
	first, err := load(t, strings.ReplaceAll(`defaults:
  timeout: 20s
  ssh: {username: monitor, password: {env: WORD}}
  snmp: {user: u, auth_protocol: SHA-256, auth_password: {file: auth}}
targets:
  leaf1: 192.0.2.1
  leaf2: {ssh: {port: 2222, password: none}, snmp: false}
  node1: {Kind: Linux}
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	leaf1, leaf2, node1 := first.Targets[0], first.Targets[1], first.Targets[2]
	if leaf1.Address != "192.0.2.1" || leaf1.SSH.Port != 0 || leaf1.SSH.Password.Env != "WORD" || leaf1.SNMP.Version != "3" ||
		leaf1.SNMP.AuthProtocol != "sha256" || !filepath.IsAbs(leaf1.SNMP.AuthPassword.File) ||
		leaf2.SSH.Username != "monitor" || leaf2.SSH.Password.IsSet() || leaf2.SNMP != nil ||
		node1.Address != "node1" || node1.SNMP != nil || node1.Timeout != 20*time.Second {
		t.Errorf("got %s", first.YAML())
	}
	if second, err := load(t, first.YAML()); err != nil || second.YAML() != first.YAML() {
		t.Errorf("%s does not read back: %v", first.YAML(), err)
	}
}

func TestFaultsNameTheirLineAndNoSecret(t *testing.T) {
	for target, want := range map[string]string{
		"a: {ssh: {password: tr0ub4dor}}":          "never hold it",
		"a: {ssh: {password: a,tr0ub4dor}}":        "space after the colon",
		"a: {ssh: {password: \"tr0ub4dor}}":        "not valid YAML",
		"a: {ssh: {password: *tr0ub4dor}}":         "not valid YAML",
		"a: {ssh: {pasword: tr0ub4dor}}":           "password",
		"a: {address: \"me:tr0ub4dor@192.0.2.1\"}": "host name or an IP address",
		"a: {address: -oProxyCommand}":             "host name or an IP address",
		"a: {snmp: {version: 2c}}":                 "needs a community",
		"a: {ssh: false}":                          "polled in no way",
		"../a: {}":                                 "cannot name a target",
	} {
		_, err := load(t, "targets:\n  "+target+"\n")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "lab.yaml:2") || strings.Contains(err.Error(), "tr0ub") {
			t.Errorf("%s: got %v, want %q", target, err, want)
		}
	}
}
