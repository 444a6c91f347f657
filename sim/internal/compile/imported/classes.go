package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/csidrivers"
)

const (
	noProvisioner = "kubernetes.io/no-provisioner"
	selectedNode  = "volume.kubernetes.io/selected-node"
	bindCompleted = "pv.kubernetes.io/bind-completed"
	provisionedBy = "pv.kubernetes.io/provisioned-by"
	// assumedClass is the default class that an import with no classes is taken to have. No real one has such a name.
	assumedClass = "(default)"
)

// storage indexes the classes, volumes and claims.
type storage struct {
	classesNamed map[string]*storagev1.StorageClass
	csiDrivers   map[string]*storagev1.CSIDriver
	volumes      map[string]*volume
	// volumesOf lists the volumes of each class.
	volumesOf map[string][]*volume
	claims    map[name]*claim
	// claimOrder lists the claims of the import, and then those that its StatefulSets can create.
	claimOrder []*claim
	// nodesWith lists the imported nodes that have each label.
	nodesWith map[label][]*corev1.Node
	disks
}

type label struct{ key, value string }

func (im *Import) indexStorage() {
	im.storage = storage{
		classesNamed: map[string]*storagev1.StorageClass{},
		csiDrivers:   map[string]*storagev1.CSIDriver{},
		volumes:      map[string]*volume{},
		volumesOf:    map[string][]*volume{},
		claims:       map[name]*claim{},
		nodesWith:    map[label][]*corev1.Node{},
	}
	for i := range im.Nodes {
		for key, value := range im.Nodes[i].Labels {
			im.nodesWith[label{key, value}] = append(im.nodesWith[label{key, value}], &im.Nodes[i])
		}
	}
	for i := range im.StorageClasses {
		im.classesNamed[im.StorageClasses[i].Name] = &im.StorageClasses[i]
	}
	for i := range im.CSIDrivers {
		im.csiDrivers[im.CSIDrivers[i].Name] = &im.CSIDrivers[i]
	}
	im.indexVolumes()
	im.indexClaims()
	im.indexDisks()
}

// CompileStorage compiles the volumes and the claims. The compiler must have the ScenarioClasses already.
func (im *Import) CompileStorage(templates *blueprint.Compiler) {
	im.templates = templates
	im.nodeIDs = map[string]cluster.NodeID{}
	for i, node := range templates.Nodes {
		if node.Initial&cluster.Absent == 0 {
			im.nodeIDs[node.Name] = cluster.NodeID(i)
		}
	}
	im.labelOtherNodes()
	im.compileVolumes()
	im.releaseUnsuited()
	for _, spec := range im.ScenarioClasses {
		class := templates.StorageClasses[spec.Name]
		if imported := im.classesNamed[spec.Name]; imported != nil {
			driver, _ := csidrivers.Find(imported.Provisioner)
			class.Provisioner = driver.Name
			class.Allowed = allowedTopology(imported)
		}
		im.fillPool(class)
	}
	for _, c := range im.claimOrder {
		im.compileClaim(c)
	}
}

// UseClass returns a class, which it adds to the run if that is its first use.
func (im *Import) UseClass(className string) *cluster.StorageClass {
	class := im.templates.StorageClasses[className]
	if class == nil {
		class = im.compileClass(className)
		im.fillPool(class)
		im.templates.StorageClasses[className] = class
	}
	return class
}

// classNameOf returns the class of a claim, to which the reader has given any default that the import has.
func (im *Import) classNameOf(spec *corev1.PersistentVolumeClaimSpec) string {
	switch {
	case spec.StorageClassName != nil:
		return *spec.StorageClassName
	case spec.VolumeName != "" || len(im.volumesOf[""]) > 0:
		return ""
	case len(im.StorageClasses) == 0 || spec.Resources.Requests == nil: // The latter is only inferred from a pod.
		return assumedClass
	}
	return ""
}

// compileClass is for a class that does not lie on the nodes' disks.
func (im *Import) compileClass(className string) *cluster.StorageClass {
	class := &cluster.StorageClass{
		Name: className, Group: cluster.NoGroup, CacheGroup: cluster.NoGroup, Scope: cluster.AnyScope, Immediate: true,
	}
	about := name{name: className}
	imported := cmp.Or(im.classesNamed[className], im.inferClass(className))
	switch {
	case className == assumedClass:
		class.Immediate = false
		im.warn(about, "a claim names no storage class, and the import shows no default, "+
			"so one is assumed whose volumes every node can reach")
		return class
	case imported == nil:
		class.Static = true
		class.Missing = className != ""
		return class
	}
	class.Immediate = isImmediate(imported)
	class.Retain = isRetained(imported)
	class.Allowed = allowedTopology(imported)
	class.Static = imported.Provisioner == noProvisioner || imported.Provisioner == ""
	if class.Static {
		return class
	}
	driver, guess := im.driverOf(imported)
	if guess != "" {
		im.warn(about, guess)
	}
	class.Provisioner = driver.Name
	class.Scope = driver.Scope
	class.Attaches = driver.Attaches
	class.Unlimited = driver.Scope == cluster.NodeScope
	if class.Unlimited {
		im.warn(about, "the storage class is local, but no node reports its capacity, so its room is taken to be unlimited")
	} else if len(im.capacitiesOf(imported)) > 0 {
		im.warn(about, "CSIStorageCapacity is modelled only for single nodes, so the class's room is taken to be unlimited")
	}
	if imported.Parameters["replication-type"] == "regional-pd" {
		im.warn(about, "regional disks are not modelled, so each new one is taken to lie in one zone")
	}
	return class
}

