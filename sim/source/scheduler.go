package source

import (
	"time"

	"github.com/ksim/ksim/sim/scenario"
)

// SchedulerConfig is a KubeSchedulerConfiguration, of any version, in the terms of v1.
// A zero or nil setting is one that the file leaves to its default.
type SchedulerConfig struct {
	File     string
	Profiles []SchedulerProfile
	// DefaultWeights holds the weights that the file's version sets otherwise than v1 does.
	DefaultWeights             map[string]int
	QPS                        float64
	Burst                      int
	InitialBackoff, MaxBackoff time.Duration
	// Extenders has each extender's URL as its Name.
	Extenders []PluginRef
	// IgnoredResources lists the extenders' managedResources that are ignoredByScheduler.
	IgnoredResources []string
	// Warnings name what the file holds that ksim does not model.
	Warnings []string
}

// SchedulerProfile is one profile, as changes to the default one.
type SchedulerProfile struct {
	Name string
	// Percentage is its percentageOfNodesToScore, or else the file's.
	Percentage *int
	// Points holds the changes at each extension point, such as "multiPoint" or "score".
	Points map[string]PluginSet
	// Arguments holds the pluginConfig of each plugin, by its name.
	Arguments map[string]*scenario.Arguments
}

// PluginSet is the changes at one extension point. The name "*" disables every default.
type PluginSet struct{ Enabled, Disabled []PluginRef }

// PluginRef is where a file names a plugin.
type PluginRef struct {
	Name         string
	Weight, Line int
}
