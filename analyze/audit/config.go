package audit

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Config is all that the rules ask of a vendor's configuration.
type Config interface {
	File() string
	// Platform names the platform that the commands give away.
	Platform() (name string, evidence []finding.Evidence, ok bool)
	// PortGroups sorts the ports that have settings of their own into groups that are set alike.
	PortGroups() [][]string
	// Rates returns the speeds that have settings of their own, slowest first.
	Rates() []unit.Rate
	// Speed returns the speed that is typed for a port, or zero.
	Speed(port string) unit.Rate
	// ApplyPort sets what is typed for a port. The name "" stands for one that is in no group.
	ApplyPort(port *device.Port, name string, rate unit.Rate)
	// Routed returns the line that leaves a port's frames untagged.
	Routed(port string) (finding.Evidence, bool)
	// Quote returns the line that a setting came from.
	Quote(origin source.Origin) (finding.Evidence, bool)
	// NotUnderstood returns the QoS lines that ApplyPort leaves out and that may bear on a subject.
	NotUnderstood(about Subject) []finding.Evidence
	// NotModelled returns the lines that set no QoS value, but change the paths or the frames.
	NotModelled() []finding.Evidence
}

// A Subject is a part of a switch's behaviour.
type Subject int

// The subjects.
const (
	Anything Subject = iota
	Classification
	Marking
	Pausing
	Scheduling
)

// An editor is a Config that can write changes in its own syntax. Without one, findings suggest none.
type editor interface {
	ChangeMTU(g device.Group, mtu unit.Bytes) (finding.Change, bool)
	ChangePause(g device.Group, buffer, xoff, xon unit.Bytes) (finding.Change, bool)
	ChangeRamp(port string, g device.Group, kmin, kmax unit.Bytes, pmax unit.Fraction, weight int) (finding.Change, bool)
	ChangeStarved(port string, g device.Group) (finding.Change, bool)
	ChangeToDefaultClass(port string, dscp device.DSCP) (finding.Change, bool)
	after(lines []string) (Config, error)
}

// suggest returns a change that could be written, or nil.
func (d *Device) suggest(write func(editor) (finding.Change, bool)) *finding.Change {
	if e, ok := d.Config.(editor); ok {
		return offer(write(e))
	}
	return nil
}

func offer(change finding.Change, ok bool) *finding.Change {
	if !ok {
		return nil
	}
	return &change
}
