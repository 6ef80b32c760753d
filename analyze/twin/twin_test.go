package twin_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/scenarios"
)

const manyFlows = "../../testdata/hpcc/clos-16-step"

func TestTableReplacesOnlyAnEarlierImport(t *testing.T) {
	folder := t.TempDir()
	request, table := twin.Request{Paths: []string{manyFlows}, Out: filepath.Join(folder, "clos.yaml")}, filepath.Join(folder, "clos-flows.csv")
	for range 2 {
		if err := twin.Import(t.Context(), request, io.Discard, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	if s, err := scenarios.Load(request.Out, nil); err != nil || len(s.Flows) != 129 || s.Inputs[len(s.Inputs)-1] != table {
		t.Fatalf("the scenario does not read its 129 flows from %s: %v", table, err)
	}
	const mine = "from,to,size\nh0,h1,1MB\n"
	if err := os.WriteFile(table, []byte(mine), 0o600); err != nil {
		t.Fatal(err)
	}
	err := twin.Import(t.Context(), request, io.Discard, io.Discard)
	if kept, _ := os.ReadFile(table); output.ExitCode(err) != output.ExitBadInput || string(kept) != mine {
		t.Errorf("got %v, and the user's table is now %.40q", err, kept)
	}
}

func TestStandardOutputTakesOnlySoManyFlows(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(manyFlows)); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	if err := twin.Import(t.Context(), twin.Request{Paths: []string{folder}}, &printed, io.Discard); err != nil || strings.Count(printed.String(), "- flow:") != 129 {
		t.Errorf("got %v and\n%s", err, &printed)
	}
	flows := "10001\n" + strings.Repeat("0 1 3 100 1000 2\n", 10_001)
	if err := os.WriteFile(filepath.Join(folder, "flow.txt"), []byte(flows), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := twin.Import(t.Context(), twin.Request{Paths: []string{folder}}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "add --out") {
		t.Errorf("got %v", err)
	}
}
