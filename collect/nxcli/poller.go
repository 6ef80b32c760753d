package nxcli

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/remote"
)

// A Poller reads one switch. It is a capture.Poller.
type Poller struct {
	dialer   *remote.Dialer
	options  remote.Options
	terminal *terminal
	// refused holds the forms that this login cannot run, and why, so that each is logged by the switch only once.
	refused map[string]string
}

// New returns a Poller that has not yet connected.
func New(dialer *remote.Dialer, options remote.Options) *Poller {
	return &Poller{dialer: dialer, options: options}
}

// Login connects and waits for the prompt, unless an earlier login still stands.
func (p *Poller) Login(ctx context.Context) error {
	if p.terminal != nil && p.terminal.wire.IsAlive() {
		return nil
	}
	conn, err := p.dialer.Dial(ctx, p.options)
	if err != nil {
		return err
	}
	if p.terminal, err = openTerminal(ctx, conn); err != nil {
		conn.Close()
	}
	p.refused = map[string]string{}
	return err
}

// Close hangs up, which also ends scrapligo's reading.
func (p *Poller) Close() error {
	if p.terminal == nil {
		return nil
	}
	return p.terminal.wire.Close()
}

// Poll logs in if need be, and returns one reply for each query.
func (p *Poller) Poll(ctx context.Context, withSettings bool) ([]capture.Reply, error) {
	if err := p.Login(ctx); err != nil {
		return nil, err
	}
	version, err := p.ask(ctx, []string{ShowVersion})
	if err != nil {
		return nil, err
	}
	replies := []capture.Reply{version}
	if version.Unknown == "" && !isNXOS.MatchString(version.Text) {
		return nil, fmt.Errorf("it does not run NX-OS: `%s` starts with %s", ShowVersion, remote.Excerpt(version.Text))
	}
	hasConfig, hasCounters := false, false
	for _, q := range Queries(FamilyOf(version.Text)) {
		if q.Need != Counters && !withSettings || q.Need == StandIn && hasConfig {
			continue
		}
		reply, err := p.ask(ctx, q.Forms)
		if err != nil {
			return replies, err
		}
		answered := reply.Unknown == ""
		hasConfig = hasConfig || answered && reply.Command == ShowConfig
		hasCounters = hasCounters || answered && q.Need == Counters
		replies = append(replies, reply)
	}
	if !hasCounters {
		return replies, fmt.Errorf("it gave no counters: for `%s`, %s", replies[1].Command, replies[1].Unknown)
	}
	return replies, nil
}

var isNXOS = regexp.MustCompile(`(?i)nx-?os|nexus`)

// ask returns the reply to the first form that is answered, or why the last was not.
func (p *Poller) ask(ctx context.Context, forms []string) (reply capture.Reply, err error) {
	for _, form := range forms {
		reply = capture.Reply{Via: capture.SSH, Command: form, At: time.Now(), Unknown: p.refused[form]}
		if reply.Unknown != "" {
			continue
		}
		text, _, err := p.terminal.send(ctx, form)
		if err != nil {
			return reply, err
		}
		reply.At = reply.At.Add(time.Since(reply.At) / 2)
		var lasting bool
		if reply.Text, reply.Unknown, lasting = judge(form, text); reply.Unknown == "" {
			break
		} else if lasting {
			p.refused[form] = reply.Unknown
		}
	}
	return reply, nil
}

// A refusal is a few lines at most, so a description or a banner inside a real reply is never taken for one.
const longestRefusal = 600

// refusals are tried in order. A lasting one would be given again.
var refusals = []struct {
	line    *regexp.Regexp
	means   string
	lasting bool
}{
	// This is also what a switch says while its TACACS server cannot be reached.
	{refusalLine(`.*authorization failed`), "the account may not run it", false},
	{refusalLine(`(?:% ?)?permission denied`), "the account may not run it", true},
	{refusalLine(`% ?(?:invalid|incomplete|ambiguous|unknown)|syntax error|.*(?:not supported|unsupported)`), "the switch does not have it", true},
	{refusalLine(`%|error\b|.*not enabled`), "the switch refused it", false},
}

func refusalLine(start string) *regexp.Regexp {
	return regexp.MustCompile(`(?im)^ *(?:` + start + `).*`)
}

// judge returns what is to be kept of a reply, or why nothing is.
func judge(form, text string) (kept, unknown string, lasting bool) {
	trimmed := strings.TrimSpace(text)
	isJSON := strings.HasPrefix(trimmed, "{")
	if len(trimmed) <= longestRefusal && !isJSON && !strings.HasPrefix(trimmed, "!") {
		for _, r := range refusals {
			if line := r.line.FindString(trimmed); line != "" {
				return "", r.means + ": " + remote.Excerpt(line), r.lasting
			}
		}
	}
	switch command, wantsJSON := strings.CutSuffix(form, AsJSON); {
	case trimmed == "":
		return "", "the switch printed nothing", false
	case wantsJSON && (!strings.Contains(trimmed, jsonKeys[command]) || !strings.HasSuffix(trimmed, "}")):
		return "", "the switch gave no JSON that can be read", true
	case form == ShowConfig:
		if text = nxos.KeepQoS(text); text == "" {
			return "", "the account is shown none of its QoS or interface lines", false
		}
	}
	return text, "", false
}
