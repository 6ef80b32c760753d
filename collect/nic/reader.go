package nic

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

const problemLimit = 20

// A kind of output is named for the command that prints it.
type kind string

// A role says what a line needs before it.
type role int

const (
	opens   role = iota // it starts an output, or a device's part of one
	stands              // it can be told without the lines before it, which grep may have removed
	follows             // it means something only inside its own kind
)

// A layout is one sort of line, with its white space collapsed.
type layout struct {
	kind kind
	role role
	form string
	read func(r *reader, match []string)

	pattern *regexp.Regexp
	hint    string // text that every match has, and that is far quicker to look for
}

func line(k kind, as role, form string, read func(*reader, []string)) layout {
	return layout{kind: k, role: as, form: form, read: read}
}

func (l *layout) compile() {
	l.pattern = regexp.MustCompile("^(?:" + l.form + ")$")
	if tree, err := syntax.Parse(l.form, syntax.Perl); err == nil && tree.Op == syntax.OpConcat {
		for _, part := range tree.Sub {
			if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(part.Rune) > len(l.hint) {
				l.hint = string(part.Rune)
			}
		}
	}
}

// layouts are compiled on first use, as most commands read no NIC output.
var layouts = sync.OnceValue(func() []layout {
	all := slices.Concat(qosLayouts, dcbLayouts, firmwareLayouts, ethtoolLayouts, rdmaLayouts, portLayouts, classLayouts)
	for i := range all {
		all[i].compile()
	}
	return all
})

// A block is one output about one device.
type block struct {
	kind  kind
	at    source.Position
	about names
	nic   *seen.NIC
	// shown is whether it has said anything, and labels are the counters and files that it has given.
	shown  bool
	labels map[string]bool
	// unpaired is a counter's name whose value is still to come.
	unpaired seen.Fact[string]
	qos      qosState
	card     cardState
}

// A target is a host that the file has output of.
type target struct {
	host *seen.Host
	jobs jobState
}

type reader struct {
	file      text.File
	rest      string // the text from the current line on
	at        source.Position
	skip      int // bytes of rest that have been read already
	fileNames names
	// into is nil when the caller only wants to know what the file holds.
	into    *seen.Host
	targets map[string]*target
	owners  []string
	// owner is the host whose shell this is, and writer the one that the current line names, if it does.
	owner, writer string

	shell    shell
	command  command
	heading  names
	block    *block
	awaited  []string // the files whose values the next lines are
	variable string   // the variable whose value the next line of a manifest is
	// A listing has many files of one folder.
	lastFolder   string
	inLastFolder names

	found    bool
	problems []error
}

func newReader(file text.File, into *seen.Host) *reader {
	name := filepath.ToSlash(file.Name)
	r := &reader{
		file: file, rest: file.Text, at: source.Position{File: file.Name}, into: into,
		targets: map[string]*target{}, fileNames: namesInPath(name).or(namesInTitle(path.Base(name))),
	}
	if fileKind(name) != "" {
		r.awaited = []string{name}
	}
	return r
}

func (r *reader) run(stop func() bool) {
	for raw := range strings.Lines(r.file.Text) {
		if stop() {
			break
		}
		r.at.Line, r.writer = r.at.Line+1, ""
		if r.skip <= 0 {
			r.readLine(tidy(raw))
		}
		r.rest, r.skip = r.rest[len(raw):], max(0, r.skip-len(raw))
	}
	r.endCommand()
	for _, owner := range r.owners {
		r.targets[owner].addJobs()
	}
}

