// Package nxos reads Cisco NX-OS text as people paste it. Start at ReadConfig.
//
// A config passes through four steps. parse.go matches each cleaned line (paste.go) against the
// command table (commands.go). The commands edit the switch's own model (model.go, edit_*.go).
// resolve.go links its names, adds the switch's own policies (builtin.go) and settles each line's
// status, and apply.go turns it into the settings of a device.Port. shown.go lets `show policy-map`
// stand in for a config. change*.go write the lines that would alter one, and write*.go a whole one.
package nxos

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// Status is what became of a QoS line.
type Status string

// The statuses.
const (
	Modelled      Status = "modelled"
	Ignored       Status = "ignored"        // it has no effect on what is simulated
	NotUnderstood Status = "not understood" // it may have an effect that results leave out
	NotModelled   Status = "not modelled"   // vPC and VXLAN: no QoS setting, but they change paths or frames
)

// A Line is one QoS line of a config.
type Line struct {
	At     source.Position `json:"source"`
	Text   string          `json:"text"` // without prompt, indentation or control characters
	Status Status          `json:"status"`
	Reason string          `json:"reason,omitempty"` // why it is not modelled

	builtIn *source.Origin // of a line that the switch supplies itself
}

// A Config is the QoS part of one switch's configuration. It never changes once read.
type Config struct {
	Name  string // of its file
	Lines []Line
	// OtherLines counts the lines that are not about QoS. They may hold secrets, so none is kept.
	OtherLines int

	statements []statement
	identity
	typedOn    *Dialect // of the config that With started from, as typing does not change the switch
	byPosition map[source.Position]*Line
	model
}

// TypedLines stands for the file name in the positions of lines given to With.
const TypedLines = "suggested change"

// HoldsConfig reports whether f holds a QoS command or an Ethernet interface's stanza.
func HoldsConfig(f text.File) bool {
	p, settled := newParser(), 0
	for line := range pastedLines(f) {
		if p.read(line); p.typed != nil { // the next line may refuse it
			continue
		}
		if holdsConfig(p.statements[settled:]) {
			return true
		}
		settled = len(p.statements)
	}
	return holdsConfig(p.statements[settled:])
}

// ReadConfig reads a running config or typed commands. It reports all source.Problems at once.
func ReadConfig(f text.File) (*Config, error) {
	parsed := parse(f)
	if !holdsConfig(parsed.statements) {
		parsed.problems.add(source.Position{File: f.Name},
			"holds no NX-OS QoS or interface commands: save the output of `show running-config` in it")
	}
	return build(&Config{Name: f.Name, OtherLines: parsed.others, statements: parsed.statements, identity: parsed.identity}, parsed.problems)
}

// With returns the config after lines are typed in configuration mode. A QoS line that is not
// understood is an error, as the result would hide its effect.
func (c *Config) With(lines []string) (*Config, error) {
	typed := parse(text.File{Name: TypedLines, Text: strings.Join(lines, "\n")})
	for _, s := range typed.statements {
		if s.Status == NotUnderstood {
			typed.problems.add(s.At, "%q is not understood: %s", s.Text, s.Reason)
		}
	}
	return build(&Config{
		Name:       c.Name,
		OtherLines: c.OtherLines + typed.others,
		statements: slices.Concat(c.statements, typed.statements),
		identity:   c.identity,
		typedOn:    &c.dialect,
	}, typed.problems)
}

// build plays c's statements into its model.
func build(c *Config, found problems) (*Config, error) {
	c.Lines = make([]Line, 0, len(c.statements)) // never regrown, as the model points into it
	c.model = newModel()
	e := editor{model: &c.model, identity: &c.identity, problems: found}
	for i := range c.statements {
		s := &c.statements[i]
		line := &Line{At: s.At, Text: s.Text}
		if s.listed() {
			c.Lines = append(c.Lines, s.Line)
			line = &c.Lines[len(c.Lines)-1]
		}
		e.play(s, line)
	}
	if e.dialect = e.findDialect(); c.typedOn != nil {
		e.dialect = *c.typedOn
	}
	e.resolve()
	if err := e.problems.err(); err != nil {
		return nil, err
	}
	c.byPosition = make(map[source.Position]*Line, len(c.Lines))
	for i := range c.Lines {
		c.byPosition[c.Lines[i].At] = &c.Lines[i]
	}
	return c, nil
}
