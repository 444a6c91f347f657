package scenario

import (
	"strings"
	"testing"
	"testing/fstest"
)

// disked ends on line 4.
const disked = pool + "disks = { ssd = '10Gi', raw = ['5Gi'] }\n"

func TestBadStorage(t *testing.T) {
	const class, cached = disked + "[storage_classes.c]\n", "disk_group = 'ssd'\ncache_group = 'ssd'\n"
	const volume = class + "[workloads.a]\ncount = 1\nvolumes = "
	for text, want := range map[string]string{
		class + "disk_group = 'sdd'":                                       `:6: storage_classes.c.disk_group: no pool has a disk group "sdd"`,
		class + "disk_group = 'ssd'\ncache_group = 'x'\ncache_ratio = 1":   `:7: storage_classes.c.cache_group: no pool has a disk group "x"`,
		class + "disk_group = 'ssd'\ncache_group = 'raw'\ncache_ratio = 1": ":7: storage_classes.c.cache_group: must not be a raw group",
		class + cached + "cache_ratio = 0":                                 ":8: storage_classes.c.cache_ratio: must be at least 1",
		class + cached + "cache_ratio = 100":                               ":8: storage_classes.c.cache_ratio: must be at most 99",
		class + cached:                                                     ":5: storage_classes.c.cache_ratio: is required",
		class + "disk_group = 'ssd'\nexclusive = true":                     ":7: storage_classes.c.exclusive: needs a raw group",
		pool + "[storage_classes.c]":                                       ":4: storage_classes.c: no pool has disks",
		pool + "disks = { ssd = 0 }":                                       ":4: nodes.w.disks.ssd: must be above 0",
		pool + "disks = { raw = [] }":                                      ":4: nodes.w.disks.raw: must list from 1",
		disked + "[nodes.x]\ncpu = 1\nmemory = 1\ndisks.raw = '5Gi'":       ":8: nodes.x.disks.raw: is a list of raw disks in one pool",
		disked + "[storage]\nplugin = 'lvm'":                               `:6: storage.plugin: "lvm" is not one of`,
		disked + "[storage]\nworkers = 0":                                  ":6: storage.workers: must be at least 1",

		volume + "[{ class = 'd', size = 1 }]":                                      ":8: workloads.a.volumes.0.class: there is no [storage_classes.d]",
		volume + "[{ class = 'c', size = 0 }]":                                      ":8: workloads.a.volumes.0.size: must be above 0",
		volume + "[{ class = 'c', size = '-1Gi' }]":                                 ":8: workloads.a.volumes.0.size: must",
		volume + "[{ class = 'c', size = { dist = 'uniform', min = 0, max = 9 } }]": ":8: workloads.a.volumes.0.size: must be above 0",
	} {
		_, err := loadText(text)
		wantOneError(t, err, "s.toml"+want)
	}
}

func TestStorageDefaultsFollowThePlugin(t *testing.T) {
	type choices struct {
		reserve   bool
		onFailure OnFailure
	}
	for plugin, want := range map[StoragePlugin]choices{
		Carina2021: {false, Retry}, Carina2025: {false, Reschedule}, TopoLVM: {false, Reschedule},
		OpenLocal: {true, Reschedule}, CSICapacity: {false, Reschedule},
	} {
		storage := mustLoad(t, disked, "storage.plugin="+string(plugin)).Storage
		wantEqual(t, want, choices{storage.Reserve, storage.OnFailure})
	}
	wantEqual(t, Strategy("spreadout"), mustLoad(t, disked, "storage.strategy=spradout").Storage.Strategy)
}

func TestAClassThatIsNotLocalHasNoKeysOfDisks(t *testing.T) {
	for _, key := range []string{"disk_group = 'ssd'", "cache_group = 'ssd'", "cache_ratio = 10", "exclusive = true"} {
		text := "nodes.a = { cpu = 1, memory = '1Gi', disks.ssd = '9Gi' }\nworkloads.w.count = 1\n[storage_classes.c]\nscope = 'zone'\n" + key
		_, err := LoadFS(fstest.MapFS{"test.toml": {Data: []byte(text)}}, "test.toml")
		name, _, _ := strings.Cut(key, " ")
		if err == nil || !strings.Contains(err.Error(), "test.toml:5: storage_classes.c."+name+": is about a node's own disks") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
