package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/linux"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/collect/snmp"
)

// A fleet is the devices and their logins.
type fleet struct {
	devices   []*device
	parallel  int
	dialer    *remote.Dialer
	gates     map[credentials]*gate
	masker    *strings.Replacer
	variables []string // of the environment, that hold secrets
}

type device struct {
	name    string
	kind    capture.Kind
	timeout time.Duration
	ways    []*way

	failures          int
	firstError, fails string // fails is the last round's error
}

// credentials tell the logins that share a gate.
type credentials struct {
	via                 capture.Via
	user, secret, proof string
}

func newFleet(ctx context.Context, targets []target, r Request, stderr io.Writer) (*fleet, error) {
	f := &fleet{parallel: cmp.Or(r.Parallel, DefaultParallel), dialer: remote.NewDialer(), gates: map[credentials]*gate{}}
	keys := &keyring{stderr: stderr, fetched: map[inventory.Secret]secret.Text{}}
	for _, t := range targets {
		d := &device{name: t.Name, kind: t.Kind, timeout: cmp.Or(r.Timeout, t.Timeout, DefaultTimeout)}
		if t.isLocal {
			d.ways = append(d.ways, &way{Poller: linux.Local(t.sudo)})
		}
		if t.SSH != nil {
			d.ways = append(d.ways, &way{Poller: f.overSSH(ctx, t, keys)})
		}
		if t.SNMP != nil {
			d.ways = append(d.ways, &way{Poller: f.overSNMP(ctx, t, keys)})
		}
		f.devices = append(f.devices, d)
	}
	f.masker, f.variables = secret.Masker(slices.Collect(maps.Values(keys.fetched))), keys.variables
	return f, cmp.Or(ctx.Err(), errors.Join(keys.faults...))
}

func (f *fleet) gate(c credentials, patience time.Duration, isPassword bool) *gate {
	if f.gates[c] == nil {
		f.gates[c] = newGate(patience, isPassword)
	}
	return f.gates[c]
}

// overSSH takes a turn at the gate only once the device has answered, so a dead one holds up no other.
func (f *fleet) overSSH(ctx context.Context, t target, keys *keyring) capture.Poller {
	const patience = 15 * time.Second // a switch may first wait for a TACACS server that is down
	s := t.SSH
	o := remote.Options{
		Address: t.Address, Port: s.Port, Username: s.Username,
		Password: keys.get(ctx, s.Password, "SSH password"), Passphrase: keys.get(ctx, s.Passphrase, "key's passphrase"),
		KeyFile: s.KeyFile, KnownHosts: s.KnownHosts, Config: s.Config, Jump: s.Jump, LegacyAlgorithms: s.LegacyAlgorithms,
	}
	c := credentials{via: capture.SSH, user: s.Username, secret: o.Password.Reveal()}
	if !o.Password.IsSet() {
		c.proof = string(t.Kind) + " " + s.KeyFile
	}
	g := f.gate(c, patience, o.Password.IsSet())
	o.Turn = func(ctx context.Context) (func(error), error) { return g.enter(ctx, t.Name, t.Kind) }
	if t.Kind == capture.Linux {
		return linux.Over(f.dialer, o, t.sudo)
	}
	return nxcli.New(f.dialer, o)
}

func (f *fleet) overSNMP(ctx context.Context, t target, keys *keyring) capture.Poller {
	const patience = time.Second // an agent that is there answers at once
	s := t.SNMP
	o := snmp.Options{Host: t.Address, Port: s.Port}
	if s.Version != "3" { // no verdict is given on a community
		o.Community = keys.get(ctx, s.Community, "SNMP community")
		return snmp.NewPoller(o)
	}
	o.User, o.AuthProtocol, o.PrivProtocol = s.User, s.AuthProtocol, s.PrivProtocol
	o.AuthPassword, o.PrivPassword = keys.get(ctx, s.AuthPassword, "SNMP auth_password"), keys.get(ctx, s.PrivPassword, "SNMP priv_password")
	c := credentials{capture.SNMP, s.User, o.AuthPassword.Reveal(), s.AuthProtocol}
	return &gated{Poller: snmp.NewPoller(o), gate: f.gate(c, patience, false), device: t.Name}
}

// record counts a snapshot's failures, and returns which devices have begun or ceased to fail.
func (f *fleet) record(s capture.Snapshot) (news []string) {
	for i, d := range f.devices {
		fails := s.Devices[i].Error
		switch {
		case fails != "" && d.fails == "":
			news = append(news, d.name+": "+fails)
		case fails == "" && d.fails != "":
			news = append(news, d.name+" replies again")
		}
		if d.fails = fails; fails != "" {
			d.failures, d.firstError = d.failures+1, cmp.Or(d.firstError, fails)
		}
	}
	return news
}

// failures has a line for each cause, with the devices that it befell.
func (f *fleet) failures(snapshots int) error {
	var causes []string
	names := map[string][]string{}
	for _, d := range f.devices {
		cause := d.firstError
		if d.failures > 0 && snapshots > 1 {
			cause += fmt.Sprintf(" (failed in %d of %d snapshots)", d.failures, snapshots)
		}
		if d.failures > 0 && names[cause] == nil {
			causes = append(causes, cause)
		}
		names[cause] = append(names[cause], d.name)
	}
	var faults []error
	for _, cause := range causes {
		faults = append(faults, errors.New(someOf(names[cause])+": "+cause))
	}
	return errors.Join(faults...)
}

func someOf(names []string) string { return output.Some(names, 8) }

func (f *fleet) close() {
	for _, d := range f.devices {
		for _, w := range d.ways {
			w.close()
		}
	}
	_ = f.dialer.Close()
}
