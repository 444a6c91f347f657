package live

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/internal/input/live/livetest"
	"github.com/ksim/ksim/internal/input/manifest"
)

// asked returns what a cluster with every add-on is asked for, other than its API groups.
func asked(t *testing.T) (names []string) {
	t.Helper()
	s := livetest.NewServer(t, 1)
	for _, a := range addOns {
		s.Groups[a.group] = []string{"v1"}
	}
	if _, err := read(t.Context(), open(t, s.Kubeconfig(t))); err != nil {
		t.Fatal(err)
	}
	for _, request := range s.Requests()[1:] {
		path, isList := strings.CutSuffix(request, "?limit=500")
		group, resource, _ := strings.Cut(strings.NewReplacer("GET /api/", "/", "GET /apis/", "").Replace(path), "/v")
		if !isList || strings.Count(resource, "/") != 1 {
			t.Fatalf("%s is not a list", request)
		}
		names = append(names, kind{resource: resource[len("1/"):], group: group}.String())
	}
	return slices.Sorted(slices.Values(names))
}

func TestEveryKindThatIsImportedIsListed(t *testing.T) {
	var want []string
	for _, k := range manifest.Kinds() {
		if k.Group != kueue.ConfigGroup { // That is a file, which no API server holds.
			plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: k.Group, Kind: k.Kind})
			want = append(want, plural.GroupResource().String())
		}
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, asked(t)); diff != "" {
		t.Error(diff)
	}
}

func TestTheGuidesRoleAllowsWhatIsAskedForAndNoMore(t *testing.T) {
	var role struct {
		Rules []map[string][]string
	}
	if err := yaml.Unmarshal([]byte(livetest.Role(t, "../../..")), &role); err != nil {
		t.Fatal(err)
	}
	var allowed []string
	for _, rule := range role.Rules {
		if len(rule) != 3 || len(rule["apiGroups"]) != 1 || !slices.Equal(rule["verbs"], []string{"list"}) {
			t.Fatalf("%v is not a rule to list resources of one group", rule)
		}
		for _, resource := range rule["resources"] {
			allowed = append(allowed, kind{resource: resource, group: rule["apiGroups"][0]}.String())
		}
	}
	slices.Sort(allowed)
	if diff := cmp.Diff(asked(t), allowed); diff != "" {
		t.Error(diff)
	}
	if slices.Contains(allowed, "secrets") || slices.Contains(allowed, "configmaps") {
		t.Errorf("the role allows %q", allowed)
	}
}
