package scenario

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var storageRules = []schema.Rule{
	schema.Defaults[Scenario](storageDefaults),
	schema.Decoder(decodeDiskGroup),
	schema.Check(checkStorageClass),
}

// Storage configures volumes: the scheduler's plugin for local disks, and the provisioners.
// Workers, QPS and Burst are 0 where each driver is to have its own.
type Storage struct {
	Plugin        StoragePlugin       `key:"plugin" enum:"carina-2021,carina-2025,topolvm,open-local,csi-capacity" doc:"How the scheduler checks and scores disks. Default: that of an import's driver, else carina-2021."`
	Strategy      Strategy            `key:"strategy" enum:"spreadout,binpack" alias:"spradout=spreadout" doc:"Prefer the emptiest disks, or the fullest. Absent: as scheduler.strategy."`
	Weight        *int                `key:"weight" min:"0" max:"1000000" doc:"The weight of the plugin's score. Absent: what scheduler.scores gives it, or else 10 for open-local and 1 for the others."`
	Reserve       bool                `key:"reserve" doc:"Count a claim against its node from the decision until a report includes it. Default: true for open-local, else false."`
	Spare         Bytes               `key:"spare" default:"0" doc:"Space on each disk that is never given out."`
	ReportDelay   Dist[time.Duration] `key:"report_delay" default:"{ dist = \"uniform\", min = \"0s\", max = \"10s\" }" doc:"From a change on a node's disks until the node reports its free space."`
	ReportQPS     float64             `key:"report_qps" default:"1" above:"0" min:"1e-9" doc:"csi-capacity: the reports that are written a second, in the whole cluster."`
	ReportBurst   int                 `key:"report_burst" default:"5" min:"1" doc:"The size of that token bucket."`
	ProvisionTime Dist[time.Duration] `key:"provision_time" default:"1s" doc:"The time to make one volume."`
	Workers       int                 `key:"workers" min:"1" doc:"Volumes that a driver can make at once, in the whole cluster. Absent: 1 for carina-2021, 40 for carina-2025, else 100."`
	QPS           float64             `key:"qps" above:"0" min:"1e-9" doc:"A provisioner's API requests a second. Absent: no limit for carina-2021, else 5."`
	Burst         int                 `key:"burst" min:"1" doc:"The size of that token bucket. Absent: 10."`
	OnFailure     OnFailure           `key:"on_failure" enum:"retry,reschedule" doc:"Keep a claim that does not fit on its node, or schedule its pod again. Default: retry for carina-2021, else reschedule."`
}

// StoragePlugin names a scheduler plugin for local volumes.
type StoragePlugin string

// The storage plugins.
const (
	Carina2021  StoragePlugin = "carina-2021"
	Carina2025  StoragePlugin = "carina-2025"
	TopoLVM     StoragePlugin = "topolvm"
	OpenLocal   StoragePlugin = "open-local"
	CSICapacity StoragePlugin = "csi-capacity"
)

// OnFailure says what follows a volume that does not fit.
type OnFailure string

// The ways to go on after a failure.
const (
	Retry      OnFailure = "retry"
	Reschedule OnFailure = "reschedule"
)

// StorageClass is a kind of volume.
type StorageClass struct {
	Name       string               `key:"*"`
	Scope      VolumeScope          `key:"scope" default:"node" enum:"node,zone,any" doc:"From where a volume can be reached. Only those of one node take room on its disks."`
	AttachTime *Dist[time.Duration] `key:"attach_time" doc:"The time to attach a volume to a node, which delays its pod's start. Absent: none."`
	DiskGroup  string               `key:"disk_group" doc:"The group that volumes are made in. Absent: any."`
	CacheGroup string               `key:"cache_group" doc:"The group that holds each volume's cache, as with bcache."`
	CacheRatio *int                 `key:"cache_ratio" min:"1" max:"99" doc:"The cache's size, as a percentage of the volume's."`
	Exclusive  bool                 `key:"exclusive" default:"false" doc:"A volume takes a whole disk of a raw group."`
	Binding    Binding              `key:"binding" default:"WaitForFirstConsumer" enum:"WaitForFirstConsumer,Immediate" doc:"Whether the scheduler picks the volume's node, or the provisioner does."`
	Reclaim    Reclaim              `key:"reclaim" default:"Delete" enum:"Delete,Retain" doc:"Whether a deleted claim's space is freed."`
}

// VolumeScope says from where a volume can be reached.
type VolumeScope string

// The scopes.
const (
	ScopeNode VolumeScope = "node"
	ScopeZone VolumeScope = "zone"
	ScopeAny  VolumeScope = "any"
)

