// Package unit holds the quantities of a fabric as integer types, with their arithmetic (this
// file), their spellings (parse.go) and their printed forms (format.go).
package unit

import (
	"math"
	"math/bits"
)

// Time is an instant or a span in picoseconds; a byte lasts 20 at 400 Gb/s.
type Time int64

// Units of time.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond

	// MaxTime is the longest span that a run may simulate.
	MaxTime = 3600 * Second
)

// Bytes is an amount of data or of buffer.
type Bytes int64

// Units of data.
const (
	Byte Bytes = 1
	KB         = 1000 * Byte
	MB         = 1000 * KB
	GB         = 1000 * MB
	TB         = 1000 * GB
	KiB        = 1024 * Byte
	MiB        = 1024 * KiB
	GiB        = 1024 * MiB
	TiB        = 1024 * GiB
)

// Rate is a speed in bits per second.
type Rate int64

// Units of speed.
const (
	Bps  Rate = 1
	Kbps      = 1000 * Bps
	Mbps      = 1000 * Kbps
	Gbps      = 1000 * Mbps
	Tbps      = 1000 * Gbps
)

// Length is a cable length in millimetres.
type Length int64

// Metre is the unit of cable length.
const Metre Length = 1000

// Fraction is a probability or a share, from 0 to 1.
type Fraction float64

// Factor is a plain multiplier, such as the alpha of a dynamic threshold.
type Factor float64

const bitPicoseconds = 8 * uint64(Second)

// Transmit returns how long n bytes occupy a link of positive rate r, rounded up so that no link
// outruns its rate.
func (r Rate) Transmit(n Bytes) Time {
	whole, rest := mulDiv(uint64(n), bitPicoseconds, uint64(r))
	return Time(whole + min(rest, 1))
}

// Carries returns the whole bytes that pass in span t.
func (r Rate) Carries(t Time) Bytes {
	whole, _ := mulDiv(uint64(r), uint64(t), bitPicoseconds)
	return Bytes(whole)
}

// Per returns the rate at which n bytes pass in the positive span t.
func (n Bytes) Per(t Time) Rate {
	whole, _ := mulDiv(uint64(n), bitPicoseconds, uint64(t))
	return Rate(whole)
}

// RoundUp returns the buffer that n bytes take when it is handed out in cells.
func (n Bytes) RoundUp(cell Bytes) Bytes {
	return (n + cell - 1) / cell * cell
}

// Delay returns the one-way propagation time: 5 ns a metre, as in fibre and twinax.
func (l Length) Delay() Time {
	return Time(l) * 5 * Nanosecond / Time(Metre)
}

// Microseconds returns t in the unit of the JSON output.
func (t Time) Microseconds() float64 { return float64(t) / float64(Microsecond) }

// Gigabits returns r in Gb/s, the unit of the JSON output.
func (r Rate) Gigabits() float64 { return float64(r) / float64(Gbps) }

// mulDiv returns a*b/c through 128 bits, as bytes times picoseconds passes 64 bits at 2.3 MB.
// A quotient too large to add to safely saturates.
func mulDiv(a, b, c uint64) (quotient, remainder uint64) {
	const ceiling = math.MaxInt64 / 2
	hi, lo := bits.Mul64(a, b)
	if hi >= c {
		return ceiling, 0
	}
	quotient, remainder = bits.Div64(hi, lo, c)
	return min(quotient, ceiling), remainder
}
