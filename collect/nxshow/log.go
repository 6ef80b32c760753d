package nxshow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A section is a command and what follows it. A file's first section may have no command.
type section struct {
	at       source.Position
	host     *host
	prompted bool     // the command stood at a prompt, so it is no sentence that happens to start with "show"
	show     []string // the words after show, in lower case; nil for any other command
	pipes    []string // the first word after each |
	lines    []paste.Line
	last     bool
}

// A host is a switch that prompts name.
type host struct {
	name string
	at   source.Position
}

var (
	showCommand = regexp.MustCompile("(?i)^(?:do )?sh(?:ow?)? +([^`]+)")
	// looseCommand is one with no prompt, a part of one, or the heading that show tech-support gives it.
	looseCommand = regexp.MustCompile("^(?:[#$] *|[\\w.-]+> *|!Command: |(`))?(sh(?:ow?)? +([a-z-]+)[^`]*)`?$")
	subjects     = []string{
		"interface", "queuing", "policy-map", "class-map", "running-config", "startup-config",
		"version", "lldp", "cdp", "port-channel", "hardware",
	}
)

func abbreviates(short, full string) bool { return short != "" && strings.HasPrefix(full, short) }

// shows reports whether the command starts with these words, which it may cut short.
func (s *section) shows(words ...string) bool {
	return len(s.show) >= len(words) && len(s.show[0]) > 1 && slices.EqualFunc(s.show[:len(words)], words, abbreviates)
}

func (s *section) piped(through ...string) bool {
	return slices.ContainsFunc(s.pipes, func(pipe string) bool {
		return slices.ContainsFunc(through, func(full string) bool { return abbreviates(pipe, full) })
	})
}

// filtered output may have lost the headings that say whose its lines are.
func (s *section) filtered() bool {
	return s.piped("include", "exclude", "grep", "egrep", "sed", "awk", "cut", "sort", "uniq", "diff")
}

func (s *section) command() string { return clip("show " + strings.Join(s.show, " ")) }

func (s *section) setCommand(command string) {
	match := showCommand.FindStringSubmatch(command)
	if match == nil {
		return
	}
	parts := strings.Split(strings.ToLower(match[1]), "|")
	s.show = strings.Fields(parts[0])
	for _, part := range parts[1:] {
		word, _, _ := strings.Cut(strings.TrimSpace(part), " ")
		s.pipes = append(s.pipes, word)
	}
}

// cut returns the sections of f, and its hosts in order of first appearance.
func cut(f text.File) (sections []*section, hosts []*host) {
	current := &section{at: source.Position{File: f.Name, Line: 1}}
	sections = append(sections, current)
	named := map[string]*host{}
	for line := range paste.Lines(f) {
		if strings.EqualFold(line.Prompt, "QoS-Group#") { // a column heading
			line.Text, line.Prompt = line.Prompt+" "+line.Text, ""
		}
		line.Text = squeeze(line.Text)
		next := startedBy(line, current)
		if next == nil {
			current.lines = append(current.lines, line)
			continue
		}
		name, mode, _ := strings.Cut(strings.TrimSuffix(line.Prompt, "#"), "(")
		configuring := strings.HasPrefix(mode, "config")
		// A shell's prompt has a user or a path in it.
		if name != "" && !strings.ContainsAny(name, "@:/") && (next.show != nil || configuring) && named[name] == nil {
			named[name] = &host{name, line.At}
			hosts = append(hosts, named[name])
		}
		if named[name] != nil {
			next.host = named[name]
		}
		if renamed := hostnameIn(line.Text); configuring && renamed != "" && next.host != nil {
			next.host.name, named[renamed] = renamed, next.host
			if name != renamed {
				delete(named, name)
			}
		}
		current, sections = next, append(sections, next)
	}
	current.last = true
	return sections, hosts
}

// startedBy returns the section whose command is on the line, or nil.
func startedBy(line paste.Line, current *section) *section {
	if line.Prompt != "" {
		next := &section{at: line.At, host: current.host, prompted: true}
		next.setCommand(line.Text)
		return next
	}
	if !strings.Contains(line.Text, "sh") {
		return nil
	}
	match := looseCommand.FindStringSubmatch(line.Text)
	if match == nil || strings.HasPrefix(line.Text, "!") && current.show != nil && len(current.lines) == 0 {
		return nil
	}
	heading := match[1] != ""
	if !heading && !slices.ContainsFunc(subjects, func(full string) bool { return abbreviates(match[3], full) }) {
		return nil
	}
	next := &section{at: line.At, host: current.host, prompted: heading}
	next.setCommand(match[2])
	return next
}

func squeeze(s string) string {
	if !strings.Contains(s, "  ") {
		return s
	}
	return strings.Join(strings.Fields(s), " ")
}

func hostnameIn(line string) string {
	keyword, name, _ := strings.Cut(line, " ")
	if keyword != "hostname" && keyword != "switchname" || strings.Contains(name, " ") {
		return ""
	}
	return clip(name)
}

// Hostnames returns the names of the switches that f shows, in order of first appearance. They come
// from its prompts or, if it has none, from `show version` or a config.
func Hostnames(f text.File) []string {
	var sw seen.Switch
	r := readUntil(f, &sw, func(r *reader) bool { return len(r.hosts) > 0 })
	var names []string
	for _, h := range r.hosts {
		names = append(names, h.name)
	}
	if names != nil {
		return names
	}
	if sw.Name.Known {
		return []string{sw.Name.V}
	}
	for _, s := range r.sections {
		for _, line := range s.lines {
			if name := hostnameIn(line.Text); name != "" {
				return []string{name}
			}
		}
	}
	return nil
}

// Split returns one file for each switch that f has prompts of. Other lines are blank, so line numbers hold.
func Split(f text.File) []text.File {
	sections, hosts := cut(f)
	if len(hosts) < 2 || len(hosts) > paste.MostDevices {
		return []text.File{f}
	}
	numbers := map[*host][]int{}
	for _, s := range sections {
		owner := s.host
		if owner == nil {
			owner = hosts[0]
		}
		numbers[owner] = append(numbers[owner], s.lineNumbers()...)
	}
	lines := strings.Split(f.Text, "\n")
	files := make([]text.File, len(hosts))
	for i, h := range hosts {
		files[i] = text.File{Name: f.Name, Text: only(lines, numbers[h])}
	}
	return files
}

// lineNumbers lists the command's line, if there is one, and those below it.
func (s *section) lineNumbers() (numbers []int) {
	if s.prompted || s.show != nil {
		numbers = append(numbers, s.at.Line)
	}
	for _, line := range s.lines {
		numbers = append(numbers, line.At.Line)
	}
	return numbers
}

// only joins the lines with these rising numbers, each in its place.
func only(lines []string, numbers []int) string {
	var kept strings.Builder
	written := 0
	for _, n := range numbers {
		kept.WriteString(strings.Repeat("\n", n-written-1))
		kept.WriteString(lines[n-1])
		if n < len(lines) {
			kept.WriteByte('\n')
		}
		written = n
	}
	return kept.String()
}
