// Package schedconfig reads a KubeSchedulerConfiguration: alone, among other
// documents, or inside a ConfigMap. Package profile gives its plugins their meaning.
//
// Follows pkg/scheduler/apis/config, v1.37, and also reads the three beta versions.
package schedconfig

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/source"
)

// configuration has the fields of every version. A field that is held as a tree is accepted with any value.
type configuration struct {
	Kind       string `key:"kind"`
	APIVersion string `key:"apiVersion" required:""`
	Client     struct {
		QPS                float64    `key:"qps"`
		Burst              int        `key:"burst" min:"0"`
		Kubeconfig         *tree.Node `key:"kubeconfig"`
		ContentType        *tree.Node `key:"contentType"`
		AcceptContentTypes *tree.Node `key:"acceptContentTypes"`
	} `key:"clientConnection"`
	Percentage     *int         `key:"percentageOfNodesToScore" min:"0" max:"100"`
	InitialBackoff int          `key:"podInitialBackoffSeconds" default:"1" min:"1" max:"1000000"`
	MaxBackoff     int          `key:"podMaxBackoffSeconds" default:"10" min:"1" max:"1000000"`
	Parallelism    int          `key:"parallelism" default:"16" min:"1"`
	Profiles       []profile    `key:"profiles"`
	Extenders      []*tree.Node `key:"extenders"`

	Metadata            *tree.Node `key:"metadata"`
	LeaderElection      *tree.Node `key:"leaderElection"`
	DelayCache          *tree.Node `key:"delayCacheUntilActive"`
	Profiling           *tree.Node `key:"enableProfiling"`
	ContentionProfiling *tree.Node `key:"enableContentionProfiling"`
	HealthAddress       *tree.Node `key:"healthzBindAddress"`
	MetricsAddress      *tree.Node `key:"metricsBindAddress"`
}

const (
	group = "kubescheduler.config.k8s.io/"
	// unlimited stands for a negative qps, which turns the client's limit off.
	unlimited = 1_000_000_000
	// usualParallelism is the parallelism that the default of scheduler.decision_time assumes.
	usualParallelism = 16
)

var grammar = schema.NewSchema([]schema.Rule{
	schema.Decoder(func(at schema.Cursor) *tree.Node { return at.Node }),
	schema.Decoder(decodeRef),
	schema.Check(checkPluginSet),
	schema.Check(checkProfile),
	schema.Check(checkConfiguration),
})

// Holds reports whether a file has a KubeSchedulerConfiguration in it.
func Holds(from io.Reader, file string) (bool, error) {
	found, err := find(from, file)
	return err == nil && len(found.configs) > 0, err
}

// Read parses the one configuration in a file. The file's name is for messages.
func Read(from io.Reader, file string) (*source.SchedulerConfig, error) {
	found, err := find(from, file)
	switch {
	case err != nil:
		return nil, err
	case len(found.configs) > 1:
		first, second := found.configs[0].Pos.Line, found.configs[1].Pos.Line
		return nil, found.errorf(second, "is a second %s, after that of line %d; keep one", configKind, first)
	case len(found.configs) == 1:
		return read(found.configs[0])
	case found.policyLine > 0:
		return nil, found.errorf(found.policyLine,
			`is a Policy, which only scheduler.model = "v1.1" reads; the current model reads a %s`, configKind)
	}
	return nil, found.errorf(0, "has no document with kind: %s, alone or in a ConfigMap", configKind)
}

