package beside

// hasTerminal is true, as only a console interrupts a process, and it does so to all that share it.
func hasTerminal() bool { return true }
