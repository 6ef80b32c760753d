package paste

import (
	"regexp"
	"strings"
)

// ShellPrompt matches "[root@a dir]# ", "(env) me@a:~/dir$ ", "a:~ # ", "bash-5.1$ " and "$ ". Its groups are the host
// (1 or 3), the folder (2 or 4), a mark that may as well start a comment or a title (5), and the command (6 or 7).
var ShellPrompt = regexp.MustCompile(`^(?:\(.{0,40}?\) ?)*(?:\[?[\w.\\-]+@([\w.-]+)(?:[: ] ?(\S*?))?\]? ?[#$%]|([\w.-]+):([~/]\S*) ?[#$]|(?:ba)?sh-[\d.]+[#$]|[$❯]|(\++|#+|[-=*]{2,}))(?: (.*)|([a-zA-Z./].*))?$`)

var escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\a\n]*\a`)

// Plain takes a shell's colours and window titles, and a browser's non-breaking spaces, out of a text.
func Plain(s string) string {
	if strings.Contains(s, "\x1b") {
		s = escapes.ReplaceAllString(s, "")
	}
	return strings.ReplaceAll(s, "\u00a0", " ")
}
