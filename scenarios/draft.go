package scenarios

import (
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Draft is a scenario that a program wrote from a real fabric's files, and that is not on disk.
type Draft struct {
	File text.File
	// Configs stand for the paths that its config keys give.
	Configs map[string]*nxos.Config
	// Origins give, by line, where the value of a device's key came from, so that a guess does not
	// pass for something configured.
	Origins map[int]source.Origin
}

// Load checks and builds the draft.
func (d Draft) Load() (*Scenario, error) {
	return load(&library{scenario: d.File.Name, draft: d}, d.File, nil)
}

func (l *library) originAt(at source.Position) source.Origin {
	if at.File != l.scenario {
		return source.Origin{}
	}
	return l.draft.Origins[at.Line]
}
