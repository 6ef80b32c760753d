package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/scenarios/document"
)

// noConfig, as a path, takes a config away again.
const noConfig = "none"

// A configSet hands switches their NX-OS configs, changed as the recipe says.
type configSet struct {
	*builder
	noneNamed bool
	typed     map[*nxos.Config]*nxos.Config // the same with the recipe's lines typed on it
}

func (b *builder) newConfigSet(blocks []*switchBlock) configSet {
	isNamed := slices.ContainsFunc(blocks, func(block *switchBlock) bool { return block.config.V != "" })
	return configSet{b, !isNamed, map[*nxos.Config]*nxos.Config{}}
}

// of returns the configs of a switch that takes these blocks, in the order in which they apply.
func (s configSet) of(blocks []*switchBlock) (configs []*nxos.Config) {
	var shared, own document.Text
	for _, block := range blocks {
		if block.forAll {
			shared = cmp.Or(block.config, shared)
		} else {
			own = cmp.Or(block.config, own)
		}
	}
	if own.V == noConfig {
		return nil
	}
	paths := slices.DeleteFunc([]document.Text{shared, own}, func(path document.Text) bool { return path.V == "" || path.V == noConfig })
	if s.recipe.config != nil && (len(paths) > 0 || s.noneNamed) {
		paths, configs = nil, []*nxos.Config{s.recipe.config}
	}
	for _, path := range paths {
		if config := s.readConfig(path); config != nil {
			configs = append(configs, config)
		} else {
			s.unreadKeys, s.unreadPlatform = true, true
		}
	}
	if last := len(configs) - 1; last >= 0 && len(s.recipe.configLines) > 0 {
		configs[last] = s.withLines(configs[last])
	}
	for _, config := range configs {
		noted := map[string]bool{} // a feature may take hundreds of lines
		for _, line := range config.Lines {
			switch {
			case line.Status == nxos.NotUnderstood:
				s.note(line.At, "%q is not understood, so the simulation leaves it out: %s", line.Text, line.Reason)
			case line.Status == nxos.NotModelled && !noted[line.Reason]:
				noted[line.Reason] = true
				s.note(line.At, "%s", line.Reason)
			}
		}
	}
	return configs
}

func (s configSet) readConfig(path document.Text) *nxos.Config {
	if config := s.recipe.library.draft.Configs[path.V]; config != nil {
		return config
	}
	file, ok := s.read(path)
	if !ok {
		return nil
	}
	config, err := s.recipe.library.configs.get(file, nxos.ReadConfig)
	if s.report(err); err != nil {
		return nil
	}
	return config
}

func (s configSet) withLines(config *nxos.Config) *nxos.Config {
	if s.typed[config] == nil {
		changed, err := config.With(s.recipe.configLines)
		if s.report(err); err != nil {
			return config
		}
		s.typed[config] = changed
	}
	return s.typed[config]
}

// choosePlatform returns the platform that is named, else the one that a config's commands point to.
func (b *builder) choosePlatform(named document.Text, configs []*nxos.Config) *profile.Platform {
	name := profile.Generic
	for _, config := range configs {
		inferred, _, ok := config.Platform()
		if !ok {
			continue
		}
		name = inferred
		if named.V != "" && family(named.V) != family(inferred) {
			b.note(named.At, "the platform is %s, but the commands in %s are those of a %s", named.V, config.Name, inferred)
		}
	}
	platform, ok := profile.FindPlatform(cmp.Or(named.V, name))
	if !ok {
		platform, _ = profile.FindPlatform(profile.Generic)
	}
	return platform
}

// family drops a platform's model, as in nexus-9300-fx2, which commands do not tell.
func family(platform string) string {
	parts := strings.Split(strings.ToLower(platform), "-")
	return strings.Join(parts[:min(len(parts), 2)], "-")
}
