package remote

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
)

// This file reads ssh_config(5). The usual library, kevinburke/ssh_config, refuses a whole file for
// one `Match exec` or `Match user` in it, and gives no line for a value.

// A directive is one line.
type directive struct {
	at      string
	keyword string // in lower case
	args    []string
}

var (
	directiveLine = regexp.MustCompile(`^\s*(\w+)[\s=]+(.*)`)
	argument      = regexp.MustCompile(`"([^"]*)"|'([^']*)'|#.*|(\S+)`)
)

func readConfig(file string) (all []directive, err error) {
	content, err := text.Read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ssh_config: %w", err)
	}
	for i, line := range strings.Split(content.Text, "\n") {
		match := directiveLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		d := directive{at: fmt.Sprintf("%s:%d", file, i+1), keyword: strings.ToLower(match[1])}
		for _, arg := range argument.FindAllStringSubmatch(match[2], -1) {
			if value := arg[1] + arg[2] + arg[3]; value != "" {
				d.args = append(d.args, value)
			}
		}
		if d.args != nil {
			all = append(all, d)
		}
	}
	return all, nil
}

// A hostConfig is what ssh_config says of one name.
type hostConfig struct {
	alias   string
	said    map[string][]directive // the first of each keyword is in force
	leftOut string                 // names the first block that may apply
}

func (c *hostConfig) first(keyword string) directive {
	if said := c.said[keyword]; said != nil {
		return said[0]
	}
	return directive{args: []string{""}}
}

func (c *hostConfig) value(keyword string) string { return c.first(keyword).args[0] }

func (c *hostConfig) hostName() string {
	if name := c.value("hostname"); name != "" {
		return strings.NewReplacer("%%", "%", "%h", c.alias).Replace(name)
	}
	return c.alias
}

// applyConfig reads the last of files, which the others have included.
func (d *Dialer) applyConfig(c *hostConfig, files []string) error {
	file := files[len(files)-1]
	directives, err := d.configs.get(file, func() ([]directive, error) { return readConfig(file) })
	applies := true
	for _, line := range directives {
		switch {
		case line.keyword == "host":
			applies = matches(c.alias, line.args)
		case line.keyword == "match":
			applies = c.meets(line)
		case !applies:
		case line.keyword == "include":
			if err := d.include(c, line, files); err != nil {
				return err
			}
		case line.keyword == "proxycommand":
			c.said["proxyjump"] = append(c.said["proxyjump"], line) // whichever comes first wins
		default:
			c.said[line.keyword] = append(c.said[line.keyword], line)
		}
	}
	return err
}

func (d *Dialer) include(c *hostConfig, line directive, open []string) error {
	for _, pattern := range line.args {
		if pattern = d.underHome(pattern); !filepath.IsAbs(pattern) {
			pattern = d.inSSHFolder(pattern)
		}
		files, err := filepath.Glob(pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", line.at, err)
		}
		for _, file := range files {
			if slices.Contains(open, file) {
				return fmt.Errorf("%s: the files include each other", line.at)
			}
			if err := d.applyConfig(c, append(open, file)); err != nil {
				return err
			}
		}
	}
	return nil
}

// meets decides a Match line. One that turns on anything but the host's name is taken as not met.
func (c *hostConfig) meets(line directive) bool {
	undecided := ""
	for args := line.args; len(args) > 0; args = args[1:] {
		criterion, negated := strings.CutPrefix(strings.ToLower(args[0]), "!")
		met := true
		switch name := map[string]string{"host": c.hostName(), "originalhost": c.alias}[criterion]; {
		case criterion == "all" || criterion == "final":
		case criterion == "canonical" || len(args) == 1:
			met = false
		case name != "":
			args = args[1:]
			met = matches(strings.ToLower(name), strings.Split(strings.ToLower(args[0]), ","))
		default:
			args, undecided, met = args[1:], criterion, !negated
		}
		if met == negated {
			return false
		}
	}
	if undecided != "" && c.leftOut == "" {
		c.leftOut = fmt.Sprintf("the block at %s was left out, as rocelab never evaluates Match %.20s", line.at, undecided)
	}
	return undecided == ""
}

func matches(name string, patterns []string) bool {
	fits := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // a damaged pattern fits nothing
		return ok
	}
	return slices.ContainsFunc(patterns, fits) &&
		!slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "!") && fits(pattern[1:]) })
}

func (d *Dialer) underHome(file string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok && d.Home != "" {
		return filepath.Join(d.Home, rest)
	}
	return file
}

// inSSHFolder returns "" if there is no home.
func (d *Dialer) inSSHFolder(name string) string {
	if d.Home == "" {
		return ""
	}
	return filepath.Join(d.Home, ".ssh", name)
}
