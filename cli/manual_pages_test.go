package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/scenarios"
)

const (
	repository = ".."
	index      = "docs/README.md"
)

// page is a Markdown file of the manual.
type page struct {
	// name is its path in the repository.
	name string
	// prose is what lies outside its blocks.
	prose  string
	blocks []block
}

// block is fenced code.
type block struct{ language, text string }

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func readPage(t *testing.T, name string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	p := page{name: name, prose: fence.ReplaceAllString(string(text), "")}
	for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{match[1], match[2]})
	}
	return p
}

func manual(t *testing.T) []page {
	t.Helper()
	names, err := fs.Glob(os.DirFS(repository), "docs/*/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := []page{readPage(t, "README.md"), readPage(t, index)}
	for _, name := range names {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

var (
	link      = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
	// archived matches the files that .ci/dist packs for the manual.
	archived = regexp.MustCompile(`^(README\.md|LICENSE|docs/.*|results/(analysis\.ipynb|[^/]*\.png))$`)
)

// anchors names the headings as GitHub does.
func (p page) anchors() (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := p.name, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(p.name), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, target)
			} else if !archived.MatchString(filepath.ToSlash(target)) {
				t.Errorf("%s links to %s, which an archive lacks; name it by its path", p.name, target)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to #%s, which is no heading of %s", p.name, anchor, target)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := readPage(t, index).prose
	for _, p := range manual(t) {
		if name, isInDocs := strings.CutPrefix(p.name, "docs/"); isInDocs && p.name != index {
			if !strings.Contains(listed, "]("+name+")") {
				t.Errorf("%s does not link to %s", index, name)
			}
		}
	}
}

var inlineCommand = regexp.MustCompile("`(ksim [a-z]+ ([a-z-]+)(?: [^`]*)?)`")

// commandsInProse returns those that work on an example. The others are patterns, such as `ksim run SCENARIO`.
func (p page) commandsInProse() (commands []string) {
	for _, match := range inlineCommand.FindAllStringSubmatch(p.prose, -1) {
		if slices.Contains(scenarios.Names(), match[2]) {
			commands = append(commands, match[1])
		}
	}
	return commands
}
