//go:build unix

package beside_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/rocelab/rocelab/analyze/beside"
)

const asParent = "BESIDE_TEST_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(asParent) != "" {
		os.Exit(parent())
	}
	m.Run()
}

// parent stands for rocelab, with a command that tells each interrupt and ends on a typed line.
func parent() int {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	context.AfterFunc(signalled, func() {
		const apart = 200 * time.Millisecond // as two signals at once would merge
		time.Sleep(apart)
		cancel()
		time.Sleep(apart)
		fmt.Println("settled")
	})
	command := exec.CommandContext(context.Background(), "sh", "-c", `trap 'echo interrupted' INT; echo ready; read x || read x || read x; echo "read $x"`)
	command.Stdout = os.Stdout
	if beside.Run(ctx, command) != nil {
		return 1
	}
	return 0
}

func TestTheCommandIsInterruptedOnce(t *testing.T) {
	for name, stop := range map[string]func(*os.File, *os.Process) error{
		"Ctrl-C":  func(terminal *os.File, _ *os.Process) error { _, err := terminal.WriteString("\x03"); return err },
		"SIGTERM": func(_ *os.File, p *os.Process) error { return p.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			command := exec.CommandContext(ctx, os.Args[0])
			command.Env = append(os.Environ(), asParent+"=1")
			terminal, err := pty.Start(command)
			if err != nil {
				t.Skip("no terminal can be made:", err)
			}
			defer func() { _ = terminal.Close() }()
			var screen strings.Builder
			lines := bufio.NewScanner(terminal)
			await := func(text string) {
				for !strings.Contains(screen.String(), text) && lines.Scan() {
					screen.WriteString(lines.Text() + "\n")
				}
			}
			await("ready")
			if err := stop(terminal, command.Process); err != nil {
				t.Fatal(err)
			}
			await("interrupted")
			await("settled")
			if _, err := terminal.WriteString("typed\n"); err != nil {
				t.Fatal(err)
			}
			await("read typed")
			if err := command.Wait(); err != nil || strings.Count(screen.String(), "interrupted") != 1 || !strings.Contains(screen.String(), "read typed") {
				t.Errorf("%v, after:\n%s", err, &screen)
			}
		})
	}
}
