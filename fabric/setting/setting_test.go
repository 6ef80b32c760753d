package setting_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

type sample struct {
	Name  string
	Mode  setting.Value[string]    `key:"mode" oneof:"egress proxy"`
	On    setting.Value[bool]      `key:"on"`
	Port  setting.Value[uint16]    `key:"port"`
	Rate  setting.Value[unit.Rate] `key:"rate" bare:"Mbps" zero:"line" min:"1Mbps" max:"1Tbps"`
	Table [2]setting.Value[int8]   `key:"table" min:"0" max:"7"`
	Inner struct {
		Size setting.Value[unit.Bytes] `key:"size"`
	} `key:"inner"`
}

var typed = source.Origin{Provenance: source.Configured, At: source.Position{File: "a.yaml", Line: 3}}

func TestSet(t *testing.T) {
	for _, c := range []struct{ path, text, want, fault string }{
		{path: "mode", text: "Proxy", want: "proxy"},
		{path: "mode", text: "proxi", fault: `did you mean "proxy"?`},
		{path: "on", text: "YES", want: "true"},
		{path: "on", text: "off", want: "false"},
		{path: "on", text: "maybe", fault: "neither true nor false"},
		{path: "port", text: "65535", want: "65535"},
		{path: "port", text: "65536", fault: "from 0 to 65535"},
		{path: "RATE", text: "40", want: "40Mbps"},
		{path: "rate", text: "line", want: "line"},
		{path: "rate", text: "0", fault: "write 1Mbps or more, or line"},
		{path: "rate", text: "2T", fault: "write 1Tbps or less"},
		{path: "table.1", text: "7", want: "7"},
		{path: "table.1", text: "8", fault: "too high"},
		{path: "table.1", text: "263", fault: "out of range"},
		{path: "table.1", text: "4.5", fault: "not a whole number"},
		{path: "inner.size", text: "5", fault: "no unit"},
	} {
		field, err := setting.Find(&sample{}, strings.Split(c.path, "."))
		if err != nil {
			t.Fatal(err)
		}
		err = field.Set(c.text, typed)
		if c.fault == "" && (err != nil || field.Text() != c.want || field.Origin() != typed) {
			t.Errorf("%s=%s: got %s from %v, %v; want %s", c.path, c.text, field.Text(), field.Origin(), err, c.want)
		}
		if c.fault != "" && (err == nil || !strings.Contains(err.Error(), c.fault) || field.Origin() == typed) {
			t.Errorf("%s=%s: got %v, want %q and no change", c.path, c.text, err, c.fault)
		}
	}
}

func TestFindSaysWhichStepIsWrong(t *testing.T) {
	for path, want := range map[string]string{
		"name":    "0 [mode on port rate table inner]",
		"inner":   "1 [size]",
		"table.2": "1 [0 1]",
		"on.off":  "1 []",
	} {
		_, err := setting.Find(&sample{}, strings.Split(path, "."))
		if wrong, ok := errors.AsType[*setting.PathError](err); !ok || fmt.Sprint(wrong.Step, wrong.Known) != want {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestAllFollowsDeclarationOrder(t *testing.T) {
	var paths []string
	for field := range setting.All(&sample{}) {
		paths = append(paths, field.Path)
	}
	if got, want := strings.Join(paths, " "), "mode on port rate table.0 table.1 inner.size"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
