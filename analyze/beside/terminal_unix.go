//go:build unix

package beside

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// hasTerminal reports whether this process is in the group that a terminal sends Ctrl-C to.
func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }() // nothing was written
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
