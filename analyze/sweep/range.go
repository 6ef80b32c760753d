package sweep

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A scale reads and spells one kind of number.
type scale struct {
	parse func(string) (float64, bool)
	spell func(float64) string
}

func scaleOf[T interface {
	~int64 | ~float64
	String() string
}, P interface {
	*T
	encoding.TextUnmarshaler
}](round func(float64) float64) scale {
	return scale{
		parse: func(text string) (float64, bool) {
			var value T
			err := P(&value).UnmarshalText([]byte(text))
			return float64(value), err == nil
		},
		spell: func(value float64) string { return T(round(value)).String() },
	}
}

// scaleFor returns the first scale that reads both ends. With whole, bare numbers stay whole.
func scaleFor(from, to string, whole bool) (s scale, first, last float64, ok bool) {
	unrounded := func(value float64) float64 { return value }
	plain := scaleOf[unit.Factor](unrounded)
	switch {
	case strings.Contains(from+to, "%"):
		plain.spell = scaleOf[unit.Fraction](unrounded).spell
	case whole && strings.Trim(from+to, "0123456789") == "":
		plain = scaleOf[unit.Factor](math.Round)
	}
	scales := []scale{plain, scaleOf[unit.Time](math.Round), scaleOf[unit.Bytes](math.Round), scaleOf[unit.Length](math.Round), scaleOf[unit.Rate](math.Round)}
	if strings.Contains(from+to, "M") { // 10M is a rate, and 10m a cable
		slices.Reverse(scales[3:])
	}
	for _, s := range scales {
		first, firstOK := s.parse(from)
		last, lastOK := s.parse(to)
		if firstOK && lastOK {
			return s, first, last, true
		}
	}
	return scale{}, 0, 0, false
}

// A range starts with a number, which tells it from a path such as ../old.txt.
var (
	rangePattern   = regexp.MustCompile(`^(\.?\d[^:]*?)\s*\.\.\s*(\.?\d[^:]*?)\s*(?::\s*(.*))?$`)
	spacingPattern = regexp.MustCompile(`^(?i)(lin|log|x|\+|)\s*(.*)$`)
)

// expand returns the values of one item: itself, or those of FROM..TO:SPACING.
func expand(item string) ([]string, error) {
	if item == "" {
		return nil, errors.New("a value is missing beside a comma")
	}
	parts := rangePattern.FindStringSubmatch(item)
	if parts == nil {
		return []string{item}, nil
	}
	spacing := spacingPattern.FindStringSubmatch(parts[3])
	r := span{from: parts[1], to: parts[2], how: strings.ToLower(spacing[1]), amount: spacing[2]}
	// Bare whole ends give whole values, unless the spacing cannot be met with those.
	values, err := r.values(r.how == "lin" || r.how == "log" || !strings.ContainsAny(r.amount, "./%"))
	if errors.Is(err, errTooClose) {
		values, err = r.values(false)
	}
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", item, err)
	}
	return values, nil
}

// A span is a range as it was typed.
type span struct{ from, to, how, amount string }

var errTooClose = errors.New("the values are too close to tell apart: take fewer")

func (r span) values(whole bool) ([]string, error) {
	s, first, last, ok := scaleFor(r.from, r.to, whole)
	if !ok {
		return nil, errors.New("the ends are not two numbers of one kind: give each its unit, as in 5KB..1MB")
	}
	if first >= last {
		return nil, errors.New("the first value is not below the last: put the lower one first")
	}
	numbers, err := r.numbers(s, first, last)
	if err != nil {
		return nil, err
	}
	// Values that have no short form are rounded, but no further than keeps them apart.
	const short, exact = 7, 12
	for digits := 3; digits <= exact; digits++ {
		values := make([]string, len(numbers))
		for i, n := range numbers {
			n = unit.Significant(n, exact)
			if i > 0 && n != unit.Significant(last, exact) && n != unit.Significant(n, short) && (r.how == "lin" || r.how == "log") {
				n = unit.Significant(n, digits)
			}
			values[i] = s.spell(n)
		}
		if len(slices.Compact(slices.Clone(values))) == len(values) && s.inOrder(values) {
			return values, nil
		}
	}
	return nil, errTooClose
}

// inOrder is false when rounding has carried a value past its neighbour.
func (s scale) inOrder(values []string) bool {
	return slices.IsSortedFunc(values, func(a, b string) int {
		x, _ := s.parse(a)
		y, _ := s.parse(b)
		return cmp.Compare(x, y)
	})
}

func (r span) numbers(s scale, first, last float64) ([]float64, error) {
	if (r.how == "log" || r.how == "x") && first == 0 {
		return nil, errors.New("no factor leads up from zero: list 0 apart, as in 0,1KB..1MB:log4")
	}
	const slack = 1e-9 // so that rounding does not lose the last value
	var steps float64
	var at func(step float64) float64
	_, bareErr := strconv.ParseFloat(r.amount, 64)
	switch {
	case r.how == "lin" || r.how == "log":
		count, err := strconv.Atoi(r.amount)
		if err != nil || count < 2 {
			return nil, fmt.Errorf("%s takes the number of values, 2 or more, as in %[1]s5", r.how)
		}
		steps, at = float64(count-1), func(i float64) float64 { return first + (last-first)*i/steps }
		if r.how == "log" {
			at = func(i float64) float64 { return first * math.Pow(last/first, i/steps) }
		}
	case r.how == "x":
		factor, err := strconv.ParseFloat(r.amount, 64)
		if err != nil || !(factor > 1) {
			return nil, errors.New("x takes a factor above 1, as in x2")
		}
		steps, at = math.Log(last/first)/math.Log(factor), func(i float64) float64 { return first * math.Pow(factor, i) }
	case r.how == "" && bareErr == nil:
		return nil, fmt.Errorf("%s could be a count or a step: write lin%[1]s or log%[1]s for so many values, or +STEP", r.amount)
	case r.how == "" && r.amount == "" && strings.Trim(r.from+r.to, "0123456789") != "":
		return nil, errors.New("say which values to take: add :lin5 or :log5 for five of them, :+STEP or :xFACTOR")
	default:
		step, ok := s.parse(cmp.Or(r.amount, "1"))
		if !ok || step == 0 || strings.Contains(r.from+r.to, "%") != strings.Contains(r.amount, "%") {
			return nil, errors.New("the spacing is not a step above zero in the unit of the ends: write, for example, :+10KB, :x2, :lin5 or :log5")
		}
		steps, at = (last-first)/step, func(i float64) float64 { return first + step*i }
	}
	if steps >= MostRuns {
		return nil, errTooManyValues
	}
	numbers := make([]float64, int(steps+slack)+1)
	for i := range numbers {
		numbers[i] = at(float64(i))
	}
	return numbers, nil
}
