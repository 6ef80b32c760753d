package nxos

import (
	"cmp"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
)

// ReadConfigParts reads a config that was saved in several files, such as one for the policies and
// one for the interfaces. It takes the first file's name.
func ReadConfigParts(files []text.File) (*Config, error) {
	if len(files) == 1 {
		return ReadConfig(files[0])
	}
	c := &Config{Name: files[0].Name}
	var found problems
	for _, f := range files {
		parsed := parse(f)
		if err := parsed.problems.err(); err != nil {
			return nil, err
		}
		c.OtherLines += parsed.others
		c.identity = identity{cmp.Or(c.hostname, parsed.hostname), cmp.Or(c.release, parsed.release), c.partial || parsed.partial}
		c.statements = append(c.statements, parsed.statements...)
	}
	return build(c, found)
}

// QoSText spells the QoS lines and the interface lines that they hang on. No other line was kept,
// so it holds no secret.
func (c *Config) QoSText() string {
	var b strings.Builder
	if c.release != "" {
		b.WriteString("version " + c.release + "\n")
	}
	if c.partial {
		b.WriteString("Type qos policy-maps\n") // such text may lack class-maps and attachments
	}
	before := global
	for i := range c.statements {
		s := &c.statements[i]
		isFreeText := s.command != nil && s.command.aside && strings.Contains(s.command.form, "description")
		if isFreeText || s.command == nil && s.Status == Ignored {
			continue
		}
		opens := s.command != nil && s.command.in == global || s.mode == unreadBlock && before != unreadBlock
		if s.mode != global && !opens {
			b.WriteString("  ")
		}
		b.WriteString(s.Text + "\n")
		before = s.mode
	}
	return b.String()
}
