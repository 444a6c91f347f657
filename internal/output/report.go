package output

import (
	"io"
	"sync"

	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/sim/record"
)

// report draws the figures into plots/, and writes report.html with them in it.
// It leaves out whatever the options do.
func (f *resultFolder) report(page *report.Page, figures []plots.Figure, options Options) {
	if options.SummaryOnly {
		return
	}
	page.AddOrigin(f.origin)
	if options.NoPlots {
		figures = nil
	}
	svgs := f.draw(figures, options.Plots)
	write(f, "report.html", page, func(w io.Writer, page *report.Page) error {
		for i, figure := range figures {
			svg, err := svgs[i]()
			if err != nil {
				return err
			}
			page.Figures = append(page.Figures, report.Figure{Title: figure.Title(), SVG: svg})
		}
		return report.Write(w, page)
	})
}

type rendering = func() ([]byte, error)

// draw starts writing the figures into plots/. It returns their SVGs, which are rendered only once.
func (f *resultFolder) draw(figures []plots.Figure, formats plots.Formats) (svgs []rendering) {
	for _, figure := range figures {
		svg := sync.OnceValues(figure.SVG)
		svgs = append(svgs, svg)
		renderings := map[plots.Format]rendering{plots.PNG: figure.PNG, plots.SVG: svg, plots.PDF: figure.PDF}
		for _, format := range formats.List() {
			f.writers.Go(func() error {
				data, err := renderings[format]()
				if err != nil {
					return err
				}
				return f.WriteFile("plots/"+figure.Name+"."+string(format), data)
			})
		}
	}
	return svgs
}

// feedReport makes a run that streams its pods gather what its report needs.
func feedReport(sink *record.Sink, slowest *report.Slowest) {
	writePod := sink.Pod
	sink.NodeMap = true
	sink.Pod = func(pod *record.Pod) error {
		slowest.Add(pod)
		return writePod(pod)
	}
}
