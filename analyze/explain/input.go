package explain

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// inputs are the files of a request, sorted by what they hold.
type inputs struct {
	scenario *scenarios.Scenario
	builtIn  string
	config   *nxos.Config
	table    []counter.Port
	// tableFile may be the config's own, when one paste holds both.
	tableFile text.File
	files     []string
	notes     []source.Problem
}

func (in *inputs) names() []string {
	if in.builtIn != "" {
		return append([]string{in.builtIn + " (built in)"}, in.files...)
	}
	return in.files
}

// A scenario is told from a paste by the key that every one must have.
var topologyKey = regexp.MustCompile(`(?im)^[\s{]*"?topology\b.*:`)

func readInputs(paths []string, set []scenarios.Override) (*inputs, error) {
	in := &inputs{}
	var problems []error
	for _, path := range paths {
		if entries, err := os.ReadDir(path); err == nil && !isBuiltIn(path) {
			problems = append(problems, in.addFolder(path, entries))
		} else {
			problems = append(problems, in.add(path, set))
		}
	}
	if err := errors.Join(problems...); err != nil || in.scenario == nil {
		return in, err
	}
	variation := scenarios.Variation{Config: in.config}
	if in.table != nil {
		variation.Counters = []scenarios.CounterFile{{File: in.tableFile}}
	}
	var err error
	if in.scenario, err = in.scenario.Vary(variation); err != nil {
		return nil, err
	}
	in.files, in.notes = slices.Concat(in.scenario.Inputs, in.files), slices.Concat(in.notes, in.scenario.Notes)
	return in, nil
}

func isBuiltIn(name string) bool {
	return slices.ContainsFunc(scenarios.BuiltIns(), func(b scenarios.BuiltIn) bool { return b.Name == name })
}

func (in *inputs) add(path string, set []scenarios.Override) error {
	_, statErr := os.Stat(path)
	extension := strings.ToLower(filepath.Ext(path))
	if isBuiltIn(path) || statErr != nil || extension == ".yaml" || extension == ".yml" {
		return in.addScenario(path, func() (*scenarios.Scenario, error) { return scenarios.Load(path, set) })
	}
	file, err := text.Read(path)
	switch {
	case err != nil:
		return err
	case isPaste(file):
		return in.addPaste(file)
	case topologyKey.MatchString(file.Text):
		return in.addScenario(path, func() (*scenarios.Scenario, error) { return scenarios.Parse(file, set) })
	default:
		return source.Problemf(source.Position{File: path}, "this is not a scenario, an NX-OS QoS config or a PFC table: "+
			"paste `show running-config` or `show interface priority-flow-control`")
	}
}

// addFolder takes the pastes in a folder, and names the files that it passes over.
func (in *inputs) addFolder(folder string, entries []os.DirEntry) error {
	var problems []error
	pastes := 0
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if file, err := text.Read(path); err == nil && isPaste(file) {
			problems, pastes = append(problems, in.addPaste(file)), pastes+1
		} else {
			in.notes = append(in.notes, source.Problem{At: source.Position{File: path}, Message: "skipped: not an NX-OS QoS config or a PFC table"})
		}
	}
	if pastes == 0 {
		return source.Problemf(source.Position{File: folder}, "this folder holds no NX-OS QoS config or PFC table: name a scenario file itself")
	}
	return errors.Join(problems...)
}

func isPaste(file text.File) bool { return nxos.HoldsConfig(file) || nxos.HoldsPFCTable(file) }

func (in *inputs) addScenario(path string, load func() (*scenarios.Scenario, error)) error {
	scenario, err := load()
	switch {
	case err != nil:
		return err
	case in.scenario != nil:
		return source.Problemf(source.Position{File: path}, "this is a second scenario: explain one at a time")
	case isBuiltIn(path) && len(scenario.Inputs) == 0:
		in.builtIn = path
	}
	in.scenario = scenario
	return nil
}

func (in *inputs) addPaste(file text.File) error {
	const second = "%s holds %s already, and nothing says how the two switches are cabled: " +
		"explain one at a time, or name both in a scenario"
	at := source.Position{File: file.Name}
	var configErr, tableErr error
	in.files = append(in.files, file.Name)
	if nxos.HoldsConfig(file) {
		if in.config != nil {
			return source.Problemf(at, second, in.config.Name, "a config")
		}
		in.config, configErr = nxos.ReadConfig(file)
	}
	if nxos.HoldsPFCTable(file) {
		if in.table != nil {
			return source.Problemf(at, second, in.tableFile.Name, "a PFC table")
		}
		in.tableFile = file
		in.table, tableErr = nxos.ReadPFCTable(file)
	}
	return errors.Join(configErr, tableErr)
}
