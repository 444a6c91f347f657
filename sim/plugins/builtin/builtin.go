// Package builtin lists the plugins that ksim ships.
package builtin

import (
	"maps"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/applimit"
	"github.com/ksim/ksim/sim/plugins/defragmenter"
	"github.com/ksim/ksim/sim/plugins/gang"
	"github.com/ksim/ksim/sim/plugins/gpupolicy"
	"github.com/ksim/ksim/sim/plugins/gpushare"
	"github.com/ksim/ksim/sim/plugins/imagelocality"
	"github.com/ksim/ksim/sim/plugins/interpodaffinity"
	"github.com/ksim/ksim/sim/plugins/legacy"
	"github.com/ksim/ksim/sim/plugins/localstorage"
	"github.com/ksim/ksim/sim/plugins/nodeaffinity"
	"github.com/ksim/ksim/sim/plugins/nodeports"
	"github.com/ksim/ksim/sim/plugins/noderesourcesbalancedallocation"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/plugins/nodeunschedulable"
	"github.com/ksim/ksim/sim/plugins/nodevolumelimits"
	"github.com/ksim/ksim/sim/plugins/openlocal"
	"github.com/ksim/ksim/sim/plugins/podtopologyspread"
	"github.com/ksim/ksim/sim/plugins/tainttoleration"
	"github.com/ksim/ksim/sim/plugins/topolvm"
	"github.com/ksim/ksim/sim/plugins/volumebinding"
	"github.com/ksim/ksim/sim/plugins/volumerestrictions"
	"github.com/ksim/ksim/sim/plugins/volumezone"
)

// Registry returns a new registry of the built-in plugins.
func Registry() plugins.Registry {
	registry := plugins.Registry{
		nodeports.Name:                       nodeports.New,
		volumerestrictions.Name:              volumerestrictions.New,
		applimit.Name:                        applimit.New,
		defragmenter.Name:                    defragmenter.New,
		gang.Name:                            gang.New,
		imagelocality.Name:                   imagelocality.New,
		interpodaffinity.Name:                interpodaffinity.New,
		podtopologyspread.Name:               podtopologyspread.New,
		nodevolumelimits.Name:                nodevolumelimits.New,
		volumezone.Name:                      volumezone.New,
		gpushare.Name:                        gpushare.New,
		localstorage.Name:                    localstorage.New,
		openlocal.Name:                       openlocal.New,
		topolvm.Name:                         topolvm.New,
		volumebinding.Name:                   volumebinding.New,
		nodeaffinity.Name:                    nodeaffinity.New,
		noderesourcesbalancedallocation.Name: noderesourcesbalancedallocation.New,
		noderesourcesfit.Name:                noderesourcesfit.New,
		nodeunschedulable.Name:               nodeunschedulable.New,
		tainttoleration.Name:                 tainttoleration.New,
	}
	maps.Copy(registry, legacy.Registry())
	maps.Copy(registry, gpupolicy.Registry())
	return registry
}
