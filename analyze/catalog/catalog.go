// Package catalog lists and shows what is built in: scenarios (catalog.go), and switch platforms and
// NIC profiles (hardware.go). It also validates scenarios, and writes their
// switches as NX-OS lines (nxos.go). Start at List.
package catalog

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
)

type entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type index struct {
	output.Envelope
	Scenarios []entry `json:"scenarios"`
	Platforms []entry `json:"platforms"`
	NICs      []entry `json:"nic_profiles"`
}

func builtIn() index {
	all := index{Envelope: output.NewEnvelope(false)}
	for _, s := range scenarios.BuiltIns() {
		all.Scenarios = append(all.Scenarios, entry{s.Name, strings.Join(strings.Fields(s.Description), " ")})
	}
	for _, p := range profile.Platforms() {
		all.Platforms = append(all.Platforms, entry{p.Name, p.Summary})
	}
	for _, a := range profile.Adapters() {
		all.NICs = append(all.NICs, entry{a.Name, a.Summary})
	}
	return all
}

func namesOf(groups ...[]entry) (names []string) {
	for _, e := range slices.Concat(groups...) {
		if !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}
	return names
}

// ScenarioNames returns the names of the built-in scenarios.
func ScenarioNames() []string { return namesOf(builtIn().Scenarios) }

// Names returns every name that Show takes.
func Names() []string {
	all := builtIn()
	return namesOf(all.Scenarios, all.Platforms, all.NICs)
}

// List prints the built-in scenarios, platforms and NIC profiles.
func List(format output.Format, stdout io.Writer) error {
	all := builtIn()
	if format == output.JSON {
		return output.WriteJSON(stdout, all)
	}
	t := output.NewTerminal(stdout)
	for _, group := range []struct {
		heading string
		entries []entry
	}{
		{"Scenarios (rocelab run NAME)", all.Scenarios},
		{"Switch platforms (switch.platform in a scenario)", all.Platforms},
		{"NIC profiles (nic.profile in a scenario)", all.NICs},
	} {
		var rows [][]string
		for _, e := range group.entries {
			rows = append(rows, []string{e.Name, e.Description})
		}
		t.Line(group.heading)
		t.Table(nil, rows)
		t.Blank()
	}
	t.Line("See any of them with: rocelab scenarios show NAME")
	return t.Flush()
}

// A ShowRequest names a built-in scenario, platform or NIC profile.
type ShowRequest struct {
	Name   string
	Format output.Format
	Folder string    // where to copy a scenario's files; empty to print it
	Rate   unit.Rate // of the port whose hardware values are shown
}

// Show prints or copies a scenario, or prints every value of a platform or NIC profile.
func Show(request ShowRequest, stdout io.Writer) error {
	var nowhere source.Position
	name := strings.ToLower(request.Name)
	if slices.Contains(ScenarioNames(), name) {
		return showScenario(name, request, stdout)
	}
	if request.Rate < unit.Gbps {
		return source.Problemf(nowhere, "%s is too slow for a port: write a speed such as 100G", request.Rate)
	}
	switch found := sheets(name, request.Rate); {
	case len(found) == 0:
		return source.Problemf(nowhere, "nothing built in is called %q: %s", request.Name, source.Suggest(name, Names()))
	case request.Folder != "":
		return source.Problemf(nowhere, "%s is a %s and has no files to copy: leave out --out", name, found[0].Kind)
	default:
		return writeSheets(found, request.Format, stdout)
	}
}

func showScenario(name string, request ShowRequest, stdout io.Writer) error {
	files, err := scenarios.BuiltInFiles(name)
	switch {
	case err != nil:
		return err
	case request.Format == output.JSON:
		return source.Problemf(source.Position{}, "%s is a scenario, which is shown as YAML: leave out --format", name)
	case request.Folder != "":
		return export(files, request.Folder, stdout)
	}
	_, err = stdout.Write(files[name+".yaml"])
	return err
}

// export writes nothing unless it can write everything without replacing a file.
func export(files map[string][]byte, folder string, stdout io.Writer) (err error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(folder, name)
		if _, absent := os.Lstat(path); absent == nil {
			err = errors.Join(err, source.Problemf(source.Position{File: path}, "this file exists: move it, or choose another folder"))
		}
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, os.ModePerm); err != nil {
		return err
	}
	t := output.NewTerminal(stdout)
	for _, name := range names {
		path := filepath.Join(folder, name)
		if err := output.WriteTextFile(path, string(files[name])); err != nil {
			return errors.Join(err, t.Flush())
		}
		t.Line("wrote " + path)
	}
	return t.Flush()
}

// Validate loads each scenario and names the sound ones. The error joins the problems of the rest.
func Validate(names []string, set []scenarios.Override, stdout, stderr io.Writer) (problems error) {
	t := output.NewTerminal(stdout)
	names, notes, problems := scenarios.Find(names)
	output.WriteNotes(stderr, notes)
	for _, name := range names {
		scenario, err := scenarios.Load(name, set)
		if problems = errors.Join(problems, err); err == nil {
			output.WriteNotes(stderr, scenario.Notes)
			t.Textf("%s is valid: %s, %s, %s", name, output.Plural(len(scenario.Fabric.Links), "link"),
				output.Plural(len(scenario.Flows), "queue pair"), output.Plural(len(scenario.Expect), "expectation"))
		}
	}
	return errors.Join(problems, t.Flush())
}

// Schema writes the scenario file's JSON Schema, to a file if one is named.
func Schema(out string, stdout io.Writer) error {
	if err := output.CheckFiles(nil, out); err != nil {
		return err
	}
	return output.WriteTo(out, stdout, func(w io.Writer) error { return output.WriteJSON(w, scenarios.Schema()) })
}
