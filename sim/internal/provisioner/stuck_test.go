package provisioner_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// storageVariations holds, for three ways to get stuck, the settings that bring each about or cure it.
var storageVariations = map[string][][]string{
	"fragmentation": {
		{"scheduler.strategy=binpack", simtest.Expecting("pods_started == 10", "provision_failures == 0")},
		{"scheduler.strategy=spreadout", simtest.Expecting("pods_started == 8", "workloads.whole.pods_started == 0", "provision_failures == 0")},
	},
	"stale-disk-capacity": {
		{simtest.Expecting("pods_started == 3", "pods_pending == 2", "volumes_provisioned == 3", "provision_failures >= 2")},
		{"storage.reserve=true", simtest.Expecting("pods_started == 3", "pods_pending == 2", "provision_failures == 0")},
	},
	"half-provisioned": {
		{simtest.Expecting("pods_pending == 1", "volumes_provisioned == 1")},
		{"storage.plugin=carina-2021", simtest.Expecting("pods_pending == 1", "volumes_provisioned == 0")},
	},
}

func TestWaysToGetStuckOnDisks(t *testing.T) {
	const base = "[storage_classes.c]\ndisk_group = 'ssd'\n[nodes.a]\ncpu = 4\nmemory = '16Gi'\n"
	for name, toml := range map[string]string{
		"fragmentation": base + `count = 4
			disks.ssd = "40Gi"
			[workloads.quarter]
			count = 8
			arrival = { process = "constant", rate = 0.05 }
			cpu = 1
			memory = "4Gi"
			volumes = [{ class = "c", size = "10Gi" }]
			[workloads.whole]
			count = 2
			start = "5m"
			cpu = 4
			volumes = [{ class = "c", size = "40Gi" }]`,
		"stale-disk-capacity": base + `disks.ssd = "70Gi"
			[workloads.db]
			count = 5
			volumes = [{ class = "c", size = "20Gi" }]`,
		"half-provisioned": base + `disks.ssd = "50Gi"
			[storage]
			plugin = "csi-capacity"
			[workloads.db]
			count = 1
			volumes = [{ class = "c", size = "30Gi" }, { class = "c", size = "30Gi" }]`,
	} {
		for _, sets := range storageVariations[name] {
			t.Run(name, func(t *testing.T) { simtest.Run(t, toml, sets...) })
		}
	}
}
