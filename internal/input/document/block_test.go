package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest/bigdump"
)

// describe spells all of a tree but its columns and comments.
func describe(n *Node) string {
	var members []string
	for _, member := range n.Content {
		members = append(members, describe(member))
	}
	return fmt.Sprintf("(%d %d %s %q &%s @%d %s)", n.Kind, n.Style, n.Tag, n.Value, n.Anchor, n.Line, members)
}

// takesShortCut fails the test if the reader takes a text, and the parser refuses it or makes another tree.
func takesShortCut(t *testing.T, b *blockReader, text string) bool {
	t.Helper()
	list := b.borrow([]byte(text))
	if list == nil {
		return false
	}
	var want string
	for document, err := range YAML([]byte(text)) {
		if err != nil {
			t.Fatalf("%q: the parser says %v", text, err)
		}
		want += describe(document.Content[0])
	}
	if got := describe(list); got != want {
		t.Fatalf("%q:\n got %s\nwant %s", text, got, want)
	}
	return true
}

var inKubectlsStyle = []string{
	"- a: 1\n  b:\n  - c\n  - d: null\n    e: {}\n  f:\n    g: []\n",
	"  - a:\n      - --b=c:d\n      - \"1\"\n    k:{\"e\":1}:\n      .: 2025-01-02\n",
	"- a: |+\n    b: c\n\n    # d\n\n  e: long\n    and folded\n",
	"- a\n- 'it''s'\n- \"a\\\n  \\ b\"\n- >-\n  c\n",
	"- a: 010\r\n  m:\r\n    b: ~\r\n  c: |\r\n    d\r\n",
}

func TestWhatKubectlWritesTakesTheShortCut(t *testing.T) {
	b := &blockReader{maxDepth: 20}
	for _, text := range inKubectlsStyle {
		if !takesShortCut(t, b, text) {
			t.Errorf("gave up on %q", text)
		}
	}
	for item := range bigdump.Items(bigdump.YAML, 1) {
		if !takesShortCut(t, b, item) {
			t.Fatalf("gave up on %q", item)
		}
	}
}

func TestShortCutAgreesWithTheParserOnEditedText(t *testing.T) {
	const rounds = 30_000
	edits := strings.Split("\n¦\n ¦\n  ¦\n    ¦ ¦  ¦- ¦-¦: ¦:¦#¦ #¦\"¦'¦\\¦&a ¦*a¦!¦!!str ¦? ¦|¦|2¦>¦[¦]¦{¦}¦,¦%¦@¦`¦"+
		"---¦...¦\t¦\r¦\u0085¦é¦a¦1¦<<¦¦¦¦"+strings.Repeat("k", 1030), "¦")
	random := rand.New(rand.NewPCG(1, 2))
	b := &blockReader{maxDepth: 20}
	taken := 0
	for range rounds {
		text := inKubectlsStyle[random.IntN(len(inKubectlsStyle))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + edits[random.IntN(len(edits))] + text[min(at+random.IntN(3), len(text)):]
		}
		if takesShortCut(t, b, text) {
			taken++
		}
	}
	if taken < rounds/10 {
		t.Errorf("only %d of %d texts were compared", taken, rounds)
	}
}

func FuzzShortCut(f *testing.F) {
	for _, text := range inKubectlsStyle {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { takesShortCut(t, &blockReader{maxDepth: 20}, text) })
}
