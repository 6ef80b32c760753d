package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/scenarios/document"
)

func manual(t *testing.T) string {
	t.Helper()
	page, err := text.Read("../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	return page.Text
}

func documentedExamples(t *testing.T) (examples []string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
		examples = append(examples, block[1])
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	return examples
}

func TestManualExamplesLoad(t *testing.T) {
	for _, example := range documentedExamples(t) {
		if s := parse(t, example); len(s.Flows) == 0 || len(s.Notes) > 0 {
			t.Errorf("%s\nhas %d flows and the notes %v", example, len(s.Flows), s.Notes)
		}
	}
}

func TestManualHasEveryKey(t *testing.T) {
	page := manual(t)
	index, section := regexp.MustCompile(`\.\d+`), regexp.MustCompile(`^(classes\.N|dcqcn)\.`)
	for _, path := range slices.Concat(settingPaths[device.Switch](), settingPaths[device.Port](), settingPaths[device.NIC](),
		settingPaths[cpu.Host](), settingPaths[cpu.Neighbour]()) {
		if key := section.ReplaceAllString(index.ReplaceAllString(path, ".N"), ""); !strings.Contains(page, "`"+key+"`") {
			t.Errorf("docs/scenarios.md lacks %s", path)
		}
	}
	for _, path := range slices.Concat(document.Paths[fileSpec](), document.Paths[topologySpec](), document.Paths[entrySpec]()) {
		if !strings.Contains(page, "`"+path[strings.LastIndex(path, ".")+1:]+"`") {
			t.Errorf("docs/scenarios.md lacks %s", path)
		}
	}
}
