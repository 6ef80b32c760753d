package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
)

// An answer is what explain said of one case, with the truth beside it.
type answer struct {
	fault *fault
	// standing are the causes that were not ruled out, likeliest first.
	standing, supported []string
}

const nothing = "nothing"

func (a answer) first() string { return append(slices.Clip(a.standing), nothing)[0] }

func (a answer) within(places int) bool {
	return slices.Contains(a.standing[:min(places, len(a.standing))], a.fault.cause)
}

// falseCauses are the supported ones that were not planted. To say that it cannot tell is never false.
func (a answer) falseCauses() []string {
	return slices.DeleteFunc(slices.Clone(a.supported), func(id string) bool { return id == a.fault.cause || id == unexplained })
}

func (a answer) isRight() bool {
	return len(a.falseCauses()) == 0 && (a.within(1) || a.fault.cause == unexplained)
}

func (a answer) blamesFalsely() bool {
	return slices.ContainsFunc(a.falseCauses(), func(id string) bool { return id != healthy })
}

// A figure is so many out of so many, and its bounds in percent.
type figure struct {
	what        string
	count, of   int
	least, most float64
}

func (f figure) percent() float64 { return 100 * float64(f.count) / float64(max(f.of, 1)) }

func (f figure) met() bool { return f.least <= f.percent() && f.percent() <= f.most }

func (f figure) target() string {
	switch {
	case f.least > 0:
		return fmt.Sprintf("at least %g%%", f.least)
	case f.most < 100:
		return fmt.Sprintf("at most %g%%", f.most)
	}
	return output.Absent
}

func share(what string, answers []answer, holds func(answer) bool, least, most float64) figure {
	f := figure{what: what, of: len(answers), least: least, most: most}
	for _, a := range answers {
		if holds(a) {
			f.count++
		}
	}
	return f
}

func ranksFirst(a answer) bool { return a.within(1) }

func isSupported(a answer) bool { return slices.Contains(a.supported, a.fault.cause) }

func falseShare(answers []answer, most float64) figure {
	f := figure{what: "Supported causes that are false", most: most}
	for _, a := range answers {
		f.count, f.of = f.count+len(a.falseCauses()), f.of+len(a.supported)
		if slices.Contains(a.supported, unexplained) {
			f.of--
		}
	}
	return f
}

func scorePlanted(answers []answer) []figure {
	return []figure{
		share("The planted cause ranks first", answers, ranksFirst, 90, 100),
		share("It is in the first two", answers, func(a answer) bool { return a.within(2) }, 98, 100),
		share("It is supported", answers, isSupported, 0, 100),
		falseShare(answers, 100),
	}
}

func scoreHealthy(answers []answer) []figure {
	return []figure{
		share("A fault is supported", answers, answer.blamesFalsely, 0, 2),
		share("`healthy` ranks first", answers, ranksFirst, 0, 100),
	}
}

func scoreUnlisted(answers []answer) []figure {
	return []figure{
		share("A wrong fault is supported", answers, answer.blamesFalsely, 0, 0),
		share("`healthy` is supported", answers, func(a answer) bool { return slices.Contains(a.supported, healthy) }, 0, 100),
	}
}

func scoreHandicapped(answers []answer) []figure {
	return []figure{
		falseShare(answers, 3),
		share("The planted cause ranks first", answers, ranksFirst, 0, 100),
		share("It is supported", answers, isSupported, 0, 100),
	}
}

// confusion counts, for each planted cause, which cause came first.
func confusion(answers []answer) string {
	var ids []string
	counts := map[[2]string]int{}
	for _, a := range answers {
		if counts[[2]string{a.fault.cause, a.first()}]++; !slices.Contains(ids, a.fault.cause) {
			ids = append(ids, a.fault.cause)
		}
	}
	planted := len(ids)
	for _, pair := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]string) int { return strings.Compare(a[1], b[1]) }) {
		if !slices.Contains(ids, pair[1]) {
			ids = append(ids, pair[1])
		}
	}
	header := []string{"Planted, down; ranked first, across"}
	rows := make([][]string, planted)
	for column, first := range ids {
		letter := string(rune('A' + column))
		if column >= planted {
			letter = first
		} else {
			rows[column] = append([]string{letter + " " + first}, rows[column]...)
		}
		header = append(header, letter)
		for row := range rows {
			rows[row] = append(rows[row], strings.TrimPrefix(strconv.Itoa(counts[[2]string{ids[row], first}]), "0"))
		}
	}
	return manual.Table(header, rows)
}
