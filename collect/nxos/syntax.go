package nxos

import (
	"slices"
	"strings"
)

// A syntax is the form of a command, written as in Cisco's guides: keywords, a|b for a choice,
// [optional parts], <name> for a value, <name:a|b> for a choice that is kept, and <name...> for
// the rest of the line.
type syntax []phrase

type phrase struct {
	terms    []term
	optional bool
}

type term struct {
	choices []string // empty: any word
	name    string   // empty: not kept
	rest    bool
}

type argument struct{ name, value string }

// arguments are the values on one line. Choices are in lower case and the rest as typed.
type arguments []argument

func (a arguments) get(name string) string {
	for _, arg := range a {
		if arg.name == name {
			return arg.value
		}
	}
	return ""
}

func compile(form string) syntax {
	var compiled syntax
	inside := false
	for word := range strings.FieldsSeq(form) {
		word, opens := strings.CutPrefix(word, "[")
		word, closes := strings.CutSuffix(word, "]")
		if !inside {
			compiled = append(compiled, phrase{optional: opens})
		}
		last := &compiled[len(compiled)-1]
		last.terms = append(last.terms, compileTerm(word))
		inside = (inside || opens) && !closes
	}
	return compiled
}

func compileTerm(word string) term {
	if word[0] != '<' {
		return term{choices: strings.Split(word, "|")}
	}
	name, choices, limited := strings.Cut(strings.Trim(word, "<>"), ":")
	var t term
	t.name, t.rest = strings.CutSuffix(name, "...")
	if limited {
		t.choices = strings.Split(choices, "|")
	}
	return t
}

// match reads words as this command. The words of a `no` form may end after the first shortest.
func (s syntax) match(words []string, shortest int) (arguments, bool) {
	var args arguments
	rest := words
	for _, p := range s {
		if len(rest) == 0 && shortest > 0 && len(words) >= shortest {
			break
		}
		if more, left, ok := p.match(args, rest); ok {
			args, rest = more, left
		} else if !p.optional {
			return nil, false
		}
	}
	return args, len(rest) == 0
}

func (p phrase) match(args arguments, words []string) (arguments, []string, bool) {
	for _, t := range p.terms {
		if len(words) == 0 {
			return nil, nil, false
		}
		value, taken := words[0], 1
		if t.rest {
			value, taken = strings.Join(words, " "), len(words)
		} else if t.choices != nil {
			i := slices.IndexFunc(t.choices, func(choice string) bool { return strings.EqualFold(choice, value) })
			if i < 0 {
				return nil, nil, false
			}
			value = t.choices[i]
		}
		if t.name != "" {
			args = append(args, argument{t.name, value})
		}
		words = words[taken:]
	}
	return args, words, true
}
