package lab

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/nxos"
)

// The commands that show nothing. N stands for a number.
var (
	accepted = []string{"terminal length N", "terminal width N", "terminal dont-ask"}
	leaving  = []string{"exit", "quit"}
	// No account of a lab may change anything.
	forbidden = []string{"configure", "configure terminal", "clear counters", "reload", "write", "copy running-config startup-config"}
)

var (
	number    = regexp.MustCompile(`^\d+$`)
	typedWord = regexp.MustCompile(`(?i)(e[thern]* ?\d+(?:/\d+)+)|\S+`)
)

const denied = "% Permission denied for the role\n"

// answerNXOS takes any word cut short while it stays unambiguous, a port after `interface`, and a few filters.
func answerNXOS(v *mirror.View, line string, readOnly bool) answer {
	refuse := func(why string, column int) answer {
		const syntaxError = 16 // the exit status of NX-OS's shell
		return answer{text: strings.Repeat(" ", len(v.Name+"# ")+column) + "^\n% " + why + " at '^' marker.\n", status: syntaxError}
	}
	commands := slices.Concat(v.Commands(), accepted, leaving, forbidden)
	typed, pipes, _ := strings.Cut(line, "|")
	typed, asksHelp := strings.CutSuffix(typed, "?")
	if typed == "help" {
		typed, asksHelp = "", true
	}
	var whole []string
	var port string
	portAt := 0
	for _, at := range typedWord.FindAllStringSubmatchIndex(typed, -1) {
		word := strings.ToLower(typed[at[0]:at[1]])
		if at[2] >= 0 && port == "" && len(whole) > 0 && whole[len(whole)-1] == "interface" {
			port, portAt = nxos.CanonicalPort(word), at[0]
			continue
		}
		switch meanings := nextWords(commands, whole, word); {
		case len(meanings) == 0:
			return refuse("Invalid command", at[0])
		case len(meanings) > 1:
			return refuse("Ambiguous command", at[0])
		default:
			whole = append(whole, meanings[0])
		}
	}
	command := strings.Join(whole, " ")
	switch {
	case asksHelp:
		return answer{text: listed(slices.DeleteFunc(commands, func(c string) bool { return !strings.HasPrefix(c, command) || slices.Contains(forbidden, c) }))}
	case !slices.Contains(commands, command):
		return refuse("Incomplete command", len(typed))
	case slices.Contains(accepted, command):
		return answer{}
	case slices.Contains(leaving, command):
		return answer{logsOut: true}
	case slices.Contains(forbidden, command), readOnly && strings.HasPrefix(command, nxcli.ShowConfig):
		return answer{text: denied, status: 1}
	}
	if port != "" {
		narrow := v.OfPort(port)
		if narrow == nil {
			return refuse("Invalid range", portAt)
		}
		v = narrow
	}
	filters := strings.Split(pipes, "|")
	if first := strings.TrimSpace(filters[0]); first != "" && nextWords([]string{"json"}, nil, first) != nil {
		command, filters = command+nxcli.AsJSON, filters[1:]
	}
	text, known := v.Reply(command)
	for _, f := range filters {
		if known && pipes != "" {
			text, known = filter(text, strings.TrimSpace(f))
		}
	}
	if !known {
		return refuse("Invalid command", len(typed))
	}
	return answer{text: text}
}

// nextWords returns what a typed word may stand for after others. A whole word is never ambiguous.
func nextWords(commands, before []string, typed string) (meanings []string) {
	for _, command := range commands {
		words := strings.Fields(command)
		if len(words) <= len(before) || !slices.Equal(words[:len(before)], before) {
			continue
		}
		switch word := words[len(before)]; {
		case word == typed, word == "N" && number.MatchString(typed):
			return []string{word}
		case strings.HasPrefix(word, typed) && !slices.Contains(meanings, word):
			meanings = append(meanings, word)
		}
	}
	return meanings
}

var filters = []string{"include", "grep", "egrep", "exclude", "begin", "no-more"}

func filter(text, typed string) (kept string, known bool) {
	name, argument, _ := strings.Cut(typed, " ")
	names := nextWords(filters, nil, name)
	pattern, err := regexp.Compile(strings.Trim(argument, ` "'`))
	if len(names) != 1 || err != nil {
		return "", false
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		matches := pattern.MatchString(strings.TrimSuffix(line, "\n"))
		if matches != (names[0] == "exclude") || names[0] == "begin" && out.Len() > 0 {
			out.WriteString(line)
		}
	}
	return out.String(), true
}
