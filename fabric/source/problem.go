package source

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Problem is a fault in the user's input. Commands exit 2 on any error that wraps one; join
// several with errors.Join.
type Problem struct {
	At      Position
	Message string // the cause, then the fix
	// Conflict is true when values do not fit together, though each may be sound.
	Conflict bool
}

// Problemf returns a Problem whose message should give the cause, then the fix.
func Problemf(at Position, format string, args ...any) error {
	return &Problem{At: at, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string {
	if p.At.File == "" {
		return p.Message
	}
	return p.At.String() + ": " + p.Message
}

// Problems takes joined errors apart. One that wraps no Problem gives one with no position.
func Problems(err error) (problems []Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			problems = append(problems, Problems(inner)...)
		}
	} else if problem, ok := errors.AsType[*Problem](err); ok {
		problems = append(problems, *problem)
	} else if err != nil {
		problems = append(problems, Problem{Message: err.Error()})
	}
	return problems
}

// Suggest words the fix for a name that is not among the known ones: the nearest if it is a likely
// slip, and otherwise the choices.
func Suggest(name string, known []string) string {
	const mostListed, longestCompared = 24, 200
	nearest, least := "", 2+len(name)/4
	if len(name) <= longestCompared {
		for _, candidate := range known {
			if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
				nearest, least = candidate, d
			}
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none"
	case len(known) > mostListed:
		return "use one of " + strings.Join(known[:mostListed], ", ") + ", ..."
	default:
		return "use one of " + strings.Join(known, ", ")
	}
}
