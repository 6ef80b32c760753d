package run

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/tap"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// A Pcap asks for the frames that pass a port, in the first seed's run.
type Pcap struct{ Port, File string }

// ParsePcap reads NODE:PORT=FILE.
func ParsePcap(text string) (Pcap, error) {
	port, file, _ := strings.Cut(text, "=")
	if port = strings.TrimSpace(port); port == "" || file == "" {
		return Pcap{}, errors.New("write a port and a file, such as s0:Ethernet1/1=uplink.pcapng or h0=h0.pcapng")
	}
	return Pcap{port, file}, nil
}

// A packetCapture is a Pcap that is being written.
type packetCapture struct {
	Pcap
	tap    tap.Tap
	stream *output.Stream
	writer *pcap.Writer
}

type captures []*packetCapture

func startCaptures(loaded []*scenarios.Scenario, wanted []Pcap) (started captures, err error) {
	if len(wanted) > 0 && len(loaded) != 1 {
		return nil, source.Problemf(source.Position{}, "--pcap names a port of one scenario: run them one at a time")
	}
	for _, p := range wanted {
		c := &packetCapture{Pcap: p}
		started, err = append(started, c), errors.Join(err, c.start(loaded[0]))
	}
	if err != nil {
		started.discard()
		return nil, err
	}
	return started, nil
}

func (c *packetCapture) start(scenario *scenarios.Scenario) (err error) {
	if c.tap.Port, err = scenario.Port(c.Port, source.Position{File: "--pcap"}); err != nil {
		return err
	}
	if c.stream, err = output.NewStream(c.File); err != nil {
		return err
	}
	c.writer, err = pcap.NewWriter(c.stream, scenario.Fabric, scenario.Flows, c.tap.Port)
	c.tap.Record = c.writer.Record
	return err
}

func (all captures) taps() (taps []tap.Tap) {
	for _, c := range all {
		taps = append(taps, c.tap)
	}
	return taps
}

func (all captures) finish(studies []*study, stderr io.Writer) (err error) {
	for _, c := range all {
		if studies[0].first.EndReason == result.Interrupted {
			output.WriteNotes(stderr, []source.Problem{{At: source.Position{File: c.File}, Message: "not written, as the run was interrupted"}})
		} else if failure := c.writer.Flush(); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot write %s: %w", c.File, failure))
		} else {
			err = errors.Join(err, c.stream.Commit())
		}
	}
	return err
}

func (all captures) discard() {
	for _, c := range all {
		if c.stream != nil {
			c.stream.Discard()
		}
	}
}
