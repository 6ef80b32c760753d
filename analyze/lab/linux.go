package lab

import (
	"fmt"
	"strings"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect/linux"
)

// answerLinux looks a line up among the host's tools. No shell ever runs it.
func answerLinux(v *mirror.View, line string) answer {
	const notFound = 127
	line = strings.TrimPrefix(strings.TrimPrefix(strings.Join(strings.Fields(line), " "), linux.Sudo), "sudo ")
	line = strings.TrimPrefix(line, "/usr/sbin/")
	switch line {
	case "exit", "logout":
		return answer{logsOut: true}
	case "hostname":
		return answer{text: v.Name + "\n"}
	case "?", "help":
		return answer{text: listed(v.Commands())}
	}
	tool, _, _ := strings.Cut(line, " ")
	switch text, known := v.Reply(line); {
	case text != "":
		return answer{text: text}
	case known && tool == "grep":
		return answer{status: 2}
	case known:
		return answer{complaint: "cat: No such file or directory\n", status: 1}
	case strings.Contains(listed(v.Commands()), "  "+tool+" "):
		return answer{complaint: tool + ": this simulated host has no such device or option; ? lists what it has\n", status: 1}
	}
	return answer{complaint: fmt.Sprintf("sh: %+.40q: command not found\n", tool), status: notFound}
}

func listed(commands []string) string { return "  " + strings.Join(commands, "\n  ") + "\n" }
