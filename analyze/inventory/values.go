package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocelab/rocelab/scenarios/document"
)

// A value is a field that can be read and written. No complaint quotes what was typed, which may be
// a secret under the wrong key.
type value interface {
	read(l *loader, node *document.Node, path []string)
	yaml() string // empty for the zero value
}

// scalar hands a single value to set, and says what is wanted if that refuses it.
func (l *loader) scalar(node *document.Node, path []string, wanted string, set func(string) bool) {
	if l.Is(node, document.Scalar, path) && !set(node.Text) {
		l.fail(node.At, "%s takes %s", strings.Join(path, "."), wanted)
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)

func quote(text string) string {
	if text == "" || plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

var (
	hostName  = regexp.MustCompile(`^(\w[\w.-]{0,252}|[[:xdigit:].]*:[[:xdigit:].]*:[[:xdigit:]:.]*(%[\w.-]+)?)$`)
	jumpHosts = regexp.MustCompile(`^[\w\[][\w.@:%,\[\]-]*$`)
	oneLine   = regexp.MustCompile(`^[^\n\t]{1,255}$`)
)

type word struct {
	to     *string
	form   *regexp.Regexp
	wanted string
}

func (w word) yaml() string { return quote(*w.to) }

func (w word) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, w.wanted, func(text string) bool { *w.to = text; return w.form.MatchString(text) })
}

type choice[T ~string] struct {
	to    *T
	among []string
}

func (c choice[T]) yaml() string { return string(*c.to) }

// read also takes the spellings of devices and of net-snmp: NX-OS, v2c, SHA-256, AES-128.
func (c choice[T]) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, "one of "+strings.Join(c.among, ", "), func(text string) bool {
		text = strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(text), "-", ""), "v")
		if usual, ok := map[string]string{"2": "2c", "sha1": "sha", "aes128": "aes"}[text]; ok {
			text = usual
		}
		*c.to = T(text)
		return slices.Contains(c.among, text)
	})
}

type port struct{ to *int }

func (p port) yaml() string { return unlessZero(*p.to) }

func (p port) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, "a number from 1 to 65535", func(text string) bool {
		number, err := strconv.ParseUint(text, 10, 16)
		*p.to = int(number)
		return err == nil && number > 0
	})
}

type duration struct{ to *time.Duration }

func (d duration) yaml() string { return unlessZero(*d.to) }

func (d duration) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, "a time with its unit, such as 30s or 2m", func(text string) bool {
		*d.to, _ = time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		return *d.to > 0
	})
}

type flag struct{ to *bool }

func (f flag) yaml() string { return unlessZero(*f.to) }

func (f flag) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, "true or false", func(text string) (ok bool) { *f.to, ok = truth(text); return ok })
}

func truth(text string) (is, ok bool) {
	at := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(text))
	return at%2 == 1, at >= 0
}

func unlessZero[T comparable](v T) string {
	if v == *new(T) {
		return ""
	}
	return fmt.Sprint(v)
}

type file struct{ to *string }

func (f file) yaml() string { return quote(*f.to) }

func (f file) read(l *loader, node *document.Node, path []string) {
	l.scalar(node, path, "the path of a file", func(text string) bool {
		home, err := os.UserHomeDir()
		switch rest, inHome := strings.CutPrefix(text, "~/"); {
		case inHome && err == nil:
			*f.to = filepath.Join(home, rest)
		case filepath.IsAbs(text):
			*f.to = text
		default:
			*f.to = filepath.Join(l.folder, text)
		}
		return !strings.Contains(text, "\n") // such as a key itself
	})
}

// A block is a set of keys that may be switched off, or on with no keys.
type block[T any] struct {
	to   **T
	keys func(*T) []key
}

func (b block[T]) yaml() string {
	if *b.to == nil {
		return "false"
	}
	return flowStyle(b.keys(*b.to))
}

func (b block[T]) read(l *loader, node *document.Node, path []string) {
	var own T
	if *b.to != nil {
		own = **b.to // the defaults, which other targets share
	}
	*b.to = &own
	if on, isFlag := truth(node.Text); !isFlag {
		l.fill(node, b.keys(&own), path)
	} else if !on {
		*b.to = nil
	}
}

func flowStyle(keys []key) string {
	var pairs []string
	for _, k := range keys {
		if text := k.value.yaml(); text != "" {
			pairs = append(pairs, k.name+": "+text)
		}
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *Secret) keys() []key {
	return []key{{"env", word{&s.Env, variableName, "the name of an environment variable, with no $"}}, {"file", file{&s.File}}}
}

func (s *Secret) yaml() string {
	switch {
	case s.Prompt:
		return "prompt"
	case s.IsSet():
		return flowStyle(s.keys())
	}
	return ""
}

const secretForms = "write {env: NAME}, {file: PATH} or prompt"

func (s *Secret) read(l *loader, node *document.Node, path []string) {
	*s = Secret{At: node.At, Prompt: strings.EqualFold(node.Text, "prompt")}
	if node.Kind == document.Map && len(node.Entries) == 1 && find(s.keys(), node.Entries[0].Key) != nil {
		l.fill(node, s.keys(), path)
	} else if !s.Prompt && !strings.EqualFold(node.Text, "none") {
		l.fail(node.At, "%s must say where the secret is, and never hold it: %s", strings.Join(path, "."), secretForms)
	}
}
