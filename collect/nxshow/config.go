package nxshow

import (
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

// ConfigText returns the part of f that is for nxos.ReadConfig, and whether that holds a config.
// `show policy-map` in all its forms and `show class-map` stand in where f has no policies of a config.
// Other lines are blank. Of several copies of a config the last is kept, with what was typed after it.
func ConfigText(f text.File) (text.File, bool) {
	r := read(f, &seen.Switch{})
	sections := r.sections
	for i, s := range r.sections {
		if s.showsRunning() && s.host != nil && s.whole() && len(s.show) == 1 {
			sections = r.sections[i:]
		}
	}
	var running, policies bool
	latest := map[string]*section{}
	for _, s := range sections {
		if s.showsRunning() {
			running, latest[s.scope()] = true, s
			policies = policies || s.whole() && (len(s.show) == 1 || s.show[1] == "all" || s.shows("running-config", "ipqos"))
		}
		policies = policies || s.show == nil && slices.ContainsFunc(s.lines, func(l paste.Line) bool { return l.Text == "system qos" })
	}
	isOutput := func(n int) bool { return r.used[n] != "" && (policies || r.used[n] != policyMap.kind) }
	var numbers []int
	for _, s := range sections {
		var keep bool
		switch {
		case s.shows("running-config"):
			keep = latest[s.scope()] == s
		case s.shows("startup-config"):
			keep = !running && s.usable()
		case s.showsDefinitions():
			keep = !policies && s.usable()
		default: // what stands below a pasted table may be a config
			keep = s.show == nil || !s.prompted || r.understood[s]
		}
		if keep {
			numbers = append(numbers, slices.DeleteFunc(s.lineNumbers(), isOutput)...)
		}
	}
	config := text.File{Name: f.Name, Text: only(strings.Split(f.Text, "\n"), numbers)}
	return config, nxos.HoldsConfig(config)
}

func (s *section) usable() bool {
	return len(s.lines) > 0 && !s.filtered() && !s.piped("json-pretty", "xml") && s.refusal() == ""
}

func (s *section) showsRunning() bool { return s.shows("running-config") && s.usable() }

func (s *section) whole() bool { return !s.piped("begin", "section", "head", "tail", "last") }

// scope is shared by the copies of a config. With no prompt, they may be those of two switches.
func (s *section) scope() string {
	if !s.whole() || s.host == nil {
		return s.at.String()
	}
	return strings.Join(s.show[1:], " ")
}

func (s *section) showsDefinitions() bool {
	return s.shows("class-map") || s.shows("policy-map")
}

func (s *section) showsConfig() bool {
	return s.shows("running-config") || s.shows("startup-config") || s.showsDefinitions() && s.usable()
}

// startsConfig is true of lines that no output has, and that a config pasted below some may start with.
func startsConfig(line string) bool {
	first, rest, _ := strings.Cut(line, " ")
	switch first {
	case "class-map", "policy-map", "interface", "hostname", "switchname", "feature", "hardware":
		return rest != ""
	case "system":
		return rest == "qos"
	default:
		return first == "Type" && strings.HasSuffix(rest, "-maps")
	}
}
