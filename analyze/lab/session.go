package lab

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/gliderlabs/ssh"
	"golang.org/x/term"

	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect/capture"
)

// An answer is what a command prints, and its exit status.
type answer struct {
	text, complaint string
	status          int
	logsOut         bool
}

// roundGap is a pause after which a command is taken to start a new round.
const roundGap = 3 * time.Second

// A login holds its device still for a round of commands, so that all of a collector's replies are
// of the time that the first one gives.
type login struct {
	mu       sync.Mutex
	view     *mirror.View
	answered map[string]bool // from this view
	lastUsed time.Time
}

type loginKey struct{}

// answer takes a new view when the round has ended: the device is asked the time, or anything again.
func (l *Lab) answer(d *device, s ssh.Session, line string) answer {
	if line = strings.TrimSpace(line); line == "" {
		return answer{}
	}
	in := s.Context().Value(loginKey{}).(*login)
	in.mu.Lock()
	defer in.mu.Unlock()
	if time.Since(in.lastUsed) > roundGap || in.answered[line] || mirror.TellsTime(line) {
		if moment := l.clock.moment(); in.view == nil || in.view.Notice != moment.Notice {
			in.view = d.At(moment)
		}
		in.answered = map[string]bool{}
	}
	const mostRemembered = 1000
	if len(in.answered) < mostRemembered {
		in.answered[line] = true
	}
	wait(s.Context(), l.options.Delay)
	if d.Kind == capture.Linux {
		return answerLinux(in.view, line)
	}
	return answerNXOS(in.view, line, l.options.ReadOnly)
}

// sent starts the pause between commands only when the reply has gone, however slow its reader.
func sent(s ssh.Session) {
	in := s.Context().Value(loginKey{}).(*login)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lastUsed = time.Now()
}

// wait reports whether the time passed before ctx ended.
func wait(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}

// serve runs one command, or else a command line. Errors in writing mean that the client has gone.
func (l *Lab) serve(d *device, s ssh.Session) {
	if s.RawCommand() != "" {
		a := l.answer(d, s, s.RawCommand())
		_, _ = io.WriteString(s, a.text)
		_, _ = io.WriteString(s.Stderr(), a.complaint)
		sent(s)
		_ = s.Exit(a.status)
		return
	}
	prompt := d.Name + "# "
	if d.Kind == capture.Linux {
		prompt = l.account.user + "@" + d.Name + ":~$ "
	}
	screen := term.NewTerminal(keyboard{s}, prompt)
	if _, resized, isTerminal := s.Pty(); isTerminal {
		resize := func(size ssh.Window) {
			if size.Width > 0 {
				_ = screen.SetSize(size.Width, size.Height)
			}
		}
		resize(<-resized) // the first is there at once, and after the prompt it would draw that again
		go func() {
			for size := range resized {
				resize(size)
			}
		}()
	}
	_, _ = io.WriteString(s, capture.SimulatedNotice(l.clock.pace)+"\nType ? for the commands that it knows.\n\n")
	for {
		line, err := screen.ReadLine()
		if err != nil {
			return
		}
		a := l.answer(d, s, line)
		if _, err = io.WriteString(s, a.text+a.complaint); err != nil || a.logsOut {
			return
		}
		sent(s)
	}
}

// A keyboard makes Ctrl-C clear the line, where term.Terminal would end the session.
type keyboard struct{ io.ReadWriter }

func (k keyboard) Read(keys []byte) (int, error) {
	const ctrlC, ctrlU = 3, 21
	n, err := k.ReadWriter.Read(keys)
	for i, key := range keys[:n] {
		if key == ctrlC {
			keys[i] = ctrlU
		}
	}
	return n, err
}
