package policy

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/source"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/pack.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRead(t *testing.T) {
	pack := source.Policy{Predicates: []string{"PodFitsResources", "MatchNodeSelector"}, Priorities: map[string]int{"MostRequestedPriority": 2}}
	for text, want := range map[string]source.Policy{
		sample(t): pack,
		"\ufeff" + strings.ReplaceAll(sample(t), "\n", "\r\n"): pack,
		`{"predicates": null}`:                                 {},
		`{"predicates": [], "priorities": []}`:                 {Predicates: []string{}, Priorities: map[string]int{}},
		`{"priorities": [{"weight": 3.0, "name": "A"}]}`:       {Priorities: map[string]int{"A": 3}},
		`{"predicates": [{"name": "A", "weight": 1}, {"name": "A", "argument": {}}], "extenders": [{"urlPrefix": "u"}], "future": [1]}`: {
			Predicates: []string{"A"}, Extenders: []string{"u"}, Unmodelled: []string{"predicates.weight", "predicates.argument", "future"},
		},
	} {
		got, err := Read(strings.NewReader(text), "")
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "p.json:1: is not a Policy in JSON",
		"kind: Policy":                         "p.json:1: is not a Policy in JSON",
		"{\n\"predicates\": [\n{},]}":          "p.json:3: is not a Policy in JSON",
		"{} {}":                                "is not a Policy in JSON",
		"null":                                 "expected an object",
		`{"kind": "Pod"}`:                      `kind: must be "Policy"`,
		"{\n\"Predicates\": []}":               `p.json:2: Predicates: is not a field of a Policy; did you mean "predicates"?`,
		`{"predicates": {}}`:                   "predicates: expected a list",
		`{"predicates": ["A"]}`:                "predicates: expected an object",
		`{"predicates": [{}]}`:                 `each needs a "name"`,
		`{"predicates": [{"name": 1}]}`:        "predicates.name: must be a text",
		`{"predicates": [], "predicates": []}`: `"predicates" is given twice`,
		`{"priorities": [{"name": "A"}]}`:      `"A" needs a whole weight`,
		`{"priorities": [{"name": "A", "weight": 1.5}]}`:                                          `"A" needs a whole weight`,
		`{"priorities": [{"name": "A", "weight": 1e30}]}`:                                         `"A" needs a whole weight`,
		`{"priorities": [{"name": "A", "weight": "1"}]}`:                                          "without quotes",
		`{"priorities": [{"name": "A", "wieght": 1}]}`:                                            `did you mean "weight"?`,
		`{"extenders": [{}]}`:                                                                     `"urlPrefix"`,
		strings.Repeat(" ", maxMiB<<20+1):                                                         "more than 1 MiB",
		"{\"priorities\": [{\"name\": \"A\", \"weight\": 1},\n{\"name\": \"A\", \"weight\": 2}]}": `p.json:2: priorities: "A" is listed twice`,
	} {
		_, err := Read(strings.NewReader(text), "p.json")
		if bad, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(bad.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Add(`{"extenders": [{"urlPrefix": "u"}], "priorities": null, "x": 1e999}`)
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := Read(strings.NewReader(text), "p.json")
		if err != nil {
			if bad, ok := errors.AsType[*input.Error](err); !ok || bad.File != "p.json" {
				t.Fatalf("%v does not name the file", err)
			}
			return
		}
		for name, weight := range policy.Priorities {
			if name == "" || weight < 1 || weight > maxWeight {
				t.Fatalf("accepted %q with weight %d", name, weight)
			}
		}
	})
}
