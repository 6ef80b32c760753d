package nxshow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

const (
	mostProblems = 20
	longestLine  = 2000 // of a text layout
	lookAhead    = 5    // lines
	nothingMore  = "-"  // as a rule's awaits
)

// A layout is the text that one command prints.
type layout struct {
	kind  string
	rules []rule
	// selfContained rows name their own port, so they survive `| include`.
	selfContained bool
}

// A rule reads one sort of line. The first rule that matches is used.
type rule struct {
	// line is a regular expression for the start of the line, in any letter case and with single
	// spaces. {key} takes a word and {key...} the rest, for the field of that name; {port} takes a port.
	line string
	// opens is set for lines that only this layout has, or that it alone has just above one matching `above`.
	opens bool
	above string
	// in limits the rule to the part of the output that an earlier one enters.
	in, enters string
	// awaits names a line that must come, or the output was cut off.
	awaits string
	// first runs before the fields are set, and then after.
	first func(r *reader)
	then  func(r *reader, match []string)

	pattern, next *regexp.Regexp
	layout        *layout
}

const portPattern = `(?:e[a-z]{0,7} ?\d+(?:/\d+)+|po[a-z-]{0,10} ?\d+|ii\d+(?:/\d+)+)`

var (
	placeholder = regexp.MustCompile(`\{([a-z]\w*)(\.\.\.)?\}`)
	// openers are compiled on first use, as most commands read no switch output.
	openers = sync.OnceValue(func() []*rule {
		return compile(pfcTable, pfcDetail, queuing, queuing5000, pfcQueue, policyMap, interfaces, errorCounters,
			portChannels, lldp, cdp, version, bufferPools, bufferMonitor)
	})
)

// compile readies the layouts' rules, and returns those that open one.
func compile(layouts ...*layout) (opening []*rule) {
	for _, l := range layouts {
		for i := range l.rules {
			rule := &l.rules[i]
			line := strings.ReplaceAll(rule.line, "{port}", `(?P<port>`+portPattern+`)`)
			line = placeholder.ReplaceAllStringFunc(line, func(key string) string {
				if name, whole := strings.CutSuffix(key[1:len(key)-1], "..."); whole {
					return `(?P<` + name + `>.*)`
				}
				return `(?P<` + key[1:len(key)-1] + `>[^ ]*?)`
			})
			rule.layout, rule.pattern, rule.next = l, regexp.MustCompile(`(?i)^(?:`+line+`)`), regexp.MustCompile(`(?i)^(?:`+rule.above+`)`)
			if rule.opens {
				opening = append(opening, rule)
			}
		}
	}
	return opening
}

// A reader goes through one file.
type reader struct {
	sw         *seen.Switch
	ports      map[string]*seen.SwitchPort
	pools      map[string]*seen.Pool
	sections   []*section
	hosts      []*host
	isAnswered func(*reader) bool
	endsInLine bool // the file has no last line break

	problems        []error
	found, foundPFC bool
	skipped         seen.Section // the first
	understood      map[*section]bool
	used            map[int]string // the kind of output on each line that is some
	pfcRows         map[*seen.SwitchPort]pfcRow
	deviceName      string

	section *section
	index   int // of the line in it
	at      source.Position
	kind    string // of the section's last seen.Section
	block
}

// A block is what the lines so far in one layout have settled.
type block struct {
	inConfig bool
	layout   *layout
	part     string
	awaited  string
	lastUsed int // the index of a line
	subject
	columns    []string
	heading    []string // a buffer, and the parts of each of its columns
	queueSizes []string // at 10G and 40G
	level      string   // a class-map's priority level
	neighbour  *neighbour
}

// A subject is what values are about.
type subject struct {
	port     *seen.SwitchPort
	group    counter.Reading[device.Group]
	priority counter.Reading[device.Priority]
	module   string
	slice    string
}

func read(f text.File, into *seen.Switch) *reader {
	return readUntil(f, into, func(*reader) bool { return false })
}

// readUntil spares the rest of the file once a question about it is answered.
func readUntil(f text.File, into *seen.Switch, isAnswered func(*reader) bool) *reader {
	r := &reader{
		isAnswered: isAnswered, sw: into, ports: map[string]*seen.SwitchPort{}, pools: map[string]*seen.Pool{},
		understood: map[*section]bool{}, used: map[int]string{}, pfcRows: map[*seen.SwitchPort]pfcRow{},
	}
	for _, port := range slices.Concat(into.Ports, into.Internal) {
		r.ports[port.Name] = port
	}
	for _, pool := range into.Pools {
		r.pools[pool.Name] = pool
	}
	r.sections, r.hosts = cut(f)
	r.endsInLine = !strings.HasSuffix(f.Text, "\n")
	if len(r.hosts) > 1 {
		r.at = r.hosts[1].at
		r.problem("a second switch, %s, starts here: keep one switch in each file", clip(r.hosts[1].name))
		r.sw, r.ports, r.pools = &seen.Switch{}, map[string]*seen.SwitchPort{}, map[string]*seen.Pool{}
	}
	if len(r.hosts) == 1 && !into.Name.Known {
		into.Name = seen.Shown(clip(r.hosts[0].name), r.hosts[0].at)
	}
	for _, s := range r.sections {
		r.readSection(s)
	}
	return r
}

func (r *reader) problem(format string, args ...any) {
	if len(r.problems) < mostProblems {
		r.problems = append(r.problems, source.Problemf(r.at, format, args...))
	}
}

