package provisioner

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// warnings keeps a race for disk space from being taken for an effect of the strategy.
func warnings(sc *scenario.Scenario, metrics record.Metrics) []string {
	if failures, _ := metrics.Get("provision_failures").Number(); failures == 0 {
		return nil
	}
	if !slices.ContainsFunc(sc.StorageClasses, scenario.StorageClass.IsLocal) {
		return []string{"some volumes could not be made or expanded (see provision_failures): " +
			"their node was down or gone, their class allows no node that there is, or they are static"}
	}
	why := "the scheduler sees free space late, and so overbooks disks whatever the strategy; try --set storage.reserve=true"
	switch {
	case sc.Storage.Reserve:
		why = "storage.reserve is on, so the claims passed a check that differs from how volumes are made, " +
			"or their class is Immediate, or a disk or node failed"
	case sc.Storage.Plugin == scenario.CSICapacity:
		why += ". This plugin also checks each of a pod's claims alone, which reserving does not cure"
	}
	failsVolumes := func(e scenario.Event) bool {
		return e.Do == scenario.Expand || e.Do == scenario.FailDisk || e.Do == scenario.FailNode
	}
	if slices.ContainsFunc(sc.Events, failsVolumes) {
		why += ". The count also includes what the events caused, such as an expansion that found no room"
	}
	const format = "provisioning failed under the storage plugin %s (see provision_failures): %s"
	return []string{fmt.Sprintf(format, sc.Storage.Plugin, why)}
}
