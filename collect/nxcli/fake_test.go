package nxcli_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
)

const (
	showPFC = "show interface priority-flow-control"
	invalid = "                 ^\n% Invalid command at '^' marker.\n"
	denied  = "% Permission denied for the role\n"
)

func version(model string) string {
	return "Cisco Nexus Operating System (NX-OS) Software\n  cisco " + model + " Chassis\n  Device name: leaf1\n"
}

// A fake is a switch that knows the commands in replies.
type fake struct {
	banner, prompt string
	replies        map[string]string
	pageLines      int // more than this many are paged
	// misbehave may answer a command in its own way.
	misbehave func(screen io.Writer, command string)

	*sshtest.Server
	mu    sync.Mutex
	typed []string
}

func newFake(model string) *fake {
	return &fake{replies: map[string]string{
		"terminal length 0": "", "terminal width 511": "",
		nxcli.ShowVersion: version(model), showPFC: "Ethernet1/1 On On (8) 3 4\n",
	}}
}

func (f *fake) start(t testing.TB) *nxcli.Poller {
	t.Helper()
	f.Server = sshtest.Serve(t, sshtest.Device{Session: f.session})
	p := nxcli.New(new(remote.Dialer), f.Options)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func (f *fake) session(screen ssh.Channel, _ string) int {
	keyboard := bufio.NewReader(screen)
	fmt.Fprint(screen, f.banner)
	for {
		fmt.Fprint(screen, cmp.Or(f.prompt, "\rleaf1# "))
		command, err := keyboard.ReadString('\n')
		if err != nil {
			return 0
		}
		command = strings.TrimSuffix(command, "\n")
		f.mu.Lock()
		if !slices.Contains(f.typed, command) || len(f.typed) < 100 {
			f.typed = append(f.typed, command)
		}
		f.mu.Unlock()
		if fmt.Fprint(screen, command+"\r\r\n"); f.misbehave != nil {
			f.misbehave(screen, command)
		}
		reply, known := f.replies[command]
		if !known {
			reply = invalid
		}
		for f.pageLines > 0 && strings.Count(reply, "\n") >= f.pageLines {
			lines := strings.SplitAfterN(reply, "\n", f.pageLines+1)
			fmt.Fprint(screen, strings.Join(lines[:f.pageLines], "")+"\x1b[7m--More--\x1b[27m")
			if key, _ := keyboard.ReadByte(); key != ' ' {
				return 1
			}
			reply = "\b\b\b\b\b\b\b\b        \b\b\b\b\b\b\b\b" + lines[f.pageLines]
		}
		_, _ = io.WriteString(screen, reply)
	}
}

func (f *fake) commands() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.typed)
}
