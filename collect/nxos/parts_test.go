package nxos_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

func everySetting(c *nxos.Config, name string) (values []string) {
	platform, _ := profile.FindPlatform(profile.Generic)
	port := platform.Port(40 * unit.Gbps)
	c.ApplyPort(&port, name, 40*unit.Gbps)
	for field := range setting.All(&port) {
		values = append(values, field.Text())
	}
	return values
}

func TestQoSTextReadsBackTheSame(t *testing.T) {
	patterns := [][]string{{"testdata/nexus5600.txt"}, {"testdata/nexus9000.txt"}, {"testdata/shown9000.txt"}}
	if shared := os.Getenv("ROCELAB_SHARED"); shared != "" {
		in := func(name string) string { return filepath.Join(shared, "samples/switch/nxos", name) }
		patterns = append(patterns, []string{in("n3132*")}, []string{in("n93180*")}, []string{in("n9k_fx2_typed*")},
			[]string{in("*class_map*"), in("*policy_map*"), in("*running_config_interface*")})
	}
	for _, parts := range patterns {
		var files []text.File
		for _, pattern := range parts {
			paths, _ := filepath.Glob(pattern)
			file, err := text.Read(strings.Join(paths, ""))
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		whole, err := nxos.ReadConfigParts(files)
		if err != nil {
			t.Fatal(err)
		}
		copied, err := nxos.ReadConfig(text.File{Name: "copy", Text: whole.QoSText()})
		if err != nil {
			t.Fatalf("%s: %v", parts, err)
		}
		for _, port := range append(whole.Ports(), nxos.Port{}) {
			if !slices.Equal(everySetting(whole, port.Name), everySetting(copied, port.Name)) {
				t.Errorf("%s: the copy gives %q other settings", parts, port.Name)
			}
		}
	}
}
