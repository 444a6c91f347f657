//go:build browser

package report_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/simtest"
)

const name = `</title></pre><marquee>a_name_that_is_far_too_long_for_one_line_of_a_narrow_screen</marquee>`

// Two pods fill a node's CPU for 30 s, and one fits nowhere.
const scenario = `name = "` + name + `"
nodes.n = { count = 1, cpu = 4, memory = "8Gi" }
workloads.fits = { count = 2, cpu = 2, memory = "1Gi", duration = "30s" }
workloads.huge = { count = 1, cpu = 64 }
`

// tab is a browser tab that fails its test if the page logs or fetches anything.
type tab struct {
	*testing.T
	ctx context.Context
}

func newTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium refuses to start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	var mutex sync.Mutex
	var loads int
	var faults []string
	err := chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == url {
				loads++
			} else if !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			faults = append(faults, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "a message on the console")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		if loads == 0 || len(faults) > 0 {
			t.Errorf("saw the page load %d times, and these faults: %q", loads, faults)
		}
	})
	return tab{t, ctx}
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (t tab) expect(expression, want string) {
	t.Helper()
	if got, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+expression+")")); err != nil || got != want {
		t.Errorf("%s is %q, want %q (error: %v)", expression, got, want, err)
	}
}

func TestReportInABrowser(t *testing.T) {
	const (
		cpu      = `document.querySelector("#map li").lastElementChild.textContent`
		colour   = `getComputedStyle(document.querySelector("#map li")).backgroundColor`
		overflow = `document.documentElement.scrollWidth > document.documentElement.clientWidth`
		slider   = `document.getElementById("step").checkVisibility()`
	)
	dir, in := t.TempDir(), simtest.Load(t, scenario)
	if _, err := output.Run(t.Context(), in, output.Options{Dir: dir}, output.RunExtras{}, nil); err != nil {
		t.Fatal(err)
	}
	url := "file://" + filepath.Join(dir, "report.html")
	page := newTab(t, url)

	page.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
	page.expect(`document.querySelector("h1").textContent`, name)
	page.expect(`document.querySelectorAll("marquee").length`, "0")
	page.expect(`document.querySelector("pre").textContent`, string(in.Scenario.TOML()))
	page.expect(`document.querySelector("section").id`, "answer")
	page.expect(`document.images.length > 0 && Array.from(document.images).every(image => image.naturalWidth > 0)`, "true")
	page.expect(overflow, "false")

	page.expect(slider, "true")
	page.expect(cpu, "100")
	page.expect(colour, "rgb(10, 66, 119)")
	page.do(chromedp.Focus(chromedp.ID("step")), chromedp.KeyEvent(kb.Home))
	page.expect(`document.getElementById("time").textContent.startsWith("0s to ")`, "true")
	page.expect(cpu+" < 100", "true") // The pods are bound only part of the way through the first step.
	page.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(" "))
	page.expect(`document.querySelector("#map .name").offsetWidth > 1`, "true")

	page.do(chromedp.EmulateViewport(375, 700))
	page.expect(overflow, "false")
	page.expect(`document.images[0].width < 375`, "true")
	page.do(chromedp.Focus(chromedp.ID("enlarge")), chromedp.KeyEvent(" "))
	page.expect(`document.images[0].width > 700`, "true")
	page.expect(overflow, "false")

	if _, err := chromedp.Call(page.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	page.do(chromedp.Navigate(url))
	page.expect(slider, "false")
	page.expect(cpu, "100")
	page.expect(colour, "rgb(10, 66, 119)")
	page.expect(overflow, "false")
}
