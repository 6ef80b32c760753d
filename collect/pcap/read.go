// Package pcap sums up packet captures of RoCE traffic, and writes simulated ones. Start at Options.Read
// (read.go), which streams a file through dissect.go into tally.go; sequence.go follows PSNs, pair.go
// joins the two directions of a queue pair, and pause.go times pauses. Writer is in write.go.
package pcap

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const gzipMagic, ngMagic, magicLength = "\x1f\x8b", "\n\r\r\n", 4

// The magic numbers of pcap: microseconds and nanoseconds, in both byte orders.
var pcapMagics = []string{"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d"}

// HeadLength is how much of a file Holds needs, to see past gzip's header and tables.
const HeadLength = 4096

// Holds reports whether a file that begins with head is a capture.
func Holds(head []byte) bool {
	content, err := unzip(bytes.NewReader(head))
	if err != nil {
		return false
	}
	magic, _ := content.Peek(magicLength)
	return string(magic) == ngMagic || slices.Contains(pcapMagics, string(magic))
}

func unzip(r io.Reader) (*bufio.Reader, error) {
	const size = 1 << 17
	content := bufio.NewReaderSize(r, size)
	if magic, _ := content.Peek(len(gzipMagic)); string(magic) != gzipMagic {
		return content, nil
	}
	unzipped, err := gzip.NewReader(content)
	return bufio.NewReaderSize(unzipped, size), err
}

// Options supply what a capture does not record.
type Options struct {
	// LinkRate turns pause quanta into time. Zero is unknown, unless the capture was simulated.
	LinkRate unit.Rate
}

// Read streams a pcap or pcapng file, gzipped or not. One that is cut off or damaged after its first
// frame gives a Summary that is marked Incomplete; one with nothing to read gives a source.Problem.
func (o Options) Read(ctx context.Context, name string, r io.Reader) (*Summary, error) {
	refuse := func(cause string) error { return source.Problemf(source.Position{File: name}, "%s", cause) }
	c := &capture{}
	if err := c.open(r); err != nil {
		return nil, refuse(err.Error())
	}
	simulatedRate, simulated := c.simulatedRate()
	if o.LinkRate == 0 {
		o.LinkRate = simulatedRate
	}
	t := newTally(o.LinkRate)
	t.File, t.Simulated = name, simulated
	for {
		const framesBetweenPolls = 4096
		if t.Frames.All%framesBetweenPolls == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		data, info, link, err := c.next()
		if err == nil {
			t.add(data, &info, link)
			continue
		}
		if cause := c.whyStopped(err, info.CaptureLength > 0); cause != "" {
			t.Incomplete = fmt.Sprintf("at frame %d, %s", t.Frames.All+1, cause)
		}
		break
	}
	switch {
	case t.Frames.All == 0 && t.Incomplete != "":
		return nil, refuse(t.Incomplete)
	case t.Frames.All > 0 && t.foreign == t.Frames.All:
		return nil, refuse(foreignLink(t.foreignLink))
	}
	t.Frames.Dropped = c.dropped()
	return t.finish(), nil
}

func foreignLink(link layers.LinkType) string {
	const erf, ipOverIB, infiniBand layers.LinkType = 197, 242, 247
	const fix = ": capture on an Ethernet port that carries RoCE"
	switch link {
	case erf:
		return "the frames are ERF records, as ibdump writes for native InfiniBand, not Ethernet" + fix
	case ipOverIB, infiniBand:
		return "the frames are native InfiniBand, not Ethernet" + fix
	default:
		return fmt.Sprintf("the frames are of link type %d, not Ethernet, Linux cooked or raw IP", link) + fix
	}
}

// A capture is an open file of either format.
type capture struct {
	input   guard
	classic *pcapgo.Reader
	ng      *pcapgo.NgReader
	drops   map[int]uint64 // by interface
}

func (c *capture) open(r io.Reader) error {
	content, err := unzip(r)
	if err == nil {
		c.input = guard{r: content, left: longestRecord}
		var magic []byte
		switch magic, err = content.Peek(magicLength); {
		case len(magic) == 0 && errors.Is(err, io.EOF):
			return errors.New("the file is empty: capture again")
		case string(magic) == ngMagic:
			c.drops = map[int]uint64{}
			c.ng, err = pcapgo.NewNgReader(&c.input, pcapgo.NgReaderOptions{WantMixedLinkType: true, StatisticsCallback: c.onStatistics})
		case slices.Contains(pcapMagics, string(magic)):
			c.classic, err = pcapgo.NewReader(&c.input)
		case err == nil:
			return errors.New("this is neither pcap nor pcapng: convert it with editcap -F pcapng")
		}
	}
	if err != nil {
		return errors.New("in its header, " + c.whyStopped(err, true))
	}
	return nil
}

// next returns a frame, which stays valid until the next call.
func (c *capture) next() (data []byte, info gopacket.CaptureInfo, link layers.LinkType, err error) {
	// pcapgo divides by zero on an interface whose clock ticks 10^64 times a second, for one.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	c.input.left = longestRecord
	if c.classic != nil {
		data, info, err = c.classic.ZeroCopyReadPacketData()
		return data, info, c.classic.LinkType(), err
	}
	if data, info, err = c.ng.ZeroCopyReadPacketData(); err == nil {
		link, _ = info.AncillaryData[0].(layers.LinkType)
	}
	return data, info, link, err
}

// whyStopped words an error of pcapgo's, or returns nothing at a clean end.
func (c *capture) whyStopped(err error, midway bool) string {
	if c.input.failure != nil {
		err = c.input.failure
	}
	switch {
	case errors.Is(err, io.EOF) && !midway:
		return ""
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the file is cut off: copy it again, or stop the capture before copying"
	default:
		return fmt.Sprintf("the file cannot be read (%v): copy it again in binary mode", err)
	}
}

func (c *capture) onStatistics(id int, statistics pcapgo.NgInterfaceStatistics) {
	if statistics.PacketsDropped != pcapgo.NgNoValue64 {
		c.drops[id] = statistics.PacketsDropped
	}
}

func (c *capture) dropped() (sum counter.Count) {
	for _, n := range c.drops {
		sum = counter.Of(sum.V + int64(n))
	}
	return sum
}

// simulatedRate reads the label that Writer leaves.
func (c *capture) simulatedRate() (rate unit.Rate, simulated bool) {
	if c.ng == nil {
		return 0, false
	}
	speed, simulated := strings.CutPrefix(c.ng.SectionInfo().Comment, simulatedLabel)
	if !simulated || rate.UnmarshalText([]byte(speed)) != nil {
		return 0, simulated
	}
	return rate, true
}

// longestRecord keeps a damaged length from drawing the rest of the file into memory.
const longestRecord = 16 << 20

// A guard bounds what is read for one frame, and keeps the errors that pcapgo would take for the end.
type guard struct {
	r       io.Reader
	left    int
	failure error
}

func (g *guard) Read(p []byte) (n int, err error) {
	if g.left <= 0 {
		err = errors.New("a record is longer than 16 MiB")
	} else {
		n, err = g.r.Read(p)
	}
	if g.left -= n; err != nil && !errors.Is(err, io.EOF) {
		g.failure = err
	}
	return n, err
}
