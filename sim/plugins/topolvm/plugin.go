// Package topolvm is TopoLVM's scheduler extension. It always prefers free space.
//
// Follows internal/scheduler/predicate.go and prioritize.go in topolvm/topolvm.
package topolvm

import (
	"math/bits"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
)

// Name is the plugin's name.
const Name = "topolvm"

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	return plugins.Plugin{
		Filter: &disks.Filter{View: env.View, Texts: disks.StockTexts("out of VG free space")},
		Scorer: &disks.Scorer{View: env.View, Rate: rate},
	}, nil
}

// extenderScale is what kube-scheduler multiplies an extender's score by, beside its weight.
const extenderScale = 10

// rate is log2 of the free GiB in the fullest group, held to 1..10, on that scale.
func rate(rooms []disks.Room) int64 {
	score := 10
	for _, room := range rooms {
		score = min(score, bits.Len64(uint64(room.Free))-1)
	}
	return extenderScale * int64(max(1, score))
}
