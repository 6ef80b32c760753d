package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rocelab/rocelab/analyze/output"
)

var subcommand = regexp.MustCompile(`(?m)^  (\w+) {2,}[A-Z]`)

// TestHelp visits every command that some help lists.
func TestHelp(t *testing.T) {
	printed := func(arguments ...string) string {
		var stdout, stderr strings.Builder
		if code := execute(t.Context(), arguments, &stdout, &stderr); code != 0 {
			t.Fatalf("%v exited %d: %s", arguments, code, &stderr)
		}
		return stdout.String()
	}
	completing := 0
	for paths := [][]string{nil}; len(paths) > 0; paths = paths[1:] {
		path := slices.Clip(paths[0])
		help, name := printed(append(path, "--help")...), strings.Join(append([]string{"rocelab"}, path...), " ")
		for line := range strings.SplitSeq(help, "\n") {
			if utf8.RuneCountInString(line) > output.Width {
				t.Errorf("%s: too wide: %s", name, line)
			}
		}
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		if examples, _, _ = strings.Cut(examples, "\n\n"); !strings.Contains(examples, name) {
			t.Errorf("%s has no example", name)
		}
		if strings.Contains(help, name+" SCENARIO") || strings.Contains(help, "A PATH is a scenario") || strings.Contains(help, name+" NAME") {
			if completing++; !strings.HasPrefix(printed(slices.Concat([]string{"__complete"}, path, []string{"dumb"})...), "dumbbell\n") {
				t.Errorf("%s does not complete a built-in name", name)
			}
		}
		_, listed, _ := strings.Cut(help, "\nAvailable Commands:\n")
		for _, match := range subcommand.FindAllStringSubmatch(listed, -1) {
			if match[1] != "help" && name != "rocelab completion" { // cobra writes those
				paths = append(paths, append(path, match[1]))
			}
		}
	}
	if completing < 8 {
		t.Errorf("only %d commands were seen to take a scenario", completing)
	}
	if script := printed("completion", "bash"); !strings.Contains(script, "__start_rocelab") {
		t.Errorf("no completion script: %.80s", script)
	}
}
