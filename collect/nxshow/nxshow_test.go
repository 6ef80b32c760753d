package nxshow

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

func file(content string) text.File { return text.File{Name: "c.txt", Text: content} }

func load(t testing.TB, path ...string) text.File {
	t.Helper()
	f, err := text.Read(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// sample reads text from a real switch, which is kept outside the project.
func sample(t *testing.T, name string) text.File {
	t.Helper()
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	return load(t, shared, "samples/switch/nxos", name)
}

func mustRead(t *testing.T, f text.File) *seen.Switch {
	t.Helper()
	var sw seen.Switch
	if err := Read(f, &sw); err != nil || !Holds(f) {
		t.Fatalf("not read: %v", err)
	}
	return &sw
}

// facts spells the known facts and the strings of a struct, each with a space before it.
func facts(pointer any) string {
	var out strings.Builder
	for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
		switch {
		case value.Kind() == reflect.String && value.String() != "" && field.Name != "Name":
			fmt.Fprintf(&out, " %s=%s", field.Name, value)
		case value.Kind() == reflect.Struct && !field.Anonymous && value.FieldByName("Known").Bool():
			fmt.Fprintf(&out, " %s=%v", field.Name, value.FieldByName("V"))
		}
	}
	return out.String()
}

// spell gives all that is known of a switch, without positions: a line for each thing.
func spell(sw *seen.Switch) string {
	var out strings.Builder
	line := func(name, values string) {
		if values != "" {
			fmt.Fprintf(&out, "%s%s\n", name, values)
		}
	}
	line("switch", facts(sw))
	for _, pool := range sw.Pools {
		line(pool.Name, facts(pool))
	}
	for _, port := range sw.Internal {
		line("internal "+port.Name, facts(port))
	}
	for _, port := range sw.Ports {
		line(port.Name, facts(port))
		for _, class := range port.Classes {
			line(fmt.Sprint(port.Name, " group ", class.Group), facts(class))
		}
		for _, n := range port.Neighbours {
			line(port.Name, facts(&n))
		}
		for _, s := range port.Samples {
			line(port.Name, facts(&s))
		}
		for _, c := range port.Counts {
			line(port.Name, fmt.Sprintf("%s %s=%d (%s)", scope(c), c.Measure, c.Value, c.Label))
		}
	}
	return out.String()
}

func scope(c seen.Count) string {
	switch {
	case c.Priority.Known:
		return fmt.Sprint(" priority ", c.Priority.V)
	case c.Group.Known:
		return fmt.Sprint(" group ", c.Group.V)
	}
	return ""
}

// expect checks that each line of want starts a line of what is known, or that none does if it starts with !.
func expect(t *testing.T, sw *seen.Switch, want string) {
	t.Helper()
	got := "\n" + spell(sw)
	for line := range strings.Lines(strings.TrimSpace(want)) {
		line, absent := strings.CutPrefix(strings.TrimSpace(line), "!")
		if found := strings.Contains(got, "\n"+line+" ") || strings.Contains(got, "\n"+line+"\n") ||
			absent && strings.Contains(got, "\n"+line); found == absent {
			t.Errorf("%q: found is %v in%.3000s", line, found, got)
		}
	}
}
