package controllers_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/internal/simtest/replay"
)

// theme is a kind of case.
type theme struct {
	name string
	draw func(*drawing)
}

// themes are taken in turn by the seeds.
var themes = []theme{
	{"rollouts", (*drawing).rollouts},
	{"drains", (*drawing).drains},
	{"failures", (*drawing).failures},
	{"jobs", (*drawing).jobs},
	{"cronjobs", (*drawing).cronJobs},
}

// drawing is a case that is being drawn.
//
// Its workloads never compete, and each ranks the nodes, so that the scheduler meets no tie.
type drawing struct {
	*rand.Rand
	controlplane.Case
	theme     string
	nodes     []node
	manifests []fields
}

type node struct{ name, zone string }

// fields is a manifest, or a part of one.
type fields map[string]any

func drawFrom(t *testing.T, themes []theme, seed int) *drawing {
	theme := themes[seed%len(themes)]
	d := &drawing{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), theme: theme.name}
	d.StartTime = replay.StartTime
	d.ProvisionTime = replay.ProvisionTime
	d.Until = 10 * time.Minute
	theme.draw(d)
	slices.SortStableFunc(d.Events, func(a, b controlplane.Event) int { return cmp.Compare(a.At, b.At) })
	for document := range strings.SplitSeq(d.yaml(), "---\n") {
		obj, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(document), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		d.Objects = append(d.Objects, obj)
	}
	return d
}

func (d *drawing) yaml() string {
	var documents []string
	for _, manifest := range d.manifests {
		text, err := json.Marshal(manifest)
		if err != nil {
			panic(err)
		}
		documents = append(documents, string(text)+"\n")
	}
	return strings.Join(documents, "---\n")
}

func (d *drawing) toml() string {
	var text strings.Builder
	fmt.Fprintf(&text, "until = %q\nevents = [\n", inSeconds(d.Until))
	for _, e := range d.Events {
		fmt.Fprintf(&text, "  { at = %q, do = %q", inSeconds(e.At), e.Do)
		for _, key := range [][2]string{
			{"workload", workloadOf(e)}, {"name", e.Name}, {"node", e.Node}, {"zone", e.Zone}, {"cpu", e.CPU},
		} {
			if key[1] != "" {
				fmt.Fprintf(&text, ", %s = %q", key[0], key[1])
			}
		}
		if e.Do == "scale" {
			fmt.Fprintf(&text, ", count = %d", e.Count)
		}
		if e.For > 0 {
			fmt.Fprintf(&text, ", for = %q", inSeconds(e.For))
		}
		text.WriteString(" },\n")
	}
	text.WriteString("]\n")
	if d.Duration > 0 {
		fmt.Fprintf(&text, "[import]\nduration = %q\n", inSeconds(d.Duration))
	}
	return text.String()
}

func workloadOf(e controlplane.Event) string {
	if e.Workload == "" {
		return ""
	}
	return workloadName(e.Workload)
}

// workloadName returns what ksim calls a controller, or the bare pods if there is none.
func workloadName(controller string) string {
	if controller == "" {
		return replay.Bare
	}
	return controlplane.Namespace + "/" + controller
}

func inSeconds(d time.Duration) string { return fmt.Sprint(float64(d.Milliseconds())/1000, "s") }

func (d *drawing) chance(percent int) bool { return d.IntN(100) < percent }

func (d *drawing) between(least, most int) int { return least + d.IntN(most-least+1) }

func oneOf[T any](d *drawing, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawing) seconds(least, most int) time.Duration {
	return time.Duration(d.between(least, most)) * time.Second
}

// moment draws a time that is unlikely to be that of anything else, since the order within an instant is a race.
func (d *drawing) moment(least, most int) time.Duration {
	return d.seconds(least, most) + time.Duration(d.between(200, 800))*time.Millisecond
}

// maybe sets a field, with some chance.
func (d *drawing) maybe(percent int, in fields, key string, value any) {
	if d.chance(percent) {
		in[key] = value
	}
}

func (d *drawing) add(apiVersion, kind, name string, spec fields) fields {
	manifest := fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"name": name}, "spec": spec}
	d.manifests = append(d.manifests, manifest)
	return manifest
}

func (d *drawing) event(e controlplane.Event) { d.Events = append(d.Events, e) }
