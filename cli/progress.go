package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/record"
)

// quietFor keeps the progress line away from work that ends at once.
const quietFor = 500 * time.Millisecond

// plainEvery is the most often that progress takes a line of its own, where there is no terminal.
const plainEvery = 10 * time.Second

// progress is a line on standard error, which a terminal shows in place.
type progress struct {
	began time.Time
	bar   *progressbar.ProgressBar
	// plain, if set, gets whole lines: all that say is given, and without a terminal the rest now and then.
	plain io.Writer
	said  time.Time
}

func newProgress() *progress { return &progress{began: time.Now(), said: time.Now()} }

// say writes a line that stays.
func (p *progress) say(text string) {
	p.clear()
	fmt.Fprintln(p.plain, summary.Printable(text))
	p.said = time.Now()
}

func (p *progress) show(text string) {
	if p.bar == nil {
		isTerminal := term.IsTerminal(int(os.Stderr.Fd()))
		if !isTerminal && p.plain != nil && time.Since(p.said) >= plainEvery {
			p.say(text)
		}
		if time.Since(p.began) < quietFor || !isTerminal {
			return
		}
		p.bar = progressbar.NewOptions(-1,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSpinnerType(14),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0),
		)
	}
	p.bar.Describe(text)
}

func (p *progress) showRun(at record.Progress) {
	p.show(fmt.Sprintf("%s simulated, %s of %s pods started",
		format.Seconds(at.Now.Seconds()),
		format.Count(float64(at.PodsStarted)),
		format.Count(float64(at.PodsSubmitted))))
}

// counter returns a function that adds one to a count, and shows it. Any goroutine may call that.
func (p *progress) counter(count int, describe func(count int) string) func() {
	var mu sync.Mutex
	return func() {
		mu.Lock()
		defer mu.Unlock()
		count++
		p.show(describe(count))
	}
}

// countSeeds keeps the line moving while runs go on in the background. Call done
// after each seed, and stop at the end.
func (p *progress) countSeeds(total int) (done, stop func()) {
	var seeds atomic.Int64
	var drawing sync.WaitGroup
	stopped := make(chan struct{})
	drawing.Go(func() {
		ticks := time.Tick(quietFor / 2)
		for {
			select {
			case <-ticks:
				p.show(fmt.Sprintf("%d of %d seeds done", seeds.Load(), total))
			case <-stopped:
				p.clear()
				return
			}
		}
	})
	done = func() { seeds.Add(1) }
	stop = func() {
		close(stopped)
		drawing.Wait()
	}
	return done, stop
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // a terminal that cannot be written to needs no clearing
	}
}
