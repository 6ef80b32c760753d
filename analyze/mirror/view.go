package mirror

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A Moment is a fabric's counters, and what its devices say of the time.
type Moment struct {
	Readout *counter.Readout
	Uptime  time.Duration
	Notice  string // by which each device says that it is simulated
}

// A View is one device at one moment. It is not safe for concurrent use.
type View struct {
	*Device
	Moment

	sw   *seen.Switch // each is made when it is first needed
	host *seen.Host
}

// At returns the device as it is at a moment.
func (d *Device) At(moment Moment) *View { return &View{Device: d, Moment: moment} }

const (
	uptimeCommand = "cat /proc/uptime"
)

// Reply answers a command that is written out in full. It is not known if the device lacks the command.
func (v *View) Reply(command string) (reply string, known bool) {
	if v.Kind == capture.Linux {
		return v.hostReply(command)
	}
	if reply, known = v.running.Show(command); known {
		return reply, true
	}
	if v.sw == nil {
		v.sw = v.Switch()
	}
	if reply, known = nxshow.Write(command, v.sw); command == nxcli.ShowVersion {
		reply += "\n" + v.Notice + "\n"
	}
	return reply, known
}

func (v *View) hostReply(command string) (string, bool) {
	if command == uptimeCommand {
		return fmt.Sprintf("%.2f 0.00\n%s\n", v.Uptime.Seconds(), v.Notice), true
	}
	if v.host == nil {
		v.host = v.Host()
	}
	words := strings.Fields(command)
	if len(words) < 2 || words[0] != "grep" && words[0] != "cat" {
		return nic.Write(strings.Join(words, " "), v.host)
	}
	var out strings.Builder
	for _, file := range nic.Files(v.host) {
		if !slices.ContainsFunc(words[1:], func(pattern string) bool { return covers(pattern, file.Path) }) {
			continue
		}
		if words[0] == "grep" {
			out.WriteString(file.Path + ":")
		}
		out.WriteString(file.Line + "\n")
	}
	return out.String(), true
}

// covers reports whether a shell's pattern matches a file or a folder above it.
func covers(pattern, file string) bool {
	for pattern = path.Clean(pattern); file != "/"; file = path.Dir(file) {
		if matches, _ := path.Match(pattern, file); matches {
			return true
		}
	}
	return false
}
