// Package report writes report.html: one page that works offline. Any text may be
// passed in, and stays text.
package report

import (
	"crypto/sha256"
	_ "embed" // the page's template, style and script
	"encoding/base64"
	"html/template"
	"io"
)

// Page is a report. Its parts appear in this order, and empty ones are left out.
type Page struct {
	Title, Subtitle string
	// Answer is the result in words, a paragraph an element.
	Answer   []string
	Warnings []string
	Facts    []Fact
	// Results are the tables that bear out the answer.
	Results []Table
	Figures []Figure
	// Details are the tables for a reader who wants more.
	Details []Table
	Map     *Map
	// Scenario is the text of scenario.toml, and ScenarioNote says how it was run.
	Scenario, ScenarioNote string
}

// Fact is a key figure, or a few that belong together.
type Fact struct{ Name, Value string }

// Figure is a plot. Title stands in for it where it cannot be seen.
type Figure struct {
	Title string
	SVG   []byte
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed map.js
	script string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": policy,
		"image":  image,
	}).Parse(markup))
)

// Write renders a page. The same page gives the same bytes.
func Write(w io.Writer, p *Page) error { return layout.Execute(w, p) }

// policy lets the browser fetch nothing, and run only the page's own style and script.
func policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
		"style-src " + hash(style) + "; script-src " + hash(script)
}

// image embeds a plot as a picture, in which a browser runs nothing.
func image(svg []byte) template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
}
