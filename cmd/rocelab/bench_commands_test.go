//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/analyze/manual"
)

var commandsPage = flag.String("commands-page", "", "put BenchmarkCommands' table in this page")

// timedCommands run in a folder that makeInputs has filled.
var timedCommands = []string{
	"--version",
	"scenarios",
	"scenarios validate fabric.yaml",
	"scenarios validate flows.yaml",
	"scenarios show fabric.yaml --nxos leaf0",
	"run fabric.yaml",
	"run fabric.yaml --format json --series",
	"run fabric.yaml --report report.html",
	"run fabric.yaml --capture new",
	"run fabric.yaml --pcap h0=new",
	"sweep fabric.yaml --vary switch.ecn.kmin=10KB..80KB:lin8",
	"tune fabric.yaml --budget 60",
	"explain fabric.yaml",
	"explain capture",
	"explain pasted",
	"inspect capture",
	"inspect pasted",
	"inspect h0.pcapng",
	"check pasted",
	"check pasted --report report.html",
	"import pasted --out new/lab.yaml",
	"compare fabric.yaml capture",
	"compare fabric.yaml capture --fit --budget 80",
	"lab fabric.yaml --frozen --inventory lab.yaml -- rocelab collect lab.yaml --out new",
}

// BenchmarkCommands times every command on a fabric of 8 hosts and on one of 320, ten times a usual lab.
func BenchmarkCommands(b *testing.B) {
	program := buildProgram(b)
	b.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	folders := []string{makeInputs(b, program, 2, 4), makeInputs(b, program, 20, 16)}
	var rows [][]string
	for _, command := range timedCommands {
		b.Run(command, func(b *testing.B) {
			costs := make([]cost, len(folders))
			for b.Loop() {
				for i, folder := range folders {
					emptyOutput(b, filepath.Join(folder, "new"), strings.Contains(command, "new/"))
					costs[i].add(measureAlone(b, folder, append([]string{program}, strings.Fields(command)...)))
				}
			}
			row := []string{"`" + command + "`"}
			for i, size := range []string{"small", "large"} {
				seconds := costs[i].cpu.Seconds() / float64(b.N)
				b.ReportMetric(seconds, size+"-cpu-s")
				b.ReportMetric(costs[i].peakMiB, size+"-MiB")
				row = append(row, fmt.Sprintf("%.2f s, %.0f MiB", seconds, costs[i].peakMiB))
			}
			rows = append(rows, row)
		})
	}
	table := manual.Table([]string{"`rocelab`", "8 hosts", "320 hosts"}, rows)
	fmt.Print(table)
	if *commandsPage != "" && len(rows) == len(timedCommands) {
		must(b, manual.Update(*commandsPage, "commands-page", table))
	}
}

// measureAlone asks GNU time for the peak, as Linux counts this larger process's memory in that of its children.
func measureAlone(b *testing.B, folder string, line []string) cost {
	b.Helper()
	file := filepath.Join(b.TempDir(), "peak")
	const allowingFaults = `env time -q -f %M -o "$@" || [ $? = 3 ]`
	spent := measure(b, folder, append([]string{"sh", "-c", allowingFaults, "sh", file}, line...)...)
	kibibytes, err := os.ReadFile(file)
	must(b, err)
	_, err = fmt.Sscan(string(kibibytes), &spent.peakMiB)
	must(b, err)
	spent.peakMiB /= 1024
	return spent
}

func emptyOutput(b *testing.B, path string, isFolder bool) {
	b.Helper()
	if must(b, os.RemoveAll(path)); isFolder {
		must(b, os.Mkdir(path, 0o700))
	}
}

// makeInputs writes a fabric that pauses before it marks, a table of flows for it, and what its devices would show.
func makeInputs(b *testing.B, program string, leaves, hostsPerLeaf int) (folder string) {
	b.Helper()
	folder, hosts := b.TempDir(), leaves*hostsPerLeaf
	write := func(name, text string) { must(b, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)) }
	fabric := fmt.Sprintf(`topology:
  leaf_spine: {leaves: %d, spines: 2, hosts_per_leaf: %d, rate: 100G, delay: 1us}
switch:
  platform: nexus-9300-fx2
  pfc: {xoff: 100KB, xon: 80KB}
  ecn: {kmin: 1500KB, kmax: 3MB, pmax: 7%%}
nic: {profile: connectx}
traffic:
`, leaves, hostsPerLeaf)
	write("fabric.yaml", fabric+"  - incast: {to: h0, size: 500KB}\n")
	write("flows.yaml", fabric+"  - csv: flows.csv\n")
	var flows strings.Builder
	flows.WriteString("from,to,size,start_us\n")
	for i := range 1000 * hosts {
		fmt.Fprintf(&flows, "h%d,h%d,%dKB,%d\n", i%hosts, (i+1)%hosts, 1+i%100, i)
	}
	write("flows.csv", flows.String())
	measure(b, folder, program, "run", "fabric.yaml", "--capture", "capture", "--pcap", "h0=h0.pcapng")

	must(b, os.Mkdir(filepath.Join(folder, "pasted"), 0o700))
	replies, err := filepath.Glob(filepath.Join(folder, "capture", "*", "*", "*.txt"))
	must(b, err)
	sessions := map[string][]byte{}
	for _, reply := range replies {
		if later := strings.Replace(reply, "000001", "000002", 1); later != reply && slices.Contains(replies, later) {
			continue
		}
		text, err := os.ReadFile(reply)
		must(b, err)
		device := filepath.Base(filepath.Dir(reply))
		sessions[device] = append(sessions[device], text...)
	}
	for device, session := range sessions {
		write(filepath.Join("pasted", device+".log"), string(session))
	}
	return folder
}
