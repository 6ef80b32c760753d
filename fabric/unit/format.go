package unit

import (
	"math"
	"strconv"
)

// A ladder names the units of a dimension, each 1000 times the one before.
type ladder []string

var (
	timeLadder   = ladder{"ps", "ns", "us", "ms", "s"}
	sizeLadder   = ladder{"B", "KB", "MB", "GB", "TB"}
	rateLadder   = ladder{"bps", "Kbps", "Mbps", "Gbps", "Tbps"}
	lengthLadder = ladder{"m", "km"}
)

func (l ladder) climb(value float64) (float64, string) {
	step, scale := 0, 1.0
	for step < len(l)-1 && math.Abs(value) >= 1000*scale {
		step, scale = step+1, scale*1000
	}
	return value / scale, l[step]
}

func (l ladder) exact(value float64) string {
	scaled, name := l.climb(value)
	return decimal(scaled) + name
}

func (l ladder) short(value float64) string {
	scaled, name := l.climb(Significant(value, 3))
	return decimal(scaled) + " " + name
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Significant rounds value to so many digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// String spells t as a scenario would, losing nothing.
func (t Time) String() string {
	if t == 0 {
		return "0s"
	}
	return timeLadder.exact(float64(t))
}

// String spells n as a scenario would, losing nothing.
func (n Bytes) String() string { return sizeLadder.exact(float64(n)) }

// String spells r as a scenario would, losing nothing.
func (r Rate) String() string { return rateLadder.exact(float64(r)) }

// String spells l as a scenario would.
func (l Length) String() string { return lengthLadder.exact(float64(l) / float64(Metre)) }

// String spells f as a percentage.
func (f Fraction) String() string { return decimal(Significant(100*float64(f), 12)) + "%" }

// String spells f as a decimal number.
func (f Factor) String() string { return decimal(float64(f)) }

// Short rounds t to three digits, for people to read.
func (t Time) Short() string {
	if t == 0 {
		return "0 s"
	}
	return timeLadder.short(float64(t))
}

// Short rounds n to three digits, for people to read.
func (n Bytes) Short() string { return sizeLadder.short(float64(n)) }

// Short rounds r to three digits, for people to read.
func (r Rate) Short() string { return rateLadder.short(float64(r)) }

// Short rounds f to three digits, for people to read.
func (f Fraction) Short() string { return decimal(Significant(100*float64(f), 3)) + "%" }

// MarshalJSON writes microseconds, so a field of this type has a name that ends in _us.
func (t Time) MarshalJSON() ([]byte, error) { return []byte(decimal(t.Microseconds())), nil }

// MarshalJSON writes Gb/s, so a field of this type has a name that ends in _gbps.
func (r Rate) MarshalJSON() ([]byte, error) { return []byte(decimal(r.Gigabits())), nil }