func (r *reader) readSection(s *section) {
	r.section, r.kind = s, ""
	textUntil := 0
	for r.index = 0; r.index < len(s.lines) && !r.isAnswered(r); r.index++ {
		line := s.lines[r.index]
		if r.index >= textUntil && startsJSON(line.Text) {
			doc := joinJSON(s.lines[r.index:])
			textUntil = r.index + len(doc.lines)
			if r.readJSON(doc) {
				r.index = textUntil - 1
				continue
			}
		}
		r.readLine(line)
	}
	r.close(s.last && s.whole() && r.endsInLine)
	if s.show != nil && !r.understood[s] && (!s.showsConfig() || s.refusal() != "") {
		r.skip(s.at, s.command(), s.whyUnread())
	}
}

func (r *reader) readLine(line paste.Line) {
	if startsConfig(line.Text) {
		r.close(false)
		r.inConfig = true
		return
	}
	// This spares a long config the openers. A row that was retyped may start with eth.
	if c := line.Text[0]; r.inConfig && c >= 'a' && c <= 'z' && c != 'e' || isAccessListEntry(line.Text) {
		return
	}
	r.inConfig = r.inConfig && line.Text[0] == '!'
	rule := r.ruleFor(line.Text)
	if rule == nil {
		return
	}
	if rule.layout != r.layout {
		r.close(false)
		r.layout, r.lastUsed = rule.layout, r.index
		r.begin(rule.layout.kind, line.At)
	}
	for _, passed := range r.section.lines[r.lastUsed : r.index+1] {
		r.used[passed.At.Line] = r.layout.kind
	}
	r.at, r.lastUsed = line.At, r.index
	r.part, r.awaited = cmp.Or(rule.enters, r.part), cmp.Or(rule.awaits, r.awaited)
	if rule.first != nil {
		rule.first(r)
	}
	match := rule.pattern.FindStringSubmatch(line.Text)
	for i, key := range rule.pattern.SubexpNames() {
		if key != "" {
			r.set(key, match[i])
		}
	}
	if rule.then != nil {
		rule.then(r, match)
	}
}

func (r *reader) ruleFor(line string) *rule {
	if len(line) > longestLine || strings.HasPrefix(line, "/sys/") { // a host's listing, which is long
		return nil
	}
	for _, rule := range openers() {
		if rule.layout != r.layout && rule.pattern.MatchString(line) && r.isAbove(rule) &&
			(rule.layout.selfContained || !r.section.filtered()) {
			return rule
		}
	}
	if r.layout == nil {
		return nil
	}
	for i := range r.layout.rules {
		if rule := &r.layout.rules[i]; (rule.in == "" || rule.in == r.part) && rule.pattern.MatchString(line) {
			return rule
		}
	}
	return nil
}

func (r *reader) isAbove(rule *rule) bool {
	below := r.section.lines[r.index+1:]
	for _, line := range below[:min(lookAhead, len(below))] {
		if rule.next.MatchString(line.Text) {
			return true
		}
	}
	return rule.above == ""
}

// begin notes that output of some kind starts.
func (r *reader) begin(kind string, at source.Position) {
	r.found, r.understood[r.section] = true, true
	if kind != r.kind {
		r.kind, r.sw.Sections = kind, append(r.sw.Sections, seen.Section{At: at, Kind: kind})
	}
}

func (r *reader) skip(at source.Position, kind, why string) {
	section := seen.Section{At: at, Kind: kind, Skipped: why}
	r.skipped, r.sw.Sections = cmp.Or(r.skipped, section), append(r.sw.Sections, section)
}

// close ends the layout. Output that stops after a whole line may be an excerpt, or left by q at
// --More--, and what it has is sound. Within a line, its last number may have lost digits.
func (r *reader) close(withinLine bool) {
	r.addNeighbour()
	switch {
	case r.awaited == "" || r.awaited == nothingMore:
	case withinLine:
		r.at = r.section.lines[len(r.section.lines)-1].At
		r.problem("`%s` is cut off before %s: save it again, after `terminal length 0`", r.layout.kind, r.awaited)
	default:
		r.skip(r.at, "the rest of "+r.layout.kind, "it stops before "+r.awaited)
	}
	r.block = block{}
}

var refusalPattern = regexp.MustCompile(`(?i)^(% ?(invalid|incomplete|ambiguous|permission)|syntax error|error:|invalid (range|interface|command))`)

// refusal returns the switch's complaint about the command, if it made one.
func (s *section) refusal() string {
	for _, line := range s.lines[:min(2, len(s.lines))] { // the first may be a ^ that points at the fault
		if refusalPattern.MatchString(line.Text) {
			return clip(line.Text)
		}
	}
	return ""
}

func (s *section) whyUnread() string {
	switch {
	case s.refusal() != "":
		return "the switch refused it (" + s.refusal() + ")"
	case len(s.lines) == 0:
		return "it printed nothing"
	case s.filtered():
		return "a filter may have dropped the headings that say whose each line is, so run it without one"
	case s.piped("xml"):
		return "it is XML, so run it plain or with `| json`"
	default:
		return "its output has none of the layouts that are known"
	}
}

func clip(s string) string {
	const longest = 120
	if runes := []rune(s); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return s
}

// isAccessListEntry knows the lines that make up most of a very long config, such as "10 permit ip any any".
func isAccessListEntry(line string) bool {
	verb, _, _ := strings.Cut(strings.TrimLeft(line, "0123456789 "), " ")
	return verb == "permit" || verb == "deny" || verb == "remark"
}
