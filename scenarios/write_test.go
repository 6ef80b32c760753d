package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/scenarios"
)

func TestRewriteKeepsEveryBuiltIn(t *testing.T) {
	for _, builtIn := range scenarios.BuiltIns() {
		folder := t.TempDir()
		files, _ := scenarios.BuiltInFiles(builtIn.Name)
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		latency := scenarios.Override{Path: "nic.latency", Value: "700ns"}
		s, err := scenarios.Load(filepath.Join(folder, builtIn.Name+".yaml"), []scenarios.Override{latency})
		if err != nil {
			t.Fatal(err)
		}
		file, err := s.Rewrite(filepath.Join(folder, "elsewhere", "copy.yaml"), map[scenarios.Override]string{latency: "why"})
		if err != nil {
			t.Fatal(builtIn.Name, err)
		}
		again, err := scenarios.Parse(file, nil)
		if err != nil || len(again.Flows) != len(s.Flows) || len(again.Expect) != len(s.Expect) || len(again.Inputs) != len(files)-1 ||
			strings.Count(file.Text, "# why") != 1 || !strings.Contains(file.Text, "latency: 700ns # why\n") {
			t.Errorf("%s: %v\n%s", builtIn.Name, err, file.Text)
		}
	}
}

func TestRewriteRefusesAnOverrideThatWouldLose(t *testing.T) {
	path := filepath.Join(t.TempDir(), "narrow.yaml")
	const yaml = "topology: {star: {hosts: 2, rate: 40G}}\nswitches.s0.ecn.kmin: 10KB\ntraffic: [{flow: {from: h0, to: h1, size: 1KB}}]"
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Load(path, []scenarios.Override{{Path: "switch.ecn.kmin", Value: "20KB"}})
	if err != nil {
		t.Fatal(err)
	}
	if file, err := s.Rewrite(path, nil); err == nil {
		t.Error(file.Text)
	}
}
