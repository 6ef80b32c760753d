package output

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	quietAtFirst = 2 * time.Second // work that ends sooner shows nothing
	barSteps     = 1000
)

// Progress shows how far long work has got: as a bar on a terminal, and elsewhere as lines that
// come ever more rarely. It is safe for concurrent use, and a nil Progress shows nothing.
type Progress struct {
	mu      sync.Mutex
	w       io.Writer
	elapsed func() time.Duration
	due     time.Duration
	bar     *progressbar.ProgressBar
}

// NewProgress starts the clock on work whose progress goes to w.
func NewProgress(w io.Writer) *Progress {
	start := time.Now()
	p := &Progress{w: w, due: quietAtFirst, elapsed: func() time.Duration { return time.Since(start) }}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	return p
}

// ProgressUnless is NewProgress, or nil for a command that is to be quiet.
func ProgressUnless(quiet bool, w io.Writer) *Progress {
	if quiet {
		return nil
	}
	return NewProgress(w)
}

// Update reports the share that is done, and what is being done.
func (p *Progress) Update(done unit.Fraction, doing string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	elapsed := p.elapsed()
	if elapsed < p.due {
		return
	}
	doing = Clean(doing)
	if done > 0 {
		left := time.Duration(elapsed.Seconds()*float64((1-done)/done)+1) * time.Second
		doing += fmt.Sprintf(", about %v left", left)
	}
	if p.bar == nil {
		fmt.Fprintf(p.w, "%3.0f%% %s\n", 100*done, doing)
		p.due = min(2*elapsed, elapsed+5*time.Minute)
		return
	}
	p.bar.Describe(doing)
	_ = p.bar.Set(min(int(done*barSteps), barSteps-1)) // a full bar takes no more updates
	p.due = elapsed + time.Second/5
}

// Close takes the bar off the screen.
func (p *Progress) Close() {
	if p != nil && p.bar != nil && p.due > quietAtFirst {
		_ = p.bar.Clear()
	}
}
