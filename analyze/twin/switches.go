package twin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
)

func (d *Draft) switchBlocks() {
	if len(d.switches) == 1 {
		d.add("switch:")
		d.switchBlock(d.switches[0], "  ")
		return
	}
	d.add("switches:")
	for _, s := range d.switches {
		if len(s.jacks) > 0 {
			d.add("  " + scalar(s.name) + ":")
			d.switchBlock(s, "    ")
		}
	}
}

func (d *Draft) switchBlock(s *node, indent string) {
	switch model := s.files.Model; {
	case s.files.Profile() != nil:
		d.add(indent+"platform: "+s.platform().Name, when(model.Known, model.V+" at "+model.At.Short()))
	default:
		d.add(indent+"platform: "+profile.Generic, "guessed: "+when(model.Known, "none fits a "+model.V+"; ")+"`rocelab scenarios` lists the others")
	}
	if s.files.Config == nil {
		d.add(indent, "guessed: the usual RoCE setup, as there is no config")
	} else {
		d.add(indent + "config: " + d.configPath(s))
	}
	heading := indent + "ports:"
	for _, j := range s.jacks {
		keys := j.shownKeys(d.inMemory != nil)
		if len(keys) == 0 {
			continue
		}
		if heading != "" {
			d.add(heading, "what the switch shows wins over what was typed")
			heading = ""
		}
		d.add(indent + "  " + scalar(j.port) + ":")
		d.keys(indent+"    ", keys)
	}
}

func (n *node) platform() *profile.Platform {
	generic, _ := profile.FindPlatform(profile.Generic)
	return cmp.Or(n.files.Profile(), generic)
}

// configPath refers to the user's file if the loader will find the same lines in it, and no others.
func (d *Draft) configPath(s *node) string {
	config := s.files.Config
	if d.inMemory != nil {
		d.inMemory.Configs[s.name] = config
		return scalar(s.name)
	}
	if file, ok := reread(config.Name); ok && (s.files.ConfigIsAllOf(file) || readsAs(file, config)) {
		return d.refer(config.Name)
	}
	return d.putBeside(s, "config", config.QoSText())
}

// readsAs reports whether a file that holds more than the config, such as a log, gives the same QoS lines.
func readsAs(file text.File, config *nxos.Config) bool {
	loaded, err := nxos.ReadConfig(file)
	return err == nil && loaded.QoSText() == config.QoSText()
}

// typed returns a switch port's settings as the loader makes them before any key.
func (j *jack) typed() device.Port {
	port := j.platform().Port(j.wire.rate)
	if config := j.files.Config; config != nil {
		config.ApplyPort(&port, j.port, j.wire.rate)
	} else {
		profile.SetUpRoCE(&port, usualNIC(j))
	}
	return port
}

// shownKeys returns the shown settings that the config alone would not give, and with confirmed
// also those that were only assumed before.
func (j *jack) shownKeys(confirmed bool) (keys []key) {
	typed, platform := j.typed(), j.platform()
	shown := typed
	collect.ApplyShown(&shown, j.shown)
	if shown == typed {
		return nil
	}
	before := slices.Collect(setting.All(&typed))
	for i, field := range slices.Collect(setting.All(&shown)) {
		was, origin := before[i], field.Origin()
		steps := strings.Split(field.Path, ".")
		_, lacks := platform.Lacks[strings.Join(steps[min(2, len(steps)):], ".")]
		// The key xoff may clear xon, so xon follows it even if it is the same.
		followsXOFF := len(keys) > 0 && keys[len(keys)-1].path == strings.TrimSuffix(field.Path, "xon")+"xoff"
		isSame := was.Text() == field.Text() && !followsXOFF && (!confirmed || was.Origin().InDevice)
		if origin.Provenance != source.Observed || isSame || lacks {
			continue
		}
		why := "shown at " + origin.At.Short() + when(was.Origin().InDevice, "; typed as "+was.Text())
		if was.Set(field.Text(), origin) == nil {
			keys = append(keys, key{field.Path, field.Text(), why, origin.At})
		}
	}
	return keys
}
