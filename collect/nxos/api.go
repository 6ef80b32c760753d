// Package nxos reads NX-OS text.
package nxos

import (
	"errors"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

type Status string

const (
	Modelled      Status = "modelled"
	Ignored       Status = "ignored"
	NotUnderstood Status = "not understood"
)

type Line struct {
	At     source.Position
	Text   string
	Status Status
	Reason string
}

type Config struct {
	Name  string
	Lines []Line
}

func ReadConfig(text.File) (*Config, error)                                                   { return nil, errors.ErrUnsupported }
func ReadPFCTable(text.File) ([]counter.Port, error)                                          { return nil, errors.ErrUnsupported }
func HoldsConfig(text.File) bool                                                              { return false }
func HoldsPFCTable(text.File) bool                                                            { return false }
func SamePort(a, b string) bool                                                               { return a == b }
func CanonicalPort(name string) string                                                        { return name }
func (c *Config) ApplyPort(port *device.Port, name string, rate unit.Rate)                    {}
func (c *Config) NamesPort(name string) bool                                                  { return false }
func (c *Config) Platform() (name string, evidence []finding.Evidence, ok bool)               { return }
func (c *Config) With(lines []string) (*Config, error)                                        { return nil, errors.ErrUnsupported }
func (c *Config) ChangeProxyDrain(portRate, drain unit.Rate) (change finding.Change, ok bool) { return }
func (c *Config) ChangeMarking(group device.Group, portRate unit.Rate, kmin, kmax int64) (change finding.Change, ok bool) {
	return
}
func (c *Config) ChangeVOQLimit(cells int) (change finding.Change, ok bool) { return }
func (c *Config) ChangePause(group device.Group, buffer, xoff, xon unit.Bytes) (change finding.Change, ok bool) {
	return
}
