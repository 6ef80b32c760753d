package nxshow

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
)

var version = &layout{kind: "show version", selfContained: true, rules: []rule{
	{line: `(?:nxos|system): version {nxos_ver_str}(?: |$)`, opens: true, then: func(r *reader, _ []string) {
		if !r.section.filtered() {
			r.awaited = "Device name"
		}
	}},
	{line: `(?P<model>cisco nexus ?\d+\w* (?:\S+ )?(?:\(\d+ slot\) )?chassis)`, opens: true},
	{line: `device name:{host_name...}`, awaits: nothingMore},
	{line: `kernel uptime is (\d+) day\S* (\d+) hour\S* (\d+) minute\S* (\d+) second`, then: func(r *reader, match []string) { r.setUptime(match[1:]...) }},
}}

// setUptime takes days, hours, minutes and seconds.
func (r *reader) setUptime(parts ...string) {
	var uptime time.Duration
	for i, size := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		n, err := strconv.ParseUint(parts[i], 10, 16)
		if err != nil {
			return
		}
		uptime += time.Duration(n) * size
	}
	r.sw.Uptime = shown(r, uptime)
}

// platforms lists whole model names. A suffix often means another chip, as in 3132Q-V.
var platforms = []struct {
	name, example string
	models        *regexp.Regexp
}{
	{profile.Nexus5600, "Nexus 5624", models(`5624Q?|5648Q?|5672(UP)?(-16G)?|5696Q?|56128P?|600[14](-?\w+)?`)},
	{"nexus-3100", "Nexus3000 C3132Q-XL", models(`3132|3132Q(-40G[EX]|-XL?)?|3172|3172[PT]Q?(-10G[ET]|-40GE|-XL|-32T)?`)},
	{"nexus-9300-fx2", "Nexus9000 C9336C-FX2", models(`9336C-FX2|93240YC-FX2`)},
	{"nexus-9300-fx3", "Nexus9000 C93180YC-FX3", models(`93180YC-FX3`)},
	{"nexus-9300-gx", "Nexus9000 C9364C-GX", models(`9316D-GX|93600CD-GX|9364C-GX`)},
	{"nexus-9300-gx2", "Nexus9000 C9364D-GX2A", models(`9332D-GX2B|9364D-GX2A`)},
}

// simulatedModel starts the model of a simulated switch that is no Nexus. Its platform's name follows.
const simulatedModel = "Nexus9000 simulated-"

// ModelOf returns a model that reads back as the platform.
func ModelOf(name string) string {
	for _, platform := range platforms {
		if platform.name == name {
			return platform.example
		}
	}
	return simulatedModel + name
}

// CountsMarks is false of the platforms that have no counter of ECN marks.
func CountsMarks(platform string) bool {
	return platform != profile.Nexus5600 && platform != "nexus-3100"
}

func models(list string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^nexus ?(\d000 )?(N\dK-)?C?(` + list + `)$`)
}

var aroundModel = regexp.MustCompile(`(?i)^cisco | (\(\d+ slot\) )?chassis.*`)

func (r *reader) setModel(chassis string) {
	model := clip(aroundModel.ReplaceAllString(chassis, ""))
	r.sw.Model, r.sw.Platform = shown(r, model), seen.Fact[string]{}
	if name := PlatformOf(model); name != "" {
		r.sw.Platform = shown(r, name)
	}
}

// PlatformOf returns the profile that fits a model, such as Nexus9000 C9336C-FX2, or nothing.
func PlatformOf(model string) string {
	if name, simulated := strings.CutPrefix(model, simulatedModel); simulated {
		if platform, ok := profile.FindPlatform(name); ok {
			return platform.Name
		}
	}
	for _, platform := range platforms {
		if platform.models.MatchString(model) {
			return platform.name
		}
	}
	return ""
}

func (r *reader) setName(name string) {
	if name = clip(name); r.deviceName != "" && r.deviceName != name && len(r.hosts) == 0 {
		r.problem("a second switch, %s, is named here: keep one switch in each file, or the prompts in the log", name)
		return
	}
	if r.deviceName = name; !r.sw.Name.Known {
		r.sw.Name = shown(r, name)
	}
}