// Colours, window titles and what is left of other control characters.
var controls = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\a\x1b]*\a|[\x00-\x08\x0e-\x1f\x7f-\x9f]`)

func tidy(raw string) string {
	if strings.ContainsFunc(raw, func(c rune) bool { return c < ' ' && c != '\t' && c != '\n' || c >= 0x7f }) {
		raw = controls.ReplaceAllString(raw, "")
	}
	return strings.Join(strings.Fields(raw), " ")
}

func (r *reader) readLine(line string) {
	if line == "" || r.readNCCL(line) || r.readCommand(line) {
		return
	}
	r.command.answered = true
	if r.readAwaited(line) || r.readJSON(line) || r.readVariables(line) {
		return
	}
	if strings.HasPrefix(line, "/sys/class/") && !strings.Contains(line, " ") { // as grep lists a file; no layout does
		r.readPair(line)
		return
	}
	all := layouts()
	for i := range all {
		l := &all[i]
		inside := r.inside(l.kind)
		if l.role == follows && !inside && r.command.kind != l.kind || !strings.Contains(line, l.hint) {
			continue
		}
		if match := l.pattern.FindStringSubmatch(line); match != nil {
			if l.role == opens || !inside {
				r.open(l.kind, r.context())
			}
			l.read(r, match)
			return
		}
	}
	if !r.readHeading(line) {
		r.readPair(line)
	}
}

// context returns the device that output is about if it does not say.
func (r *reader) context() names {
	switch {
	case r.heading != names{}:
		return r.heading
	case r.command.about != names{} || r.command.loops:
		return r.command.about
	}
	return r.fileNames
}

func (r *reader) open(k kind, about names) {
	r.close()
	r.block = &block{kind: k, at: r.at, about: about, nic: new(seen.NIC), labels: map[string]bool{}}
}

// nic returns the block's NIC for something to be recorded on it.
func (r *reader) nic() *seen.NIC {
	r.block.shown = true
	return r.block.nic
}

func (r *reader) close() {
	b := r.block
	if r.block = nil; b == nil {
		return
	}
	if b.unpaired.Known {
		r.problemAt(b.unpaired.At, "%.60s has no value, so the output is cut off: save all of it", b.unpaired.V)
	}
	r.finishQoS(b)
	switch {
	case b.kind == ethtoolStats && !b.shown:
		r.note(b.at, b.kind, "it has none of the port counters of the mlx5, bnxt_en and ice drivers")
	case b.kind == firmwareQuery && b.shown:
		r.finishCard(b)
	case b.shown:
		r.add(b, b.nic, b.about)
	}
}

// add joins what a block showed of one port to the host.
func (r *reader) add(b *block, n *seen.NIC, about names) {
	about.give(n, b.at)
	if n.Up.Known && !n.Up.V {
		n.Rate = seen.NIC{}.Rate // a port that is down shows a default
	}
	if r.target(); r.into != nil && !join(r.into, n, about == names{} && r.continuesFolder()) {
		r.problemAt(b.at, "more than %d ports on one host: leave out those that carry no RoCE", nicLimit)
	}
	if n.InfiniBand.V {
		r.note(b.at, b.kind, nameOf(n)+" is native InfiniBand, which has no PFC, DSCP or DCQCN")
	} else {
		r.note(b.at, b.kind, "")
	}
}

// continuesFolder reports whether this is a copy from sysfs, like the file before it and in the same folder.
func (r *reader) continuesFolder() bool {
	sections := r.into.Sections
	if len(sections) == 0 {
		return false
	}
	this, last := filepath.ToSlash(r.file.Name), filepath.ToSlash(sections[len(sections)-1].At.File)
	return fileKind(this) != "" && fileKind(last) != "" && path.Dir(this) == path.Dir(last)
}

func (r *reader) target() *target {
	r.found = true
	name := cmp.Or(r.writer, r.owner)
	t := r.targets[name]
	if t == nil {
		t = &target{host: cmp.Or(r.into, new(seen.Host))}
		if name != "" && !t.host.Name.Known {
			t.host.Name = seen.Shown(name, source.Position{File: r.file.Name})
		}
		r.targets[name], r.owners = t, append(r.owners, name)
	}
	return t
}

// note records a part of the file, and why it was skipped if it was. A run of like parts is one.
func (r *reader) note(at source.Position, k kind, skipped string) {
	r.command.noted = true
	host := r.target().host
	if n := len(host.Sections); n > 0 {
		last := host.Sections[n-1]
		if last.Kind == string(k) && last.Skipped == skipped && last.At.File == at.File && last.At.Line >= r.command.at.Line {
			return
		}
	}
	host.Sections = append(host.Sections, seen.Section{At: at, Kind: string(k), Skipped: skipped})
}

func (r *reader) problem(format string, args ...any) { r.problemAt(r.at, format, args...) }

func (r *reader) problemAt(at source.Position, format string, args ...any) {
	r.found, r.command.noted = true, true
	if len(r.problems) < problemLimit {
		r.problems = append(r.problems, &source.Problem{At: at, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *reader) hostnames() []string {
	return slices.DeleteFunc(slices.Clone(r.owners), func(name string) bool { return name == "" })
}

// here returns a fact that the current line shows.
func here[T any](r *reader, v T) seen.Fact[T] { return seen.Shown(v, r.at) }

// number reads a whole number that fits in the given bits, or reports that the named value is none.
func (r *reader) number(name, digits string, bits int) (uint64, bool) {
	base := 10
	if strings.HasPrefix(digits, "0x") {
		base = 0
	}
	n, err := strconv.ParseUint(digits, base, bits)
	switch {
	case digits == "":
		r.problem("%.60s has no value, so the output is cut off: save all of it", name)
	case err != nil:
		r.problem("%.60s is %.40q, not a whole number from 0 to %d: save the output unchanged", name, digits, ^uint64(0)>>(64-bits))
	}
	return n, err == nil
}

func nothing(*reader, []string) {}