func read(root *tree.Node) (*source.SchedulerConfig, error) {
	versions := []string{group + "v1", group + "v1beta3", group + "v1beta2", group + "v1beta1"}
	if given := root.Get("apiVersion"); given != nil && !slices.Contains(versions, given.Text) {
		return nil, schema.ErrorAt(root, []string{"apiVersion"},
			"must be %s, v1beta3, v1beta2 or v1beta1, not %s", versions[0], given.Describe())
	}
	var doc configuration
	warnings, err := grammar.Bind(root, &doc)
	if err != nil {
		return nil, err
	}
	config := &source.SchedulerConfig{
		File:           root.Pos.File,
		QPS:            doc.Client.QPS,
		Burst:          doc.Client.Burst,
		InitialBackoff: time.Duration(doc.InitialBackoff) * time.Second,
		MaxBackoff:     time.Duration(doc.MaxBackoff) * time.Second,
		Warnings:       warnings,
	}
	if config.QPS < 0 {
		config.QPS = unlimited
	}
	if doc.isBefore("v1beta3") {
		config.DefaultWeights = map[string]int{"TaintToleration": 1, "NodeAffinity": 1, "InterPodAffinity": 1}
	}
	for _, extender := range doc.Extenders {
		url := extender.Get("urlPrefix").Text
		config.Extenders = append(config.Extenders, source.PluginRef{Name: url, Line: extender.Pos.Line})
		for _, resource := range managedResources(extender) {
			if ignored := resource.Get("ignoredByScheduler"); ignored != nil && strings.EqualFold(ignored.Text, "true") {
				config.IgnoredResources = append(config.IgnoredResources, resource.Get("name").Text)
			}
		}
	}
	if len(doc.Profiles) == 0 {
		doc.Profiles = []profile{{}}
	}
	for _, p := range doc.Profiles {
		converted := p.convert()
		converted.Percentage = cmp.Or(p.Percentage, doc.Percentage)
		if doc.isBefore("v1beta2") {
			if err := foldScorers(&converted, config.File); err != nil {
				return nil, err
			}
		}
		config.Profiles = append(config.Profiles, converted)
	}
	return config, nil
}

// isBefore reports whether the file's version is older than a beta version. Their names sort as their ages do.
func (d *configuration) isBefore(beta string) bool {
	return strings.Contains(d.APIVersion, "beta") && d.APIVersion < group+beta
}

func checkConfiguration(d *configuration, at schema.Cursor) {
	if d.MaxBackoff < d.InitialBackoff {
		at.At("podMaxBackoffSeconds").Errorf(
			"must be at least podInitialBackoffSeconds (%d), not %d", d.InitialBackoff, d.MaxBackoff)
	}
	if qps := d.Client.QPS; qps > 0 && qps < 1.0/unlimited {
		at.At("clientConnection", "qps").Errorf("must be at least 1e-9, or negative for no limit")
	}
	if d.Parallelism != usualParallelism {
		at.At("parallelism").Warnf(
			"not modelled, and so without effect; scheduler.decision_time sets the time of a decision")
	}
	for i, extender := range d.Extenders {
		if url := extender.Get("urlPrefix"); url == nil || url.Text == "" {
			at.At("extenders").Item(i).At("urlPrefix").Errorf("is required")
		}
		checkManagedResources(extender, at.At("extenders").Item(i).At("managedResources"))
	}
	for i, p := range d.Profiles {
		name := at.At("profiles").Item(i).At("schedulerName")
		if p.Name == "" && len(d.Profiles) > 1 {
			name.Errorf("is required when there are several profiles")
		} else if slices.ContainsFunc(d.Profiles[:i], func(other profile) bool { return other.Name == p.Name }) {
			name.Errorf("%q is the name of an earlier profile", p.Name)
		}
	}
}

func managedResources(extender *tree.Node) []*tree.Node {
	if list := extender.Get("managedResources"); list != nil {
		return list.Items
	}
	return nil
}

func checkManagedResources(extender *tree.Node, at schema.Cursor) {
	for i, resource := range managedResources(extender) {
		if name := resource.Get("name"); name == nil || name.Text == "" {
			at.Item(i).At("name").Errorf("is required")
		}
		if ignored := at.Item(i).At("ignoredByScheduler"); ignored.Node != nil {
			ignored.Bind(new(bool))
		}
	}
}
