package explain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// inputs are the files of a request, sorted by what they hold.
type inputs struct {
	scenario *scenarios.Scenario
	builtIn  string
	lab      *collect.Lab
	paths    []string // as they were given
	files    []string
	notes    []source.Problem
}

func (in *inputs) names() []string {
	if in.builtIn != "" {
		return append([]string{in.builtIn + " (built in)"}, in.files...)
	}
	return in.files
}

// A scenario is told from a paste by the key that every one must have.
var topologyKey = regexp.MustCompile(`(?im)^[\s{]*"?topology\b.*:`)

func readInputs(ctx context.Context, paths []string, set []scenarios.Override) (*inputs, error) {
	var (
		in       = &inputs{paths: paths}
		problems []error
		unopened []string
		opened   []text.File // a pipe can be read only once
	)
	for _, path := range paths {
		info, err := os.Stat(path)
		extension := strings.ToLower(filepath.Ext(path))
		if err != nil || extension == ".yaml" || extension == ".yml" { // what is on disk wins over a built-in of its name
			problems = append(problems, in.addScenario(path, func() (*scenarios.Scenario, error) { return scenarios.Load(path, set) }))
			continue
		}
		switch file, err := text.Read(path); {
		case err != nil && (info.IsDir() || info.Mode().IsRegular()): // a folder, or a capture
			unopened = append(unopened, path)
		case err != nil:
			problems = append(problems, err)
		case topologyKey.MatchString(file.Text) && !collect.Holds(file):
			problems = append(problems, in.addScenario(path, func() (*scenarios.Scenario, error) { return scenarios.Parse(file, set) }))
		default:
			opened = append(opened, file)
		}
	}
	var err error
	in.lab, err = collect.Read(ctx, unopened, opened...)
	if errors.Is(err, collect.ErrUnknown) {
		err = errors.Join(err, errors.New("explain also takes a scenario, which has a topology key"))
	}
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	in.files, in.notes = in.lab.Files, in.lab.Remarks()
	for _, capture := range in.lab.Captures {
		in.note(capture.File, "explain makes no use of a packet capture: rocelab inspect reports on it")
	}
	if in.scenario == nil {
		return in, nil
	}
	if in.isTimed() {
		in.files, in.notes = slices.Concat(in.scenario.Inputs, in.files), slices.Concat(in.notes, in.scenario.Notes)
		return in, nil
	}
	return in, in.vary()
}

// isTimed reports whether the files hold counters over a known interval, which then lead the diagnosis.
func (in *inputs) isTimed() bool {
	return slices.ContainsFunc(in.lab.Switches, func(s *collect.Switch) bool { return s.Interval.Known })
}

func (in *inputs) note(file, message string) {
	in.notes = append(in.notes, source.Problem{At: source.Position{File: file}, Message: message})
}

// vary puts the pasted config and pause counters in place of the scenario's own.
func (in *inputs) vary() (err error) {
	var variation scenarios.Variation
	used := map[string]bool{}
	for _, s := range in.lab.Switches {
		if s.Config != nil && variation.Config != nil {
			return source.Problemf(source.Position{File: s.Config.Name},
				"%s holds a config already, and only one can take the place of a scenario's: name both in the scenario", variation.Config.Name)
		} else if s.Config != nil {
			variation.Config = s.Config
			for _, line := range s.Config.Lines {
				used[line.At.File] = true
			}
		}
		if slices.ContainsFunc(s.Ports, func(p *seen.SwitchPort) bool {
			return slices.ContainsFunc(p.Classes, func(c *seen.Class) bool { return c.XOFF.V > 0 })
		}) {
			in.note(s.Shown[0].Name, "the thresholds that the switch shows do not change a scenario: rocelab import writes them as keys")
		}
		for _, file := range s.Shown {
			if nxshow.HoldsPFCTable(file) {
				used[file.Name] = true
				variation.Counters = append(variation.Counters, scenarios.CounterFile{File: file, Device: in.switchNamed(s.Name.V)})
			}
		}
	}
	for _, file := range in.files {
		if !used[file] {
			in.note(file, "beside a scenario only a config and a PFC table are used: rocelab import makes a scenario of the rest")
		}
	}
	if in.scenario, err = in.scenario.Vary(variation); err != nil {
		return err
	}
	if variation.Config != nil && len(in.scenario.Configs) == 0 {
		return source.Problemf(source.Position{File: variation.Config.Name}, "no switch of the scenario takes this config: leave it out, or give it to explain alone")
	}
	in.files, in.notes = slices.Concat(in.scenario.Inputs, in.files), slices.Concat(in.notes, in.scenario.Notes)
	return nil
}

// switchNamed returns nothing for a name that no switch of the scenario has.
func (in *inputs) switchNamed(name string) string {
	name = seen.ShortName(name)
	if slices.ContainsFunc(in.scenario.Fabric.Nodes, func(n topology.Node) bool { return n.IsSwitch && strings.EqualFold(n.Name, name) }) {
		return name
	}
	return ""
}

func isBuiltIn(name string) bool {
	return slices.ContainsFunc(scenarios.BuiltIns(), func(b scenarios.BuiltIn) bool { return b.Name == name })
}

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
