package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

var format = document.Format{Article: "an", Noun: "inventory", Needs: "targets", IfTooLarge: "move what targets share to defaults", WholeKeys: true}

type loader struct {
	document.Decoder
	folder string
	lines  []string
	faults []error
}

// Load reads and checks an inventory. It fetches no secret. The error joins a source.Problem for each fault.
func Load(path string) (*Inventory, error) {
	content, err := text.Read(path)
	if err != nil {
		return nil, err
	}
	l := &loader{folder: filepath.Dir(path), lines: strings.Split(content.Text, "\n")}
	l.Decoder = document.Decoder{Report: l.report, Paths: keyPaths}
	root, err := format.Parse(content.Name, content.Text)
	if err != nil {
		return nil, l.withoutSecrets(err)
	}
	inventory := l.inventory(root)
	if len(l.faults) > 0 {
		return nil, errors.Join(l.faults...)
	}
	return inventory, nil
}

func (l *loader) report(err error) { l.faults = append(l.faults, err) }

func (l *loader) fail(at source.Position, format string, args ...any) {
	l.report(source.Problemf(at, format, args...))
}

var secretKey = regexp.MustCompile(`(?i)pass|community|secret|auth|priv`)

// withoutSecrets rewords the parser's complaints about lines that may hold a secret, as they quote the text.
func (l *loader) withoutSecrets(err error) error {
	faults := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		faults = joined.Unwrap()
	}
	for _, fault := range faults {
		p, ok := errors.AsType[*source.Problem](fault)
		if !ok || strings.Contains(p.Message, "with tabs") || strings.Contains(p.Message, "is already given") {
			continue
		}
		if last := min(p.At.Line, len(l.lines)); slices.ContainsFunc(l.lines[max(last-2, 0):last], secretKey.MatchString) {
			p.Message = "this is not valid YAML: check the indentation, brackets and quotes here and on the line before; for a secret, " + secretForms
		}
	}
	return err
}

func keyPaths() (paths []string) {
	for parent, keys := range map[string][]key{"": new(Target).keys(), "ssh.": new(SSH).keys(), "snmp.": new(SNMP).keys()} {
		for _, k := range keys {
			paths = append(paths, parent+k.name)
		}
	}
	slices.Sort(paths)
	slices.Reverse(paths) // ssh before snmp
	return paths
}

func find(keys []key, name string) value {
	if i := slices.IndexFunc(keys, func(k key) bool { return strings.EqualFold(k.name, name) }); i >= 0 {
		return keys[i].value
	}
	return nil
}

func (l *loader) fill(node *document.Node, keys []key, path []string) {
	if !l.Is(node, document.Map, path) {
		return
	}
	for _, entry := range node.Entries {
		if v := find(keys, entry.Key); v != nil {
			v.read(l, entry.Value, append(slices.Clip(path), entry.Key))
			continue
		}
		var names []string
		for _, k := range keys {
			names = append(names, k.name)
		}
		l.unknown(entry, path, names)
	}
}

var keyLike = regexp.MustCompile(`^[\w-]+$`)

// unknown names a key only if it has a value: in {password:abc} and {password: a,bc} the secret is a key.
func (l *loader) unknown(entry document.Entry, path, known []string) {
	if entry.Value.Kind == document.Empty || !keyLike.MatchString(entry.Key) {
		l.fail(entry.At, "unknown key in %s: write key: value, with a space after the colon; %s", strings.Join(path, "."), source.Suggest("", known))
		return
	}
	l.Unknown(entry, path, known)
}

