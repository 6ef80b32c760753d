// Package twin makes a scenario from another description of a fabric. Start at Import, which writes
// one to a file, or at OfLab (model.go), which keeps it in memory beside the fabric's counters
// (counters.go) and the traffic that those imply (estimate.go).
//
// hpcc.go takes the files of the HPCC simulator. For a real lab's, Guess (draft.go) completes the
// cabling (layout.go, hosts.go) and writes each part of the scenario from the file of its name.
package twin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// A Request names what to import and where the scenario goes.
type Request struct {
	// Paths are a lab's files and folders, or one config of the HPCC simulator or its folder.
	Paths []string
	Out   string // empty for standard output
}

// Import writes the scenario. It writes nothing when the input is faulty. Real settings that do not
// fit the platform are written and then reported, as only the user can say which is wrong.
func Import(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	if i := slices.IndexFunc(request.Paths, isHPCC); i >= 0 && len(request.Paths) > 1 {
		return source.Problemf(source.Position{File: request.Paths[i]}, "a config of the HPCC simulator describes a whole fabric: import it alone")
	} else if i >= 0 {
		return importHPCC(request, stdout, stderr)
	}
	lab, err := collect.Read(ctx, request.Paths)
	if errors.Is(err, collect.ErrUnknown) {
		return errors.Join(err, errors.New("import also takes a config of the HPCC simulator"))
	} else if err != nil {
		return err
	}
	if len(lab.Switches)+len(lab.Hosts) == 0 {
		for _, n := range lab.Cluster.Nodes { // a Node gives a host's CPUs, if nothing else
			lab.Hosts = append(lab.Hosts, &seen.Host{Name: seen.Shown(n.Name, n.At)})
		}
	}
	if isEmpty := len(lab.Switches)+len(lab.Hosts)+len(lab.Links) == 0; isEmpty && len(lab.Captures) == 0 {
		return source.Problemf(source.Position{File: lab.Files[0]}, "these manifests describe no host: add its snapshot, its `lscpu --extended` or its Node")
	} else if isEmpty {
		return source.Problemf(source.Position{File: lab.Files[0]}, "a capture does not describe a fabric: add the switches' output, or read it with rocelab inspect")
	}
	output.WriteNotes(stderr, lab.Remarks())
	draft := Guess(lab, request.Out)
	draft.Lines = slices.Insert(draft.Lines, 0, fmt.Sprintf("# %s from %s. Correct what is marked as guessed.", collect.Written, output.Plural(len(lab.Files), "file")))
	if request.Out != "" {
		return save(draft, stderr)
	}
	if len(draft.Beside) > 0 {
		return source.Problemf(source.Position{}, "parts of these files must be copied beside the scenario: add --out SCENARIO.yaml")
	}
	if _, err := io.WriteString(stdout, draft.Text()); err != nil {
		return err
	}
	_, err = scenarios.Parse(text.File{Name: "the scenario", Text: draft.Text()}, nil)
	return err
}

func save(d *Draft, stderr io.Writer) error {
	if err := d.Save(); err != nil {
		return err
	}
	t := output.NewTerminal(stderr)
	t.Textf("Wrote %s%s, with %s and %s.", d.out, when(len(d.Beside) > 0, " and "+output.Plural(len(d.Beside), "file")+" beside it"),
		output.Plural(len(d.hosts), "host"), output.Plural(len(d.wires), "link"))
	if err := t.Flush(); err != nil {
		return err
	}
	_, err := scenarios.Load(d.out, nil)
	return err
}
