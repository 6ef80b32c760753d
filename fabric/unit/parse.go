package unit

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// The exponent is short so that no input makes big.Rat build a huge number.
var quantityPattern = regexp.MustCompile(`^([+-]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)[\s\x{a0}]*([^\d.,]*)$`)

// A dimension lists the spellings of one kind of quantity, in lower case.
type dimension struct {
	noun     string
	examples [2]string // units to suggest
	scales   map[string]int64
}

func spellings[T ~int64](units map[T]string) map[string]int64 {
	scales := map[string]int64{}
	for scale, names := range units {
		for name := range strings.FieldsSeq(names) {
			scales[name] = int64(scale)
		}
	}
	return scales
}

var (
	times = dimension{"time", [2]string{"us", "ms"}, spellings(map[Time]string{
		Picosecond: "ps", Nanosecond: "ns nsec", Microsecond: "us µs μs usec usecs",
		Millisecond: "ms msec", Second: "s sec second seconds", 60 * Second: "min mins minute minutes",
		3600 * Second: "h hour hours", 24 * 3600 * Second: "d day days",
	})}
	sizes = dimension{"size", [2]string{"B", "KB"}, spellings(map[Bytes]string{
		Byte: "b byte bytes", KB: "kb", MB: "mb", GB: "gb", TB: "tb",
		KiB: "kib", MiB: "mib", GiB: "gib", TiB: "tib",
	})}
	rates = dimension{"rate", [2]string{"Gbps", "Mbps"}, spellings(map[Rate]string{
		Bps: "bps b/s bit/s", Kbps: "kbps kb/s kbit kbit/s", Mbps: "m mbps mb/s mbit mbit/s",
		Gbps: "g ge gbe gbps gb/s gbit gbit/s", Tbps: "t tbps tb/s tbit tbit/s",
	})}
	lengths = dimension{"length", [2]string{"m", "km"}, spellings(map[Length]string{
		10: "cm", Metre: "m meter meters metre metres", 1000 * Metre: "km",
	})}
)

const mostBits = 61

// parsePlain reads the usual spelling, such as 1.5us, without big numbers, which matters in a file of
// a million flows. It leaves all else, errors included, to parseAny.
func (d dimension) parsePlain(text string) (int64, bool) {
	const mostDigits = 18
	name := strings.TrimLeft(text, "0123456789.")
	whole, decimals, _ := strings.Cut(text[:len(text)-len(name)], ".")
	digits, err := strconv.ParseUint(whole+decimals, 10, 64)
	scale, known := d.scales[strings.ToLower(strings.TrimPrefix(name, " "))]
	if err != nil || !known || len(decimals) > mostDigits {
		return 0, false
	}
	value, rest := mulDiv(digits, uint64(scale), uint64(math.Pow10(len(decimals))))
	return int64(value), rest == 0 && value>>mostBits == 0
}

func (d dimension) parse(text string) (int64, error) {
	if value, ok := d.parsePlain(text); ok {
		return value, nil
	}
	return d.parseAny(text)
}

func (d dimension) parseAny(text string) (int64, error) {
	parts := quantityPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a %s: write a number and a unit, such as 10%s or 1.5%s",
			text, d.noun, d.examples[0], d.examples[1])
	}
	number, name := parts[1], parts[2]
	value, ok := new(big.Rat).SetString(strings.ReplaceAll(number, "_", ""))
	if !ok || value.Sign() < 0 {
		return 0, fmt.Errorf("%q is not a %s: it must be zero or more", text, d.noun)
	}
	scale, known := d.scales[strings.ToLower(name)]
	switch {
	case name == "" && value.Sign() == 0:
		return 0, nil
	case name == "":
		return 0, fmt.Errorf("%s has no unit: write %s%s or %s%s", number, number, d.examples[0], number, d.examples[1])
	case !known:
		return 0, fmt.Errorf("%q is not a unit of %s: write, for example, %s%s", name, d.noun, number, d.examples[1])
	}
	value.Mul(value, big.NewRat(scale, 1))
	rounded := new(big.Rat).Add(value, big.NewRat(1, 2))
	whole := new(big.Int).Quo(rounded.Num(), rounded.Denom())
	if whole.BitLen() > mostBits {
		return 0, fmt.Errorf("%q is too large a %s", text, d.noun)
	}
	if whole.Sign() == 0 && value.Sign() > 0 {
		return 0, fmt.Errorf("%q is too small a %s", text, d.noun)
	}
	return whole.Int64(), nil
}

func parseInto[T ~int64](target *T, d dimension, text []byte) error {
	value, err := d.parse(string(text))
	if err == nil {
		*target = T(value)
	}
	return err
}

// UnmarshalText reads a span such as 55us or 1.5 ms.
func (t *Time) UnmarshalText(text []byte) error { return parseInto(t, times, text) }

// UnmarshalText reads a length such as 3m.
func (l *Length) UnmarshalText(text []byte) error { return parseInto(l, lengths, text) }

// Letter case is ignored except where it is the only thing that tells bits from bytes.
var (
	bitsAsSize  = regexp.MustCompile(`[KMGT]b\s*$`)
	bytesAsRate = regexp.MustCompile(`B(/s|ps)\s*$`)
)

// UnmarshalText reads a size such as 100KB (1000 bytes each) or 150KiB (1024).
func (n *Bytes) UnmarshalText(text []byte) error {
	if bytes.IndexByte(text, 'b') >= 0 && bitsAsSize.Match(text) {
		return fmt.Errorf("%q could be bits or bytes: write %s for bytes", text, strings.ToUpper(string(text)))
	}
	return parseInto(n, sizes, text)
}

// UnmarshalText reads a rate such as 100G, 100Gbps or 100 Gb/s.
func (r *Rate) UnmarshalText(text []byte) error {
	if bytesAsRate.Match(text) {
		return fmt.Errorf("%q reads as bytes a second: write the rate in bits, such as 100Gbps", text)
	}
	return parseInto(r, rates, text)
}

// UnmarshalText reads 1%, 0.01 or 1/100.
func (f *Fraction) UnmarshalText(text []byte) error {
	var factor Factor
	if err := factor.UnmarshalText(text); err != nil {
		return err
	}
	if factor > 1 {
		return fmt.Errorf("%s is more than the whole: write a percentage, such as 5%%, or a number from 0 to 1", text)
	}
	*f = Fraction(factor)
	return nil
}

// UnmarshalText reads 0.125, 1/8 or 12.5%.
func (f *Factor) UnmarshalText(text []byte) error {
	top, bottom, isRatio := strings.Cut(strings.TrimSpace(string(text)), "/")
	if !isRatio {
		bottom = "1"
		if number, isPercent := strings.CutSuffix(top, "%"); isPercent {
			top, bottom = number, "100"
		}
	}
	numerator, topErr := strconv.ParseFloat(strings.TrimSpace(top), 64)
	denominator, bottomErr := strconv.ParseFloat(strings.TrimSpace(bottom), 64)
	value := numerator / denominator
	if topErr != nil || bottomErr != nil || math.IsNaN(value) || math.IsInf(value, 0) || value < 0 {
		return fmt.Errorf("%q is not a number of zero or more: write it as 0.125, 1/8 or 12.5%%", text)
	}
	*f = Factor(value)
	return nil
}
