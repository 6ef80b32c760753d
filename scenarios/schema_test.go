package scenarios

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/setting"
)

// validator returns a function that holds YAML to the schema, as an editor would.
func validator(t *testing.T) func(document string) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	data, err := json.Marshal(Schema())
	must(err)
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("scenario.json", parsed))
	schema, err := compiler.Compile("scenario.json")
	must(err)
	return func(document string) error {
		data, err := yaml.YAMLToJSON([]byte(document))
		must(err)
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(err)
		return schema.Validate(instance)
	}
}

func TestSchemaTakesEveryScenarioThatWeShip(t *testing.T) {
	validate, documents := validator(t), documentedExamples(t)
	files, _, err := Find([]string{"builtin", filepath.Join("..", "testdata")})
	if err != nil || len(files) < len(builtInNames()) {
		t.Fatalf("found %v: %v", files, err)
	}
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, string(data))
	}
	for _, document := range documents {
		if err := validate(document); err != nil {
			t.Errorf("%.200s\n%v", document, err)
		}
	}
}

const (
	soundTopology = "topology: {star: {hosts: 3, rate: 100G}}\n"
	soundTraffic  = "traffic: [{flow: {from: h0, to: h1, size: 1MB}}]\n"
)

func TestSchemaAndLoaderAgree(t *testing.T) {
	validate, base := validator(t), soundTopology+soundTraffic
	for document, sound := range map[string]bool{
		base + "switch.ecn.kmin: 6KB":                                                         true,
		base + "Switch: {ECN: {Kmin: 6 KB}}":                                                  true,
		base + "switch: {platform: Generic, pfc: {enabled: off}, ecn: }":                      true,
		base + "switch: {by_rate: {100G: {ecn: {pmax: 1/8}}}}":                                true,
		base + "switches: {s0: {classes: {3: {pfc: {headroom: auto}}}}}":                      true,
		base + "hosts: {h0..h1: {nic: {mtu: 1024}}, h2.nic.cc: none}":                         true,
		base + "expect: drops == 0\nwarmup: 0":                                                true,
		soundTraffic + "topology.star: {hosts: 1_0, rate: 40 Gb/s}":                           true,
		soundTopology + "traffic: {incast: {from: h1, to: h0, size: endless}}\nduration: 1ms": true,

		soundTraffic:                                                   false,
		base + "swich: {}":                                             false,
		base + "duration: 10":                                          false,
		base + "version: 2":                                            false,
		base + "switch: {ecn: {kmn: 5KB}}":                             false,
		base + "switch: {ecn: {pmax: 5}}":                              false,
		base + "switch: {platform: nexus-1}":                           false,
		base + "switch: {classes: {9: {ecn: {kmin: 1KB}}}}":            false,
		base + "switch: {pfc: {enabled: maybe}}":                       false,
		base + "switches: {s0: {ports: {Ethernet1/1: {buffer: 1MB}}}}": false,
		base + "hosts: {h0..h1: {nic: {cc: tcp}}}":                     false,
		soundTraffic + "topology: {star: {rate: 100G}}":                false,
		soundTraffic + "topology: {star: {hosts: 1, rate: 100G}}":      false,
		soundTraffic + "topology: {star: {hosts: 2.5, rate: 100G}}":    false,
		soundTopology + "traffic: [{flow: {from: h0, size: 1MB}}]":     false,
		soundTopology + "workloads: {a: [{incats: {to: h0}}]}":         false,
	} {
		_, loadErr := Parse(text.File{Name: "s.yaml", Text: document}, nil)
		if schemaErr := validate(document); (loadErr == nil) != sound || (schemaErr == nil) != sound {
			t.Errorf("%s\nthe loader says %v\nthe schema says %v", document, loadErr, schemaErr)
		}
	}
}

func TestSchemaTakesEverySettingAsItIsSpelt(t *testing.T) {
	validate, f := validator(t), parse(t, soundTopology+soundTraffic).Fabric
	try := func(under string, field setting.Field) {
		steps := strings.Split(under+"."+field.Path, ".")
		nested := strings.Join(steps, ": {") + fmt.Sprintf(": %q", field.Text()) + strings.Repeat("}", len(steps)-1)
		if err := validate(soundTopology + soundTraffic + nested); err != nil && field.Origin().Provenance != "" {
			t.Errorf("%s: %v", nested, err)
		}
	}
	for field := range setting.All(cmp.Or(f.Ports...)) {
		try("switch", field)
	}
	for field := range setting.All(cmp.Or(f.NICs...)) {
		try("nic", field)
	}
}
