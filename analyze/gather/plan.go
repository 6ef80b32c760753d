package gather

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/beside"
	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/linux"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/collect/snmp"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A target is one of the inventory, or this host.
type target struct {
	inventory.Target
	isLocal, sudo bool
}

// targets returns the devices to poll, each with only the ways that were asked for.
func (r Request) targets(stderr io.Writer) (targets []target, err error) {
	listed, leftOut := &inventory.Inventory{}, 0
	if r.Inventory != "" {
		if listed, err = inventory.Load(r.Inventory); err != nil {
			return nil, err
		}
	}
	for _, t := range listed.Targets {
		switch r.Via {
		case capture.SSH:
			t.SNMP = nil
		case capture.SNMP:
			t.SSH = nil
		}
		if t.SSH == nil && t.SNMP == nil {
			leftOut++
			continue
		}
		targets = append(targets, target{Target: t, sudo: t.SSH != nil && t.SSH.Sudo})
	}
	at := source.Position{File: r.Inventory}
	if leftOut > 0 && len(targets) == 0 {
		return nil, source.Problemf(at, "no target has an %s block: add one, or leave out --via", r.Via)
	} else if leftOut > 0 && !r.Quiet {
		output.WriteNotes(stderr, []source.Problem{{At: at, Message: fmt.Sprintf("--via leaves out %s with no %s block", output.Plural(leftOut, "target"), r.Via)}})
	}
	if r.Local {
		name, _ := os.Hostname() // which is empty after an error
		name = cmp.Or(seen.ShortName(name), "localhost")
		if i := slices.IndexFunc(targets, func(t target) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
			return nil, source.Problemf(targets[i].At, "%s is this host, which --local reads too: leave out one of the two", name)
		}
		targets = append(targets, target{Name: name, Kind: capture.Linux, isLocal: true, sudo: r.Sudo})
	}
	return targets, nil
}

// check finds what would stop the work, before any secret is asked for.
func (r Request) check() error {
	if r.Command != nil {
		if err := beside.Check(r.Command); err != nil {
			return err
		}
	}
	if r.Out == "" {
		return nil
	}
	return capture.CheckFree(r.Out)
}

// A keyring fetches each secret once.
type keyring struct {
	stderr    io.Writer
	fetched   map[inventory.Secret]secret.Text
	variables []string // that hold secrets
	faults    []error
}

func (k *keyring) get(ctx context.Context, where inventory.Secret, what string) secret.Text {
	text, known := k.fetched[where]
	if known || !where.IsSet() {
		return text
	}
	var err error
	switch {
	case where.Env != "":
		text, err = secret.FromEnv(where.Env)
		k.variables = append(k.variables, where.Env)
	case where.File != "":
		text, err = secret.FromFile(where.File)
	case len(k.faults) == 0: // nothing is typed in vain
		text, err = secret.Prompt(ctx, output.Clean(fmt.Sprintf("The %s (%s): ", what, where.At.Short())), k.stderr)
	}
	if k.fetched[where] = text; err != nil {
		k.faults = append(k.faults, source.Problemf(where.At, "no %s: %v", what, err))
	}
	return text
}

// A listing is what some devices are sent.
type listing struct {
	Devices  []string    `json:"devices"`
	Via      capture.Via `json:"via"`
	Requests []string    `json:"requests"`
}

func listings(targets []target) (all []listing) {
	add := func(t target, via capture.Via, requests []string) {
		i := slices.IndexFunc(all, func(l listing) bool { return l.Via == via && slices.Equal(l.Requests, requests) })
		if i < 0 {
			i, all = len(all), append(all, listing{Via: via, Requests: requests})
		}
		all[i].Devices = append(all[i].Devices, t.Name)
	}
	for _, t := range targets {
		switch {
		case t.isLocal:
			add(t, capture.Local, linux.Commands(t.sudo))
		case t.SSH != nil && t.Kind == capture.Linux:
			add(t, capture.SSH, linux.Commands(t.sudo))
		case t.SSH != nil:
			add(t, capture.SSH, nxcli.Commands())
		}
		if t.SNMP != nil {
			add(t, capture.SNMP, snmp.Requests(true))
		}
	}
	return all
}

// listRequests is --dry-run. It connects to nothing and fetches no secret.
func listRequests(targets []target, format output.Format, stdout io.Writer) error {
	all := listings(targets)
	switch format {
	case output.JSON:
		return output.WriteJSON(stdout, struct {
			output.Envelope
			Listings []listing `json:"dry_run"`
		}{output.NewEnvelope(false), all})
	case output.CSV:
		rows := [][]string{{"device", "via", "request"}}
		for _, l := range all {
			for _, name := range l.Devices {
				for _, request := range l.Requests {
					rows = append(rows, []string{name, string(l.Via), request})
				}
			}
		}
		return output.WriteCSV(stdout, rows)
	}
	t := output.NewTerminal(stdout)
	for _, l := range all {
		t.Textf("%s (%s):", strings.Join(l.Devices, ", "), l.Via)
		for _, request := range l.Requests {
			t.Line(output.Indent + request)
		}
		t.Blank()
	}
	t.Textf("Nothing was sent. A device gets only the lines that fit it, and never any other.")
	return t.Flush()
}