// inferClass stands in for a class in a dump that has none at all, but has volumes that were made for it.
func (im *Import) inferClass(className string) *storagev1.StorageClass {
	if len(im.StorageClasses) > 0 || className == "" {
		return nil
	}
	for _, v := range im.volumesOf[className] {
		provisioner := v.Annotations[provisionedBy]
		if provisioner == "" {
			continue
		}
		if isFromStaticProvisioner(v) {
			provisioner = noProvisioner
		}
		im.warn(name{name: className}, "the import lacks this storage class, so it is inferred from its volumes, "+
			"and taken to wait for the first consumer")
		return &storagev1.StorageClass{
			ObjectMeta:        metav1.ObjectMeta{Name: className},
			Provisioner:       provisioner,
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}
	}
	return nil
}

// driverOf looks up a class's provisioner. For an unknown one, it also says what it has assumed.
func (im *Import) driverOf(class *storagev1.StorageClass) (driver csidrivers.Driver, guess string) {
	driver, known := csidrivers.Find(class.Provisioner)
	if !known {
		var evidence string
		driver.Scope, evidence = im.inferScope(class)
		driver.Attaches = driver.Scope == cluster.ZoneScope
		reach := [...]string{cluster.NodeScope: "one node", cluster.ZoneScope: "one zone", cluster.AnyScope: "every node"}
		guess = fmt.Sprintf("ksim does not know the provisioner %s, and takes its volumes to be reachable from %s, %s; "+
			"to say otherwise, set storage_classes.NAME.scope", class.Provisioner, reach[driver.Scope], evidence)
	}
	for key, value := range class.Parameters {
		isSKU := strings.EqualFold(key, "skuName") || strings.EqualFold(key, "storageAccountType")
		if known && isSKU && strings.HasSuffix(value, "_ZRS") { // Azure keeps such a disk in every zone.
			driver.Scope = cluster.AnyScope
		}
	}
	driver.Attaches = im.attaches(driver)
	return driver, guess
}

// attaches lets a CSIDriver object overrule what is known of a driver. A local volume has nowhere else to go.
func (im *Import) attaches(driver csidrivers.Driver) bool {
	if object := im.csiDrivers[driver.Name]; object != nil && driver.Scope != cluster.NodeScope {
		return object.Spec.AttachRequired == nil || *object.Spec.AttachRequired
	}
	return driver.Attaches
}

// inferScope takes the narrowest scope among a class's volumes, or else that of its reports or topologies.
func (im *Import) inferScope(class *storagev1.StorageClass) (scope cluster.Scope, evidence string) {
	if volumes := im.volumesOf[class.Name]; len(volumes) > 0 {
		narrowest := slices.MinFunc(volumes, func(a, b *volume) int { return cmp.Compare(a.scope, b.scope) })
		return narrowest.scope, "as those in the import are"
	}
	if capacities := im.capacitiesOf(class); len(capacities) > 0 {
		scope, _ = im.locate(selectorOf(capacities[0].NodeTopology))
		return scope, "as its CSIStorageCapacity suggests"
	}
	if topology := allowedTopology(class); topology != nil {
		if slices.ContainsFunc(requirements(topology.Selector), isAboutZone) {
			return cluster.ZoneScope, "as its allowedTopologies suggest"
		}
	}
	return cluster.AnyScope, "since the import has none to judge by"
}

func isImmediate(class *storagev1.StorageClass) bool {
	return class.VolumeBindingMode == nil || *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
}

func isRetained(class *storagev1.StorageClass) bool {
	return class.ReclaimPolicy != nil && *class.ReclaimPolicy == corev1.PersistentVolumeReclaimRetain
}

func allowedTopology(class *storagev1.StorageClass) *cluster.Topology {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	nodes := &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, len(class.AllowedTopologies))}
	for i, term := range class.AllowedTopologies {
		for _, e := range term.MatchLabelExpressions {
			requirement := corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values}
			nodes.NodeSelectorTerms[i].MatchExpressions = append(nodes.NodeSelectorTerms[i].MatchExpressions, requirement)
		}
	}
	return cluster.NewTopology(nodes)
}

// labelOtherNodes gives the scenario's own nodes the zone labels that the import's volumes and classes ask for.
// In a real cluster, the driver would as soon as they joined.
func (im *Import) labelOtherNodes() {
	keys := im.zoneLabels()
	for i := range im.templates.Nodes {
		node := &im.templates.Nodes[i]
		if node.Pool == Name || node.Zone == "" {
			continue
		}
		for _, key := range keys {
			node.Labels = labels.Merge(labels.Set{key: node.Zone}, node.Labels)
		}
	}
}
