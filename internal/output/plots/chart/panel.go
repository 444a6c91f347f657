package chart

import (
	"cmp"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is a pair of axes, with its title above and its legend below.
type Panel struct {
	Title string
	// Weight is the panel's width relative to the others in its row. Zero means 1.
	Weight float64
	X, Y   Axis
	// Marks are drawn, and listed in the legend, in this order.
	Marks []Mark
	// Events are marked across the data, and named on a line above it. They are in order of From.
	Events []Event
	// Note is written across the middle, to explain a panel with nothing in it.
	Note string
}

// Mark is something drawn in a panel.
type Mark interface {
	draw(f frame)
	// key returns the mark's legend entry, whose label is empty if it has none.
	key() key
}

// frame is a panel's data area.
type frame struct {
	draw.Canvas
	x, y plot.Axis
}

// at places a value, holding it within the axes.
func (f frame) at(x, y float64) vg.Point {
	norm := func(a *plot.Axis, v float64) float64 { return a.Norm(min(max(v, a.Min), a.Max)) }
	return vg.Point{X: f.X(norm(&f.x, x)), Y: f.Y(norm(&f.y, y))}
}

func (p Panel) weight() float64 { return cmp.Or(p.Weight, 1) }

// axes returns a plot that has the panel's axes and grid, but no data. The x axis
// will be about width long.
func (p Panel) axes(width vg.Length) *plot.Plot {
	axes := plot.New()
	axes.BackgroundColor = nil
	p.X.spaced(width).apply(&axes.X)
	p.Y.apply(&axes.Y)
	// gonum misplaces the label of a logarithmic axis, and shrinks the data to make
	// room for it. A blank keeps the label's line free for draw to write in.
	axes.X.Label.Text = " "
	grid := plotter.NewGrid()
	grid.Vertical = p.X.gridLine()
	grid.Horizontal = p.Y.gridLine()
	axes.Add(grid)
	return axes
}

// axisWidth returns the room that the y axis takes, to the left of the data.
func (p Panel) axisWidth(c draw.Canvas) vg.Length {
	return p.axes(c.Size().X).DataCanvas(c).Min.X - c.Min.X
}

// draw fills the cell, and writes the events' names and then the title above it.
func (p Panel) draw(cell draw.Canvas, eventsHeight vg.Length) {
	axes := p.axes(cell.Size().X - p.axisWidth(cell))
	axes.Draw(cell)
	f := frame{axes.DataCanvas(cell), axes.X, axes.Y}
	f.drawEventBands(p.Events)
	for _, mark := range p.Marks {
		mark.draw(f)
	}
	f.drawEvents(p.Events)
	title := fit(headingText, p.Title, cell.Max.X-f.Min.X)
	write(cell, headingText, vg.Point{X: f.Min.X, Y: cell.Max.Y + eventsHeight + 0.7*lineHeight}, title)
	label := fit(bodyText, p.X.label, cell.Size().X)
	write(cell, bodyText, vg.Point{X: f.Center().X - bodyText.Width(label)/2, Y: cell.Min.Y + lineHeight/2}, label)
	note := fit(mutedText, p.Note, f.Size().X)
	writeOver(cell, mutedText, f.Center().Sub(vg.Point{X: mutedText.Width(note) / 2}), note)
}
