package load

import (
	"io"

	"github.com/ksim/ksim/load/internal/catalogue"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// catalogueOf reads Karpenter's instance types. It returns nil if the run has no use for a file of them.
func catalogueOf(sc *scenario.Scenario, open Opener, earlier []sim.Input) (*source.Catalogue, error) {
	spec := sc.Autoscaler
	if sc.AutoscalerKind() != scenario.Karpenter || spec.Catalogue == "" {
		return nil, nil
	}
	for _, other := range earlier {
		its := other.Scenario.Autoscaler
		if other.Catalogue != nil && its.Catalogue == spec.Catalogue && its.SkipBadRows == spec.SkipBadRows {
			return other.Catalogue, nil
		}
	}
	return readFile(open, "autoscaler.catalogue", spec.Catalogue, func(r io.Reader, file string) (*source.Catalogue, error) {
		return catalogue.Read(sheet.File{Reader: r, Name: file, SkipBadRows: spec.SkipBadRows})
	})
}
