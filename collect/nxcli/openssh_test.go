package nxcli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
	"github.com/rocelab/rocelab/collect/text"
)

// realSwitches name the sample that answers each command.
var realSwitches = map[string]map[string]string{
	"Nexus 9000, read-only": {
		nxcli.ShowVersion:                       "n9k_10x_show_version.txt",
		"show interface":                        "n9k_10x_show_interface.txt",
		"show interface counters errors | json": "n9k_10x_show_interface_counters_errors.json",
		"show queuing | json":                   "n9k_show_queuing_interface_fixture.json",
		"show lldp neighbors detail | json":     "n9k_10x_show_lldp_neighbors_detail.json",
		"show cdp neighbors detail":             "show_cdp_neighbors_detail.txt",
		"show port-channel summary":             "show_port_channel_summary.txt",
		"show class-map":                        "n9k_10x_show_class_map.txt",
		"show policy-map":                       "n9k_10x_show_policy_map.txt",
	},
	"Nexus 5500": {
		nxcli.ShowVersion:        "n5596_7.1_show_version.txt",
		showPFC:                  "n5500_show_interface_pfc.txt",
		"show queuing interface": "n5500_show_queuing_interface_nodrop.txt",
		"show interface | json":  "nxosv_7.3_show_interface.json",
		nxcli.ShowConfig:         "n3132_6.0_running_config_rdma.txt",
	},
}

// The switch is a script on sshd's terminal, which echoes and ends lines as a real one does.
func TestOpenSSHReplaysRealSwitches(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	key := sshtest.NewKey(t)
	jump := sshtest.OpenSSH(t, key, "")
	for name, samples := range realSwitches {
		folder, want := t.TempDir(), map[string]string{}
		script := "echo 'Authorised use only ###'\nwhile printf 'leaf1# '; read -r line; do case $line in\n"
		for command, sample := range samples {
			file, err := text.Read(filepath.Join(shared, "samples/switch/nxos", sample))
			if err != nil {
				t.Fatal(err)
			}
			want[command] = strings.TrimRight(file.Text, "\n") + "\n"
			script += fmt.Sprintf("'%s') cat '%s';;\n", command, sshtest.Write(t, filepath.Join(folder, sample), want[command]))
		}
		script += "terminal*) ;;\n*running*) echo '% Permission denied for the role';;\n*) echo '% Invalid command';;\nesac; done\n"
		s := sshtest.OpenSSH(t, key, "ForceCommand sh "+sshtest.Write(t, filepath.Join(folder, "switch"), script))
		sshtest.Write(t, s.Options.KnownHosts, s.KnownHost+jump.KnownHost)
		if config, ok := want[nxcli.ShowConfig]; ok {
			want[nxcli.ShowConfig] = nxos.KeepQoS(config)
		}
		for _, s.Options.Jump = range []string{"", s.Options.Username + "@" + jump.Address} {
			dialer := new(remote.Dialer)
			p := nxcli.New(dialer, s.Options)
			got := sshtest.Poll(t, p, true)
			for command, text := range want {
				if got[command].Text != text || text == "" {
					t.Errorf("%s, jump %q: `%s` gave %d bytes, want %d: %s", name, s.Options.Jump, command, len(got[command].Text), len(text), got[command].Unknown)
				}
			}
			_, _ = p.Close(), dialer.Close()
		}
	}
	if jump.Connections() != len(realSwitches) {
		t.Errorf("%d connections to the jump host", jump.Connections())
	}
}
