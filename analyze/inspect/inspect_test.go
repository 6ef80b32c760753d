package inspect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/inspect"
	"github.com/rocelab/rocelab/analyze/output"
)

const madeUpLab = "../../testdata/lab"

func do(t *testing.T, format output.Format, paths ...string) (string, error) {
	t.Helper()
	var stdout strings.Builder
	err := inspect.Do(t.Context(), inspect.Request{Paths: paths, Format: format}, &stdout)
	return stdout.String(), err
}

func TestJobsClassIsTracedToItsQueue(t *testing.T) {
	type fact[T any] struct{ Value T }
	var document struct {
		Classes []struct {
			Host, Switch, Port string
			DSCP               int
			Priority           fact[int]
			Group              fact[int]  `json:"qos_group"`
			NoDrop             fact[bool] `json:"no_drop"`
		} `json:"job_classes"`
	}
	printed, err := do(t, output.JSON, madeUpLab)
	if err != nil || json.Unmarshal([]byte(printed), &document) != nil || len(document.Classes) != 2 {
		t.Fatalf("got %v and\n%s", err, printed)
	}
	c := document.Classes[1]
	if c.Host != "node2" || c.Switch != "leaf1" || c.Port != "Ethernet1/2" || c.DSCP != 106>>2 || c.Priority.Value != 3 || c.Group.Value != 3 || !c.NoDrop.Value {
		t.Errorf("got %+v", c)
	}
	if strings.Contains(printed, "SECRET") {
		t.Error("the JSON holds a secret")
	}
}

func TestEveryLineThatIsNotModelledIsListed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "leaf1.txt")
	config := "interface Ethernet1/1\n  mtu 9216\n" + strings.Repeat("interface nve1\n", 6)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if printed, err := do(t, output.Text, path); err != nil || strings.Count(printed, "`interface nve1`") != 6 {
		t.Errorf("got %v and\n%s", err, printed)
	}
}

func TestEverySampleIsReadOrRefused(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	refused := map[string]string{"n9k_gnmi_openconfig_interface_counters.json": "gNMI", "infiniband-erf.pcap": "InfiniBand"}
	for _, folder := range []string{"switch/nxos", "roce/counters", "roce/nic-config", "roce/pcap"} {
		folder = filepath.Join(shared, "samples", folder)
		entries, err := os.ReadDir(folder)
		if _, wholeErr := do(t, output.Text, folder); err != nil || wholeErr != nil {
			t.Fatal(err, wholeErr)
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			text, err := do(t, output.Text, path)
			if reason, isRefused := refused[entry.Name()]; isRefused {
				if output.ExitCode(err) != output.ExitBadInput || !strings.Contains(err.Error(), reason) {
					t.Errorf("%s: got %v", path, err)
				}
				continue
			}
			document, _ := do(t, output.JSON, path)
			if lines := strings.Count(text, "\n"); err != nil || lines < 4 || lines > 60 || !json.Valid([]byte(document)) {
				t.Errorf("%s: got %v and\n%s", path, err, text)
			}
		}
	}
}
