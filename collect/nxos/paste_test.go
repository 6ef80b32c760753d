package nxos

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/text"
)

// manglings change a line as terminals, browsers and people do.
var manglings = map[string]func(string) string{
	"unindented": strings.TrimSpace,
	"shifted":    func(s string) string { return "\t" + s },
	"spaced":     func(s string) string { return strings.ReplaceAll(s, " ", "  ") + " \n" },
	"nbsp":       func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
	"invisible":  func(s string) string { return "\u200b" + s + "\u200e" },
	"en dash":    func(s string) string { return strings.ReplaceAll(s, "-", "\u2013") },
	"quoted":     func(s string) string { return "> " + s },
	"prompt":     func(s string) string { return "leaf-1.dc(config-x)# " + s },
	"more":       func(s string) string { return "\x1b[7m--More--\x1b[m\x1b[K" + s },
	"erased":     func(s string) string { return " --More-- \b\b\b\b   \b\b\b\b" + s },
	"remark":     func(s string) string { return s + " ! as agreed\n!" },
	"prose":      func(s string) string { return s + "\nThen we typed this:" },
	"upper keywords": func(s string) string {
		return regexp.MustCompile(`(^| )[a-z0-9-]+`).ReplaceAllStringFunc(s, strings.ToUpper)
	},
}

func mangle(content string, how func(line string) string) string {
	lines := strings.Split(content, "\n")
	for i := range lines {
		lines[i] = how(lines[i])
	}
	return strings.Join(lines, "\n")
}

func sameConfig(t interface{ Errorf(string, ...any) }, clean *Config, content string) {
	got, err := ReadConfig(file(content))
	if err != nil {
		t.Errorf("%v", err)
		return
	}
	if diff := cmp.Diff(values(clean, "Ethernet1/1", forty), values(got, "Ethernet1/1", forty)); diff != "" {
		t.Errorf("%s", diff)
	}
	if len(got.Lines) != len(clean.Lines) || linesWith(got, NotUnderstood) != nil {
		t.Errorf("%d lines, want %d; not understood: %q", len(got.Lines), len(clean.Lines), linesWith(got, NotUnderstood))
	}
}

func TestPastedConfigsGiveTheSameValues(t *testing.T) {
	names := slices.Sorted(maps.Keys(manglings))
	for _, fixtureName := range []string{"nexus5600", "nexus9000"} {
		content := fixture(t, fixtureName)
		clean := mustRead(t, content)
		for _, name := range names {
			t.Run(fixtureName+"/"+name, func(t *testing.T) { sameConfig(t, clean, mangle(content, manglings[name])) })
		}
		// Indentation has meaning, so it is not changed for only some lines.
		inPlace := []string{"spaced", "nbsp", "invisible", "en dash", "more", "erased", "remark", "prose", "upper keywords"}
		t.Run(fixtureName+"/mixed", rapid.MakeCheck(func(t *rapid.T) {
			sameConfig(t, clean, mangle(content, func(line string) string {
				return manglings[rapid.SampledFrom(inPlace).Draw(t, "mangling")](line)
			}))
		}))
	}
}

func TestIndentationTellsTheGlobalWatchdogFromAPorts(t *testing.T) {
	c := mustRead(t, "interface e1/1\n  priority-flow-control watch-dog-interval on\npriority-flow-control watch-dog-interval on")
	expect(t, values(c, "e1/1", forty), "watchdog.enabled=true")
}

func FuzzReadConfig(f *testing.F) {
	for _, name := range []string{"nexus5600", "nexus9000", "shown9000"} {
		f.Add(fixture(f, name))
		f.Add(mangle(fixture(f, name), manglings["more"]))
	}
	f.Add("sw(config)# class-map A\n% no\nmatch cos 1\nno policy-map B\nclass \x1b]0;x\a\nno system qos\nint po1-3,e1/1")
	f.Fuzz(checkInvariants)
}

func checkInvariants(t *testing.T, data string) {
	content, err := text.Decode("c.txt", []byte(data))
	if err != nil {
		t.Skip()
	}
	c, err := ReadConfig(content)
	if err != nil {
		printable(t, strings.ReplaceAll(err.Error(), "\n", " "))
		return
	}
	for _, line := range c.Lines {
		printable(t, line.Text+line.Reason)
		if (line.Status == Modelled) != (line.Reason == "") {
			t.Errorf("%+v", line)
		}
	}
	if !c.NamesPort("e1/1") && *portOf(c, "e1/1", forty) != *portOf(c, "", forty) {
		t.Error("a port that is not named differs")
	}
	for _, suggest := range suggestions {
		if change, ok := suggest(c); ok {
			roundTrip(t, c, change)
		}
	}
}

func printable(t *testing.T, s string) {
	t.Helper()
	if strings.ContainsFunc(s, unicode.IsControl) {
		t.Errorf("%q holds a control character", s)
	}
}

// Lines out of place, repeated or negated reach states that byte mutations rarely do.
func TestShuffledLinesKeepTheInvariants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pool := strings.Split(fixture(t, "nexus5600")+fixture(t, "nexus9000")+fixture(t, "shown9000")+portLines+"exit\nend", "\n")
	for i := range 450 {
		lines := strings.Split(fixture(t, []string{"nexus5600", "nexus9000", "shown9000"}[i%3]), "\n")
		for range 3 {
			at, line := random.IntN(len(lines)), pool[random.IntN(len(pool))]
			switch random.IntN(3) {
			case 0:
				lines = slices.Insert(lines, at, line)
			case 1:
				lines = slices.Insert(lines, at+1, "no "+lines[at])
			default:
				lines = slices.Delete(lines, at, at+1)
			}
		}
		checkInvariants(t, strings.Join(lines, "\n"))
	}
}
