package twin

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/hpcc"
)

// The most flows that a scenario lists itself: when a table can be written beside it, and when not.
const (
	mostListed  = 100
	mostPrinted = 10_000
)

// hpccKey matches a line that every config of the HPCC simulator has, and that no device prints.
var hpccKey = regexp.MustCompile(`(?im)^\s*(TOPOLOGY_FILE|FLOW_FILE|CC_MODE)\s`)

// isHPCC reports whether path is a config of that simulator, or the folder of one.
func isHPCC(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, hpcc.ConfigName)
	}
	file, ok := reread(path)
	return ok && hpccKey.MatchString(file.Text)
}

func importHPCC(request Request, stdout, stderr io.Writer) error {
	imported, err := hpcc.Read(request.Paths[0])
	if err != nil {
		return err
	}
	table, err := tablePath(imported, request.Out)
	if err = errors.Join(err, output.CheckFiles(imported.Inputs, request.Out, table)); err != nil {
		return err
	}
	output.WriteNotes(stderr, imported.Notes)
	written := request.Out
	if table != "" {
		if err := output.WriteFile(table, imported.WriteFlows); err != nil {
			return err
		}
		written += " and " + table
	}
	_, name := filepath.Split(table)
	err = output.WriteTo(request.Out, stdout, func(w io.Writer) error { return imported.WriteScenario(w, name) })
	if err != nil || request.Out == "" {
		return err
	}
	t := output.NewTerminal(stderr)
	t.Line("Wrote " + written + ", with " + output.Plural(imported.Flows(), "flow") + ".")
	return t.Flush()
}

// tablePath returns where the flows go, or nothing when the scenario lists them.
func tablePath(imported *hpcc.Case, out string) (string, error) {
	if out == "" && imported.Flows() > mostPrinted {
		return "", source.Problemf(source.Position{File: imported.Inputs[0]},
			"its %s need a table beside the scenario: add --out SCENARIO.yaml", output.Plural(imported.Flows(), "flow"))
	}
	if out == "" || imported.Flows() <= mostListed {
		return "", nil
	}
	// The user did not name this file, so only an earlier import's may be replaced.
	table := strings.TrimSuffix(out, filepath.Ext(out)) + "-flows.csv"
	if _, err := os.Stat(table); err == nil {
		if old, err := text.Read(table); err != nil || !strings.HasPrefix(old.Text, hpcc.Heading) {
			return "", source.Problemf(source.Position{File: table}, "the flows would replace this file, which import did not write: move it, or choose another --out")
		}
	}
	return table, nil
}
