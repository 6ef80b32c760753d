package remote

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// A proof is one attempt to show who is logging in.
type proof struct {
	hop      *hop
	keys     []ssh.Signer
	unusable error // why some key is not among them

	endTurn  func(error) // see Options.Turn
	heldBack error

	accepts      []string // the server's methods
	keysSent     bool
	passwordSent bool
	question     string // one that could not be answered
	exhausted    bool   // the server has refused all that there is to offer
}

var (
	errNothingLeft = errors.New("nothing is left to offer")
	asksPassword   = regexp.MustCompile(`(?i)passw`)
	asksOtherCode  = regexp.MustCompile(`(?i)\bnew passw|one[- ]time`)
)

func (d *Dialer) authenticate(ctx context.Context, config *ssh.ClientConfig, h *hop) (*proof, error) {
	p := &proof{hop: h}
	config.AuthCallback = func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
		hadSentKeys := p.keysSent
		method, err := p.next(state)
		onlyKeys := p.keysSent && !hadSentKeys
		if err == nil && h.turn != nil && p.endTurn == nil && (!onlyKeys || !h.password.IsSet()) {
			if p.endTurn, p.heldBack = h.turn(ctx); p.heldBack != nil {
				return nil, p.heldBack
			}
		}
		return method, err
	}
	return p, d.gatherKeys(ctx, p, h)
}

// next picks a method, in OpenSSH's order. The password goes out once, by whichever method asks for
// it first: a second try would count twice towards locking the account.
func (p *proof) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	p.accepts = state.AllowedMethods
	open := func(method string) bool {
		return slices.Contains(p.accepts, method) && !slices.Contains(state.TriedMethods, method)
	}
	hasPassword := p.hop.password.IsSet() && !p.passwordSent
	switch {
	case open("publickey") && len(p.keys) > 0 && !p.keysSent:
		p.keysSent = true
		return ssh.PublicKeys(p.keys...), nil
	case p.question != "":
	case open("keyboard-interactive") && hasPassword:
		return ssh.KeyboardInteractive(p.answer), nil
	case open("password") && hasPassword:
		p.passwordSent = true
		return ssh.Password(p.hop.password.Reveal()), nil
	}
	p.exhausted = true
	return nil, errNothingLeft
}

func (p *proof) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	if asked := strings.Join(questions, " "); p.passwordSent || len(questions) > 1 || !asksPassword.MatchString(asked) || asksOtherCode.MatchString(asked) {
		p.question = fmt.Sprintf("%.80q", strings.TrimSpace(asked))
		return nil, errNothingLeft
	}
	p.passwordSent = true
	return []string{p.hop.password.Reveal()}, nil
}

// rejection says what the server refused, or is empty if the login failed for another reason.
// Some servers refuse by hanging up, which is taken so unless they have accepted this login before.
func (p *proof) rejection(err error, acceptedBefore bool) string {
	tooMany := err != nil && strings.Contains(strings.ToLower(err.Error()), "too many authentication failures")
	hungUp := p.passwordSent && !acceptedBefore
	var why string
	switch {
	case p.question != "":
		return "it asks " + p.question + ", but rocelab answers with the password only, and only once: use a key"
	case tooMany && !p.passwordSent:
		return fmt.Sprintf("it allows too few tries for %d keys: name the right one with key_file or IdentityFile", len(p.keys))
	case !p.exhausted && !tooMany && !hungUp:
		return ""
	case p.passwordSent:
		return "it refused the password, which is not sent again, as that could lock the account"
	case p.keysSent && len(p.keys) == 1:
		why = "it refused the key " + ssh.FingerprintSHA256(p.keys[0].PublicKey())
	case p.keysSent:
		why = fmt.Sprintf("it refused all %d keys", len(p.keys))
	default:
		why = fmt.Sprintf("it takes %.80q, for which rocelab has nothing", strings.Join(p.accepts, " or "))
	}
	switch {
	case p.unusable != nil:
		return why + "; " + p.unusable.Error()
	case p.hop.isJump:
		return why + "; a jump host needs a key, as it is never given the device's password"
	case !p.hop.password.IsSet():
		return why + "; the inventory gives no password"
	}
	return why
}
