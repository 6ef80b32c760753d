package unit

import (
	"encoding"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func read[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](text string) (value T, err error) {
	err = P(&value).UnmarshalText([]byte(text))
	return value, err
}

func spell[T comparable, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, want T, spellings ...string) {
	t.Helper()
	for _, text := range spellings {
		if got, err := read[T, P](text); err != nil || got != want {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestSpellings(t *testing.T) {
	spell(t, Rate(100e9), "100G", "100Gbps", "100 Gb/s", "100gbit/s", "100GbE", "0.1T", "1e5Mbps", "100_000M")
	spell(t, Time(1.5e6), "1.5us", "1.5µs", "1.5 μs", "1500ns", ".0015ms", "1.5\u00a0us", " 1.5us ")
	spell(t, Time(7200e12), "2h", "120min", "2 hours", "7200s")
	spell(t, Time(0), "0", "0s")
	spell(t, Bytes(150_000), "150KB", "150kB", "150 kb", "0.15MB", "150000 bytes", "0150KB")
	spell(t, Bytes(153_600), "150KiB")
	spell(t, Bytes(2), "1.5B")
	spell(t, Length(3000), "3m", "300cm", "0.003km")
	spell(t, Fraction(0.125), "12.5%", "1/8", "0.125", "12.5 %")
	spell(t, Factor(8), "8", "800%")
}

func TestRefusals(t *testing.T) {
	for text, c := range map[string]struct {
		into encoding.TextUnmarshaler
		want string
	}{
		"100":     {new(Bytes), "has no unit: write 100B or 100KB"},
		"100Mb":   {new(Bytes), "bits or bytes"},
		"1,5KB":   {new(Bytes), "is not a size"},
		"1.2.3KB": {new(Bytes), "is not a size"},
		"KB":      {new(Bytes), "is not a size"},
		"0.1B":    {new(Bytes), "too small"},
		"10GB/s":  {new(Rate), "bytes a second"},
		"-1us":    {new(Time), "zero or more"},
		"5m":      {new(Time), "not a unit of time"},
		"1e30s":   {new(Time), "too large"},
		"30d":     {new(Time), "too large"},
		"5":       {new(Fraction), "more than the whole"},
		"1/0":     {new(Factor), "not a number"},
		"NaN":     {new(Factor), "not a number"},
	} {
		if err := c.into.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", text, err, c.want)
		}
	}
}

func TestPlainSpellingsReadAsAnyOther(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	for range 20_000 {
		var text string
		for range random.IntN(22) {
			text += string("00001234567890123456789."[random.IntN(24)])
		}
		text += []string{"ps", "us", " ms", "S", "d"}[random.IntN(5)]
		if quick, ok := times.parsePlain(text); ok {
			taken++
			if want, err := times.parseAny(text); err != nil || quick != want {
				t.Fatalf("%q: %d, but %d, %v the long way", text, quick, want, err)
			}
		}
	}
	if taken < 5000 {
		t.Errorf("only %d spellings took the quick way", taken)
	}
}

func TestStringLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 5000 {
		n := random.Int64N(int64(MaxTime)) >> random.IntN(52)
		spell(t, Time(n), Time(n).String())
		spell(t, Bytes(n/4), Bytes(n/4).String())
		spell(t, Rate(n/4), Rate(n/4).String())
	}
}

func TestShort(t *testing.T) {
	got := []string{Time(999_960).Short(), Bytes(88_320).Short(), Rate(37_034_000_000).Short(), Fraction(0.07).Short(), Time(0).Short()}
	if want := []string{"1 us", "88.3 KB", "37 Gbps", "7%", "0 s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestArithmetic(t *testing.T) {
	for name, c := range map[string][2]int64{
		"a byte at 400G":       {int64((400 * Gbps).Transmit(1)), 20},
		"rounded up":           {int64((3 * Gbps).Transmit(1)), 2667},
		"past 64 bits":         {int64((100 * Gbps).Transmit(TB)), int64(80 * Second)},
		"carried in 1 us":      {int64((40 * Gbps).Carries(Microsecond)), 5000},
		"a rate":               {int64((5 * GB).Per(Second)), int64(40 * Gbps)},
		"cells":                {int64(Bytes(321).RoundUp(320)), 640},
		"a whole cell":         {int64(Bytes(320).RoundUp(320)), 320},
		"the delay of 100 m":   {int64((100 * Metre).Delay()), int64(500 * Nanosecond)},
		"too long to describe": {min(int64(Bps.Transmit(TB)), 1<<61), 1 << 61},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %d, want %d", name, c[0], c[1])
		}
	}
}
