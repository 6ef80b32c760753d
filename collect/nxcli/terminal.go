package nxcli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/scrapli/scrapligo/channel"
	"github.com/scrapli/scrapligo/driver/generic"
	"github.com/scrapli/scrapligo/driver/options"
	"github.com/scrapli/scrapligo/transport"

	"github.com/rocelab/rocelab/collect/remote"
)

const (
	columns = 511
	// scrapligo sleeps for readDelay after each read, and between looks at a reply that has not come.
	// Its defaults, 250 µs and 8 KB, would keep a core busy with a few dozen switches.
	readDelay = 4 * time.Millisecond
	readSize  = 128 << 10
	// promptDepth is how much of a reply's end is searched for the prompt.
	promptDepth = 160
)

// promptOf matches a prompt at the very end of what has come, with any mode such as (maint-mode).
// A pager leaves spaces and backspaces where its own prompt was.
func promptOf(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?:\A[\x08 ]*|\n)(` + name + `)(?:\([\w-]+\))*[#>] ?\z`)
}

var (
	anyPrompt   = promptOf(`[\w.-]{1,63}`)
	pagerPrompt = regexp.MustCompile(` ?--More--[^\n]{0,20}\z`)
	pagerErased = regexp.MustCompile(`\A[\x08 ]*\x08`)
)

// A wire is scrapligo's transport: a shell that remote has opened.
type wire struct {
	conn     *remote.Conn
	keyboard io.Writer
	screen   io.Reader
	buffer   []byte
	received atomic.Int64 // since the last command
	last     atomic.Pointer[string]
}

func (*wire) Open(*transport.Args) error { return nil }
func (w *wire) IsAlive() bool            { return w.conn.Alive() }
func (w *wire) overflowed() bool         { return w.received.Load() > int64(remote.ReplyLimit) }

func (w *wire) Close() error {
	w.conn.Close()
	return nil
}

func (w *wire) Write(b []byte) error {
	_, err := w.keyboard.Write(b)
	return err
}

// Read gives io.EOF for any failure, as scrapligo goes on reading after other errors. It copies what it is given.
func (w *wire) Read(int) ([]byte, error) {
	n, err := w.screen.Read(w.buffer)
	if w.received.Add(int64(n)); err != nil || w.overflowed() {
		w.conn.Close()
		return nil, io.EOF
	}
	if tail := bytes.TrimSpace(w.buffer[max(0, n-promptDepth):n]); len(tail) > 0 {
		w.last.Store(new(string(tail[bytes.LastIndexAny(tail, "\r\n")+1:])))
	}
	return w.buffer[:n], nil
}

// A terminal is a switch's command line. It uses scrapligo's generic driver, because the NX-OS one
// types `enable`, and its channel rather than SendCommand, which cannot be cancelled or turn a page.
type terminal struct {
	wire    *wire
	channel *channel.Channel
	prompt  *regexp.Regexp
}

func openTerminal(ctx context.Context, conn *remote.Conn) (*terminal, error) {
	w := &wire{conn: conn, buffer: make([]byte, readSize)}
	var err error
	if w.keyboard, w.screen, err = conn.Shell(ctx, columns); err != nil {
		return nil, err
	}
	driver, err := generic.NewDriver("switch", options.WithCustomTransport(w), options.WithAuthBypass(),
		options.WithReadDelay(readDelay), options.WithPromptSearchDepth(promptDepth), options.WithPromptPattern(anyPrompt))
	if err != nil {
		return nil, err
	}
	if err := driver.Open(); err != nil {
		return nil, err
	}
	t := &terminal{wire: w, channel: driver.Channel, prompt: anyPrompt}
	if _, err := t.channel.ReadUntilPrompt(ctx); err != nil {
		return nil, t.noPrompt(ctx)
	}
	var name string
	for _, command := range Setup { // if these are refused, pages are turned instead
		if _, name, err = t.send(ctx, command); err != nil {
			return nil, err
		}
	}
	// From here on, no line of a reply that looks like some other prompt ends it.
	t.prompt = promptOf(regexp.QuoteMeta(name))
	return t, nil
}

func (t *terminal) noPrompt(ctx context.Context) error {
	err := errors.New("it closed the session before any NX-OS prompt")
	switch {
	case t.wire.overflowed():
		return fmt.Errorf("it printed more than %v with no NX-OS prompt", remote.ReplyLimit)
	case ctx.Err() != nil:
		err = remote.GaveUp(ctx, "an NX-OS prompt")
	}
	if last := t.wire.last.Load(); last != nil {
		return fmt.Errorf("%w; its last line was %s", err, remote.Excerpt(*last))
	}
	return err
}

// send types a command, and returns what stands between its echo and the next prompt, and the name in that prompt.
func (t *terminal) send(ctx context.Context, command string) (reply, name string, err error) {
	defer context.AfterFunc(ctx, t.wire.conn.Close)()
	t.wire.received.Store(0)
	var screen []byte
	err = t.channel.Write([]byte(command+"\n"), false)
	for paged := false; err == nil; {
		var part []byte
		if part, err = t.channel.ReadUntilAnyPrompt(ctx, []*regexp.Regexp{t.prompt, pagerPrompt}); err != nil {
			break
		}
		if paged {
			part = part[len(pagerErased.Find(part)):]
		}
		tail := max(0, len(part)-promptDepth)
		if pager := pagerPrompt.FindIndex(part[tail:]); pager != nil {
			screen, paged = append(screen, part[:tail+pager[0]]...), true
			err = t.channel.Write([]byte(" "), false)
			continue
		}
		if paged = false; screen == nil {
			screen = part
		} else {
			screen = append(screen, part...)
		}
		// A prompt with no echo before it is an earlier one, or the end of a banner's line.
		_, after, _ := bytes.Cut(screen, []byte(command))
		if _, body, echoed := bytes.Cut(after, []byte("\n")); echoed {
			lastLine := bytes.LastIndexByte(body, '\n') + 1
			if prompt := t.prompt.FindSubmatch(body[lastLine:]); prompt != nil {
				return string(body[:lastLine]), string(prompt[1]), nil
			}
		}
	}
	t.wire.conn.Close()
	switch {
	case t.wire.overflowed():
		return "", "", remote.TooLong(command)
	case ctx.Err() != nil:
		return "", "", remote.GaveUp(ctx, "the reply to `"+command+"`")
	}
	return "", "", fmt.Errorf("%w during the reply to `%s`", remote.ErrCut, command)
}