func (l *loader) inventory(root *document.Node) *Inventory {
	top := []string{"the inventory"}
	if !l.Is(root, document.Map, top) {
		return nil
	}
	var defaults Target
	targets := &document.Node{At: root.At}
	for _, entry := range root.Entries {
		switch strings.ToLower(entry.Key) {
		case "version":
			l.scalar(entry.Value, []string{"version"}, "1: this rocelab reads no other, so upgrade it", func(text string) bool { return text == "1" })
		case "defaults":
			l.fill(entry.Value, defaults.keys(), []string{"defaults"})
		case "targets":
			targets = entry.Value
		default:
			l.unknown(entry, top, []string{"version", "defaults", "targets"})
		}
	}
	inventory, named := &Inventory{}, map[string]source.Position{}
	entries := targets.Entries
	if targets.Kind != document.Map {
		entries = targets.Items()
	}
	for _, entry := range entries {
		if targets.Kind != document.Map { // a list of names
			if !l.Is(entry.Value, document.Scalar, []string{"each item of targets"}) {
				continue
			}
			entry.Key, entry.Value = entry.Value.Text, &document.Node{At: entry.At}
		}
		if first, taken := named[strings.ToLower(entry.Key)]; taken {
			l.fail(entry.At, "this target is already given at line %d: keep one of the two", first.Line)
		}
		named[strings.ToLower(entry.Key)] = entry.At
		inventory.Targets = append(inventory.Targets, l.target(entry, defaults))
	}
	if len(inventory.Targets)+len(l.faults) == 0 {
		l.fail(targets.At, "the inventory has no targets: add, for example, targets: {leaf1: {address: 192.0.2.1}}")
	}
	return inventory
}

func (l *loader) target(entry document.Entry, defaults Target) Target {
	t, faults := defaults, len(l.faults)
	t.Name, t.At = entry.Key, entry.At
	if !hostName.MatchString(t.Name) {
		l.fail(t.At, "this cannot name a target: use letters, digits, dots, hyphens and underscores, as in a host name")
		return t
	}
	node := entry.Value
	if node.Kind == document.Scalar {
		node = &document.Node{Kind: document.Map, At: node.At, Entries: []document.Entry{{Key: "address", At: node.At, Value: node}}}
	}
	l.fill(node, t.keys(), []string{t.Name})
	t.Kind, t.Address = cmp.Or(t.Kind, capture.NXOS), cmp.Or(t.Address, t.Name)
	gives := func(key string) bool {
		return slices.ContainsFunc(node.Entries, func(e document.Entry) bool { return strings.EqualFold(e.Key, key) })
	}
	if t.Kind == capture.Linux && !gives("snmp") {
		t.SNMP = nil // the defaults' block is for the switches
	}
	if t.SSH == nil && t.SNMP == nil && !gives("ssh") {
		t.SSH = &SSH{}
	}
	if t.SNMP != nil && t.SNMP.Version == "" {
		own := *t.SNMP
		if t.SNMP, own.Version = &own, "2c"; own.User != "" {
			own.Version = "3"
		}
	}
	if fault := t.fault(); fault != "" && len(l.faults) == faults {
		l.fail(t.At, "%s %s", t.Name, fault)
	}
	return t
}

func (t Target) fault() string {
	switch s := t.SNMP; {
	case s == nil && t.SSH == nil:
		return "is polled in no way: give it an ssh or an snmp block"
	case s == nil:
		return ""
	case t.Kind == capture.Linux:
		return "is a Linux host, which is read over SSH only: remove its snmp block"
	case s.Version == "2c" && !s.Community.IsSet():
		return "needs a community for SNMP v2c: add, for example, community: {env: SNMP_COMMUNITY}"
	case s.Version == "3" && s.User == "":
		return "needs a user for SNMP v3: add, for example, user: monitor"
	case s.Version == "3" && !s.AuthPassword.IsSet() && (s.AuthProtocol != "" || s.PrivPassword.IsSet()):
		return "needs an auth_password for SNMP v3: " + secretForms
	case s.Version == "3" && s.PrivProtocol != "" && !s.PrivPassword.IsSet():
		return "needs a priv_password for its priv_protocol: " + secretForms
	}
	return ""
}

// YAML returns a file that Load reads back. Paths are written as they are.
func (i *Inventory) YAML() string {
	var out strings.Builder
	out.WriteString("version: 1\ntargets:\n")
	for _, t := range i.Targets {
		fmt.Fprintf(&out, "  %s:\n", quote(t.Name))
		for _, k := range t.keys() {
			if text := k.value.yaml(); text != "" && text != "false" {
				fmt.Fprintf(&out, "    %s: %s\n", k.name, text)
			}
		}
	}
	return out.String()
}
