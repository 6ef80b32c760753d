package nxos

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A statement is a line that bears on QoS.
type statement struct {
	Line
	command *command // nil when the line is not in the table
	args    arguments
	negated bool
	mode    mode // after the line
	implied bool // by show output, which has no such line
}

func (s *statement) listed() bool { return !s.implied && (s.command == nil || !s.command.aside) }

// A parser follows the switch's modes by keyword, as pasted text may have lost its indentation.
// Where indentation survives, it settles what keywords cannot.
type parser struct {
	statements []statement
	others     int
	problems   problems

	mode     mode
	margin   int  // the indentation of the line that opened the block
	indented bool // the block's lines stand to the right of it
	banner   *pastedLine
	closer   string // what ends the banner
	identity
	shown shownOutput
	shows map[string]bool
	// typed and beforeTyped let a transcript's last command be taken back, if the switch refused it.
	typed       *statement
	beforeTyped mode
}

func newParser() *parser { return &parser{mode: global, shows: map[string]bool{}} }

func parse(f text.File) *parser {
	p := newParser()
	for line := range pastedLines(f) {
		p.read(line)
	}
	if p.banner != nil {
		p.problems.add(p.banner.at, "the banner never ends, so it hides the lines below: add its closing %q", p.closer)
	}
	return p
}

func holdsConfig(statements []statement) bool {
	return slices.ContainsFunc(statements, func(s statement) bool { return s.command != nil && s.command.feature == "" })
}

func (p *parser) read(line pastedLine) {
	if p.banner != nil {
		p.others++
		if strings.Contains(line.text+line.prompt, p.closer) {
			p.banner = nil
		}
		return
	}
	if line.prompt != "" && !strings.Contains(line.prompt, "(config-") {
		p.mode = global
	}
	p.noteRefusal(line)
	p.noteOwner(line)
	words := line.words()
	if p.readShown(line, words) || len(words) == 0 {
		return
	}
	count, before := len(p.statements), p.mode
	if !p.readCommand(line, words) {
		p.others++
	}
	if line.prompt != "" && len(p.statements) > count {
		p.typed, p.beforeTyped = &p.statements[count], before
	}
}

// readCommand reports whether the line is about QoS.
func (p *parser) readCommand(line pastedLine, words []string) bool {
	s := statement{At: line.at, Text: strings.Join(words, " "), Status: Modelled}
	if len(words) > 1 && strings.EqualFold(words[0], "no") {
		s.negated, words = true, words[1:]
	}
	keyword := strings.ToLower(words[0])
	if !s.negated && p.moves(line, keyword, len(words)) {
		return false
	}
	p.indented = p.indented || line.indent > p.margin
	if keyword == "description" && p.mode == portStanza && !s.negated {
		words = strings.Fields(line.text) // what looks like a remark is part of it
	}
	if p.lookUp(&s, line, keyword, words) {
		p.enter(&s, line)
	} else if !p.placeUnknown(&s, line, keyword, words) {
		return false
	}
	s.mode = p.mode
	p.statements = append(p.statements, s)
	return s.listed()
}

// moves handles the commands that only change where the parser stands.
func (p *parser) moves(line pastedLine, keyword string, words int) bool {
	switch {
	case keyword == "exit" && words == 1:
		p.mode = p.mode.parent()
	case keyword == "end" && words == 1:
		p.mode = global
	case keyword == "banner":
		p.mode = global
		p.openBanner(line)
	default:
		return false
	}
	return true
}

func (p *parser) openBanner(line pastedLine) {
	fields := strings.Fields(line.text)
	if len(fields) < 3 || !strings.EqualFold(fields[1], "motd") && !strings.EqualFold(fields[1], "exec") {
		return
	}
	message := strings.Join(fields[2:], " ")
	_, size := utf8.DecodeRuneInString(message)
	if p.closer = message[:size]; !strings.Contains(message[size:], p.closer) {
		p.banner = &line
	}
}

func (p *parser) outdented(line pastedLine) bool { return p.indented && line.indent <= p.margin }

// lookUp tries the present mode and then the global one, as the switch does.
func (p *parser) lookUp(s *statement, line pastedLine, keyword string, words []string) bool {
	modes := [...]mode{p.mode, global}
	if p.outdented(line) {
		modes = [...]mode{global, p.mode}
	}
	for _, m := range modes {
		for _, c := range commandsByKeyword[keyword] {
			if c.in&m == 0 {
				continue
			}
			shortest := 0
			if s.negated {
				shortest = c.short
			}
			args, ok := c.syntax.match(words, shortest)
			if ok && (args.get("ports") == "" || startsWithPort(args.get("ports"))) {
				s.command, s.args = c, args
				return true
			}
		}
	}
	return false
}

func (p *parser) enter(s *statement, line pastedLine) {
	c := s.command
	switch leftOut := c.unmodelled+c.feature != ""; {
	case c.ignored != "":
		s.Status, s.Reason = Ignored, c.ignored
	case leftOut && s.negated:
		s.Status, s.Reason = Ignored, "it turns off what is not modelled"
	case c.feature != "":
		s.Text, s.Status, s.Reason = clip(s.Text), NotModelled, c.feature
	case leftOut:
		s.Text, s.Status, s.Reason = clip(s.Text), NotUnderstood, c.unmodelled
	}
	if c.in == global {
		p.open(global, line)
	}
	switch {
	case c.opens != 0 && s.negated:
		p.mode = c.opens.parent()
	case c.opens != 0:
		p.mode = c.opens
	}
}

func (p *parser) open(m mode, line pastedLine) { p.mode, p.margin, p.indented = m, line.indent, false }

// noteRefusal takes back a typed command that the switch answered with an error.
func (p *parser) noteRefusal(line pastedLine) {
	if line.text == "^" {
		return
	}
	refused := line.prompt == "" && (strings.HasPrefix(line.text, "% ") || strings.HasPrefix(line.text, "ERROR:"))
	if s := p.typed; s != nil && refused {
		s.command, s.Status, s.Reason = nil, Ignored, "the switch refused it"
		s.mode, p.mode = global, p.beforeTyped
	}
	p.typed = nil
}

// noteOwner refuses a file that holds two configs, which would otherwise merge into a third.
func (p *parser) noteOwner(line pastedLine) {
	const fix = "keep one config of one switch in each file"
	keyword, rest, _ := strings.Cut(line.text, " ")
	rest = strings.TrimSpace(rest)
	switch {
	case strings.EqualFold(keyword, "version") && releaseName.MatchString(rest):
		p.release = releaseName.FindString(rest)
	case keyword == "!Command:" && strings.HasPrefix(rest, "show running-config"):
		if p.shows[rest] {
			p.problems.add(line.at, "a second copy of the running config starts here: %s", fix)
		}
		p.shows[rest], p.partial = true, p.partial || strings.HasPrefix(rest, "show running-config interface")
	case (strings.EqualFold(keyword, "hostname") || strings.EqualFold(keyword, "switchname")) && rest != "" && !strings.Contains(rest, " "):
		if line.prompt == "" && p.hostname.Known && p.hostname.V != rest {
			p.problems.add(line.at, "a second switch is named here: %s", fix)
		}
		p.hostname = seen.Shown(clip(rest), line.at)
	}
}