// IsLocal reports whether the class's volumes lie on the nodes' disks.
func (c StorageClass) IsLocal() bool { return c.Scope != ScopeZone && c.Scope != ScopeAny }

// Binding says when a claim gets its node.
type Binding string

// Immediate has the provisioner pick the node, before the pod is scheduled.
const Immediate Binding = "Immediate"

// Reclaim says what becomes of a deleted claim's volume, or of a StatefulSet's claims.
type Reclaim string

// Retain never frees the space.
const Retain Reclaim = "Retain"

// Volume is a claim that each pod of a workload makes.
type Volume struct {
	Class string      `key:"class" required:"" doc:"The name of a storage class."`
	Size  Dist[Bytes] `key:"size" required:"" doc:"The size of the claim."`
}

// DiskGroup is one pool of space, or with Raw a list of separate disks.
type DiskGroup struct {
	Sizes []Bytes
	Raw   bool
}

// storageDefaults leaves the plugin, and what follows from it, to an import's drivers if there is one. See StorageFor.
func storageDefaults(at schema.Cursor) {
	at.Default("storage", "{}")
	storage := at.At("storage")
	if storage.Node.Kind != tree.Table || at.Has("import") && !storage.Has("plugin") {
		return
	}
	storage.Default("plugin", string(Carina2021))
	plugin := StoragePlugin(storage.Node.Get("plugin").Text)
	storage.Default("reserve", strconv.FormatBool(plugin == OpenLocal))
	storage.Default("on_failure", string(plugin.onFailure()))
}

func (p StoragePlugin) onFailure() OnFailure {
	if p == Carina2021 {
		return Retry
	}
	return Reschedule
}

// StorageFor returns the [storage] table with its defaults, for an import whose driver has the given plugin.
func (s *Scenario) StorageFor(plugin StoragePlugin) Storage {
	storage := s.Storage
	if storage.Plugin != "" {
		return storage
	}
	storage.Plugin = plugin
	storage.OnFailure = cmp.Or(storage.OnFailure, plugin.onFailure())
	if plugin == OpenLocal && s.source.given.Get("storage").Get("reserve") == nil {
		storage.Reserve = true
	}
	return storage
}

func decodeDiskGroup(at schema.Cursor) DiskGroup {
	const mostDisks = 256
	size := func(at schema.Cursor) (b Bytes) {
		ok := at.Bind(&b)
		if ok && b <= 0 {
			at.Errorf("must be above 0")
		}
		return b
	}
	if at.Node.Kind != tree.Array {
		return DiskGroup{Sizes: []Bytes{size(at)}}
	}
	if n := len(at.Node.Items); n == 0 || n > mostDisks {
		at.Errorf("must list from 1 to %d disks, not %d", mostDisks, n)
	}
	group := DiskGroup{Raw: true}
	for i := range at.Node.Items {
		group.Sizes = append(group.Sizes, size(at.Item(i)))
	}
	return group
}

func checkStorageClass(c *StorageClass, at schema.Cursor) {
	checkName(at, c.Name)
	if !c.IsLocal() {
		checkRemoteClass(c, at)
		return
	}
	switch cached := c.CacheGroup != ""; {
	case cached && c.CacheRatio == nil:
		at.At("cache_ratio").Errorf("is required with cache_group; give a percentage from 1 to 99")
	case !cached && c.CacheRatio != nil:
		at.At("cache_group").Errorf("is required with cache_ratio")
	case (cached || c.Exclusive) && c.DiskGroup == "":
		at.At("disk_group").Errorf("is required with cache_group or exclusive")
	}
}

// checkRemoteClass refuses the keys that only a local class can have.
func checkRemoteClass(c *StorageClass, at schema.Cursor) {
	refuse := func(key string, given bool) {
		if given {
			at.At(key).Errorf(`is about a node's own disks, which a class of scope %q does not use; `+
				`remove it, or set scope = "node"`, c.Scope)
		}
	}
	refuse("disk_group", c.DiskGroup != "")
	refuse("cache_group", c.CacheGroup != "")
	refuse("cache_ratio", c.CacheRatio != nil)
	refuse("exclusive", c.Exclusive)
}

