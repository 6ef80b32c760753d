package nxos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
)

// sample reads text from a real switch, which is kept outside the project.
func sample(t *testing.T, path string) text.File {
	t.Helper()
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	f, err := text.Read(filepath.Join(shared, path))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

const (
	samples   = "samples/switch/nxos/"
	forumPost = "background/004_a919edad3f8afd56.txt"
)

func TestRealConfigs(t *testing.T) {
	const n5624q = `dscp.0=5 dscp.48=5 dscp.24=3 dscp.26=3 classes.3.cos=3 classes.5.cos=6 classes.5.strict=1 classes.3.weight=100
		classes.0.weight=0 classes.3.pfc.enabled=true classes.3.ecn.kmin=1000 classes.3.ecn.kmax=3000 voq.limit=327.68KB marker.proxy.drain=39.9Gbps`
	for _, test := range []struct{ path, port, want, notUnderstood string }{
		{samples + "n5624q_running_config_pasted.txt", "", n5624q, ""},
		{forumPost, "", n5624q, ""},
		{
			samples + "n3132_6.0_running_config_rdma.txt", "Ethernet1/3/1",
			`cos.3=3 classes.3.pfc.enabled=true classes.3.pfc.xoff=46.8KB classes.3.pfc.xon=34.32KB classes.3.pfc.headroom=55.12KB
			classes.3.mtu=2.24KB classes.0.mtu=9.216KB classes.3.weight=50 classes.0.weight=50 classes.3.ecn.enabled=`,
			"hardware profile pfc mmu buffer-reservation 40",
		},
		{
			samples + "n93180ycfx3_generated_config_rdma.txt", "Ethernet1/1",
			`cos.3=3 cos.7=7 classes.3.pfc.enabled=true classes.3.ecn.kmin=300KB classes.3.ecn.kmax=300KB classes.3.ecn.pmax=100%
			classes.3.mtu=9.216KB classes.3.weight=50 classes.0.weight=48 classes.7.weight=2`, "",
		},
		{
			samples + "n9k_fx2_typed_config_roce.txt", "Ethernet1/54",
			`dscp.26=5 dscp.48=6 classes.5.cos=5 classes.5.pfc.xoff=114.688KB classes.5.ecn.kmin=400KB classes.5.ecn.kmax=800KB classes.5.ecn.pmax=5%
			classes.5.ecn.weight=7 classes.6.strict=2 classes.7.strict=1 classes.0.weight=15 watchdog.enabled=true`,
			"hardware qos nodrop-queue-thresholds Queue-green 1000;shape min 0 mbps max 50000 mbps",
		},
	} {
		t.Run(filepath.Base(test.path), func(t *testing.T) {
			content := sample(t, test.path).Text
			for _, form := range []string{content, mangle(content, strings.TrimSpace)} {
				c := mustRead(t, form)
				expect(t, values(c, test.port, forty), test.want)
				if got := strings.Join(linesWith(c, NotUnderstood), ";"); got != test.notUnderstood {
					t.Errorf("not understood: %s", got)
				}
			}
		})
	}
}

func TestOtherRealOutputIsNoConfig(t *testing.T) {
	for _, name := range []string{
		"n9k_10x_show_interface.txt", "n9k_10x_show_interface_counters_errors.txt", "n9k_10x_show_lldp_neighbors_detail.txt",
		"n5596_7.1_show_version.txt", "n5500_show_queuing_interface_nodrop.txt", "show_port_channel_summary.txt",
	} {
		if f := sample(t, samples+name); HoldsConfig(f) {
			t.Errorf("%s was taken for one", name)
		}
	}
}
