package source

import (
	"slices"
	"strings"
	"testing"
)

func TestProblemNamesItsPlace(t *testing.T) {
	for at, want := range map[Position]string{
		{}:               "bad 1",
		{File: "a"}:      "a: bad 1",
		{"a", 2, 0}:      "a:2: bad 1",
		{"a.yaml", 2, 3}: "a.yaml:2:3: bad 1",
	} {
		if got := Problemf(at, "bad %d", 1).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"kmin", "kmax", "enabled"}
	for name, want := range map[string]string{
		"KMN":                     `did you mean "kmin"?`,
		"enable":                  `did you mean "enabled"?`,
		"probability":             "use one of kmin, kmax, enabled",
		strings.Repeat("k", 1000): "use one of kmin, kmax, enabled",
	} {
		if got := Suggest(name, known); got != want {
			t.Errorf("%.20s: got %q, want %q", name, got, want)
		}
	}
	if got := Suggest("x", nil); got != "there are none" {
		t.Errorf("with no choices: %q", got)
	}
	if got := Suggest("x", slices.Repeat([]string{"choice"}, 1000)); len(got) > 300 || !strings.HasSuffix(got, "...") {
		t.Errorf("a long list is not cut short: %q", got)
	}
}
