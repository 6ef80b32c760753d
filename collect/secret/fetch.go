package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/rocelab/rocelab/collect/text"
)

// FromEnv reads an environment variable. Its name is not quoted, as it may be the secret typed in its place.
func FromEnv(name string) (Text, error) {
	if value := os.Getenv(name); value != "" {
		return Of(value), nil
	}
	return Text{}, errors.New("the environment variable that is named here is empty or not set: export it")
}

// FromFile reads a file of one line.
func FromFile(path string) (Text, error) {
	file, err := text.Read(path)
	if err != nil {
		return Text{}, err
	}
	value := strings.Trim(file.Text, "\n")
	if value == "" || strings.Contains(value, "\n") {
		return Text{}, fmt.Errorf("%s must hold the secret alone, on one line", path)
	}
	return Of(value), nil
}

// Prompt asks on the terminal, without echo.
func Prompt(ctx context.Context, question string, stderr io.Writer) (Text, error) {
	keyboard := int(os.Stdin.Fd())
	state, err := term.GetState(keyboard)
	if err != nil {
		return Text{}, errors.New("there is no terminal to ask on: write {env: NAME} or {file: PATH} in place of prompt")
	}
	fmt.Fprint(stderr, question)
	defer fmt.Fprintln(stderr)
	typed := make(chan []byte, 1)
	go func() {
		line, _ := term.ReadPassword(keyboard) // which is empty after an error
		typed <- line
	}()
	select {
	case <-ctx.Done():
		return Text{}, cmp.Or(term.Restore(keyboard, state), ctx.Err())
	case line := <-typed:
		if len(line) == 0 {
			return Text{}, errors.New("nothing was typed")
		}
		return Of(string(line)), nil
	}
}

// Masker returns what hides the secrets wherever a device or a command repeats one. It leaves alone a
// short one, a plain word and a number: masking "cisco" would damage replies, and so give it away.
func Masker(secrets []Text) *strings.Replacer {
	const shortest, longestWord = 8, 15
	var values, pairs []string
	for _, s := range secrets {
		value := s.Reveal()
		isMixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
		if len(value) >= shortest && isMixed || len(value) > longestWord {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) // one may start another
	for _, value := range slices.Compact(values) {
		pairs = append(pairs, value, Text{}.String())
	}
	return strings.NewReplacer(pairs...)
}