// checkStorage checks that disks, classes and volumes agree with each other.
// An import may bring classes and disk groups, which only the simulation can check.
func checkStorage(s *Scenario, at schema.Cursor) {
	imports := s.Import != nil
	raw := checkDisks(s, at)
	var classes []string
	for i := range s.StorageClasses {
		c := &s.StorageClasses[i]
		classes = append(classes, c.Name)
		here := at.At("storage_classes", c.Name)
		switch {
		case c.IsLocal():
			checkClassGroups(c, raw, imports, here)
			if c.DiskGroup == "" && s.Storage.Plugin == Carina2025 {
				here.Warnf("has no disk_group, so %s refuses its claims", Carina2025)
			}
		case c.Scope == ScopeZone && !imports && !s.HasCatalogue() && !slices.ContainsFunc(s.Nodes, hasZones):
			here.At("scope").Warnf("no pool has zones, so every node reaches every volume")
		}
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		checkVolumes(w, classes, imports, at.At("workloads", w.Name, "volumes"))
	}
	hasStrategy := s.Storage.Strategy != ""
	switch plugin := s.Storage.Plugin; {
	case !slices.ContainsFunc(s.StorageClasses, StorageClass.IsLocal) && !imports && (s.Storage.Weight != nil || hasStrategy):
		at.At("storage").Warnf("its weight and strategy have no effect, because there is no local [storage_classes.NAME]")
	case hasStrategy && plugin == TopoLVM:
		at.At("storage", "strategy").Warnf("%s always prefers free space, so this has no effect", plugin)
	case hasStrategy && plugin == CSICapacity:
		at.At("storage", "strategy").Warnf("%s always prefers free space, so this only steers Immediate classes", plugin)
	}
}

func hasZones(pool NodePool) bool {
	return len(pool.Zones) > 0 || pool.Labels[corev1.LabelTopologyZone] != ""
}

// checkClassGroups checks the disk groups that a class names. raw is as checkDisks returns it.
func checkClassGroups(c *StorageClass, raw map[string]bool, imports bool, at schema.Cursor) {
	checkExists := func(key, group string) {
		if _, known := raw[group]; group != "" && !known && !imports {
			groups := slices.Sorted(maps.Keys(raw))
			at.At(key).Errorf("no pool has a disk group %q%s", group, input.Choices(group, groups))
		}
	}
	checkExists("disk_group", c.DiskGroup)
	checkExists("cache_group", c.CacheGroup)
	isRaw, known := raw[c.DiskGroup]
	switch {
	case c.DiskGroup == "" && len(raw) == 0 && !imports:
		at.Errorf(`no pool has disks; give one some, such as disks = { ssd = "500Gi" }`)
	case c.Exclusive && known && !isRaw:
		at.At("exclusive").Errorf(`needs a raw group, which is a list of disks, such as %s = ["100Gi", "100Gi"]`,
			c.DiskGroup)
	case raw[c.CacheGroup]:
		at.At("cache_group").Errorf("must not be a raw group")
	}
}

// checkDisks returns, for each disk group, whether it is raw.
func checkDisks(s *Scenario, at schema.Cursor) map[string]bool {
	raw := map[string]bool{}
	total := 0.0
	sizes := s.poolSizes()
	for _, pool := range s.Nodes {
		for _, name := range slices.Sorted(maps.Keys(pool.Disks)) {
			group := pool.Disks[name]
			here := at.At("nodes", pool.Name, "disks", name)
			checkLabelKey(here, name)
			if was, seen := raw[name]; seen && was != group.Raw {
				here.Errorf("is a list of raw disks in one pool and a single size in another; use two names")
			}
			raw[name] = group.Raw
			for _, size := range group.Sizes {
				total += float64(size) * float64(max(1, sizes[pool.Name]))
				if total > math.MaxInt64/2 {
					here.Errorf("is too large: the sum over all nodes does not fit in 64 bits")
					return raw
				}
			}
			if smallest := slices.Min(group.Sizes); smallest-s.Storage.Spare < 1<<30 {
				here.Warnf("has less than 1Gi beside storage.spare, and volumes are made in whole GiB, so none will fit")
			}
		}
	}
	if s.HasCatalogue() {
		if raw[s.Autoscaler.DiskGroup] {
			at.At("autoscaler", "disk_group").Errorf("%q is a list of raw disks in a pool, "+
				"while a type's NVMe is a single size; use two names", s.Autoscaler.DiskGroup)
		}
		raw[s.Autoscaler.DiskGroup] = false
	}
	return raw
}

func checkVolumes(w *Workload, classes []string, imports bool, at schema.Cursor) {
	const mostVolumes = 64
	if len(w.Volumes) > mostVolumes {
		at.Errorf("lists %d volumes, and the most is %d", len(w.Volumes), mostVolumes)
	}
	for i := range w.Volumes {
		v := &w.Volumes[i]
		if !imports && !slices.Contains(classes, v.Class) {
			at.Item(i).At("class").Errorf("there is no [storage_classes.%s]%s", v.Class, input.Choices(v.Class, classes))
		}
		// An exponential or lognormal size only comes near 0, and its draws are at least a byte.
		if shape := v.Size.shape; v.Size.Min() <= 0 && shape != shapeExponential && shape != shapeLognormal {
			at.Item(i).At("size").Errorf("must be above 0")
		}
	}
}
