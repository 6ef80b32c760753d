package audit

import (
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/unit"
)

// NXOS returns the Config of a Nexus, or nil for nil. No other file here imports a vendor's reader.
func NXOS(config *nxos.Config) Config {
	if config == nil {
		return nil
	}
	return nexus{config}
}

type nexus struct{ *nxos.Config }

var _ editor = nexus{}

// These need no config, and NX-OS is the only syntax that they have.
var (
	forcePFCOn = nxos.ChangePFCOn
	speedName  = nxos.SpeedName
	list       = nxos.ListPorts
)

// SamePort reports whether two spellings name one port.
func SamePort(a, b string) bool { return nxos.SamePort(a, b) }

var nexusSubjects = map[Subject]nxos.Subject{
	Classification: nxos.Classification, Marking: nxos.Marking, Pausing: nxos.Pausing, Scheduling: nxos.Scheduling,
}

func (n nexus) File() string { return n.Name }

func (n nexus) Speed(name string) unit.Rate {
	port, _ := n.Port(name)
	return port.Rate.V
}

func (n nexus) NotUnderstood(about Subject) []finding.Evidence {
	if about != Anything {
		return n.Doubts(nexusSubjects[about])
	}
	return n.linesWith(nxos.NotUnderstood)
}

func (n nexus) NotModelled() []finding.Evidence { return n.linesWith(nxos.NotModelled) }

func (n nexus) linesWith(status nxos.Status) (lines []finding.Evidence) {
	for _, line := range n.Lines {
		if line.Status == status {
			lines = append(lines, finding.Evidence{At: line.At, Text: line.Text + " (" + line.Reason + ")"})
		}
	}
	return lines
}

func (n nexus) after(lines []string) (Config, error) {
	changed, err := n.With(lines)
	return NXOS(changed), err
}
