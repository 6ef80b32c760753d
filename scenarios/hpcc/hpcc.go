// Package hpcc turns the input files of the HPCC ns-3 simulator into a scenario. Start at Read;
// config.go, topology.go and flows.go each read one file, honour.go refuses what our model cannot
// do, derive.go works out what that simulator has compiled in, and write.go spells the scenario.
package hpcc

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// ConfigName is the file that Read looks for in a folder.
const ConfigName = "config.txt"

// A Case is one checked experiment of that simulator.
type Case struct {
	Name   string           // of the config's folder
	Inputs []string         // the config, topology and flow files, then the trace list if there is one
	Notes  []source.Problem // where our run will differ; none is a fault

	config  *config
	network *network
	flows   []flow
	faults  []error
}

// Read reads the config at path, or in the folder at path, and the files that it names. The error
// joins a source.Problem for each fault.
func Read(path string) (*Case, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, ConfigName)
	}
	file, err := text.Read(path)
	if err != nil {
		return nil, err
	}
	whole, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	c := &Case{Name: filepath.Base(filepath.Dir(whole)), Inputs: []string{path}}
	if c.config, err = readConfig(file); err != nil {
		return nil, err
	}
	if err := c.readNamed(topologyFile, c.readTopology); err != nil {
		return nil, err
	}
	if err := c.readNamed(flowFile, c.readFlows); err != nil {
		return nil, err
	}
	if trace, found := c.config.locate(traceFile); found {
		c.Inputs = append(c.Inputs, trace)
	}
	if c.honour(); len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	return c, nil
}

// Flows returns how many flows the case has.
func (c *Case) Flows() int { return len(c.flows) }

func (c *Case) readNamed(name key, read func(*tokens)) error {
	path, found := c.config.locate(name)
	if !found {
		return source.Problemf(c.config.at(name), "there is no file %.100q beside this one or in the working directory: correct %s",
			c.config.paths[name], name)
	}
	file, err := text.Read(path)
	if err != nil {
		return err
	}
	c.Inputs = append(c.Inputs, path)
	t := newTokens(file)
	read(t)
	return t.err
}

// locate finds a file that the config names. The simulator resolves paths against its working
// directory, which is the config's folder or, with its usual mix/config.txt, the one above.
func (c *config) locate(name key) (path string, found bool) {
	path, folder := c.paths[name], filepath.Dir(c.file)
	var candidates []string
	if !filepath.IsAbs(path) {
		candidates = append(candidates, filepath.Join(folder, path))
		if filepath.Dir(path) != "." {
			candidates = append(candidates, filepath.Join(folder, "..", path))
		}
	}
	for _, candidate := range append(candidates, path) {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			return candidate, true
		}
	}
	return "", false
}

func (c *Case) fail(at source.Position, format string, args ...any) {
	c.faults = append(c.faults, source.Problemf(at, format, args...))
}

func (c *Case) note(at source.Position, message string) {
	c.Notes = append(c.Notes, source.Problem{At: at, Message: message})
}
