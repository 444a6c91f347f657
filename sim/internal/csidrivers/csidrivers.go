// Package csidrivers is the table of well-known provisioners.
//
// The in-tree names follow k8s.io/csi-translation-lib, v1.37.
package csidrivers

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// Driver is what is known of a provisioner.
type Driver struct {
	// Name is the CSI driver's. InTree is that of the built-in plugin whose volumes it has taken over.
	Name, InTree string
	Scope        cluster.Scope
	// Attaches is set if a volume is attached to a node before it is mounted there.
	Attaches bool
	// MakesHostPaths is set if it is no CSI driver, and makes volumes of the kinds hostPath or local.
	MakesHostPaths bool
	// Plugin checks a local driver's disks. GroupKeys lists the parameters of a class that may name its disk group.
	Plugin    scenario.StoragePlugin
	GroupKeys []string
}

// The drivers that other code knows by name.
const (
	Carina = "carina.storage.io"

	ebs      = "ebs.csi.aws.com"
	gcePD    = "pd.csi.storage.gke.io"
	azure    = "disk.csi.azure.com"
	cinder   = "cinder.csi.openstack.org"
	portworx = "pxd.portworx.com"
)

var table = []Driver{
	zonal(ebs, "kubernetes.io/aws-ebs"),
	zonal("ebs.csi.eks.amazonaws.com", ""),
	zonal(gcePD, "kubernetes.io/gce-pd"),
	zonal(azure, "kubernetes.io/azure-disk"),
	zonal(cinder, "kubernetes.io/cinder"),

	{Name: "rancher.io/local-path", Scope: cluster.NodeScope, MakesHostPaths: true},
	{Name: "openebs.io/local", Scope: cluster.NodeScope, MakesHostPaths: true},
	local("local.csi.openebs.io", scenario.CSICapacity, "volgroup"),
	local("zfs.csi.openebs.io", scenario.CSICapacity, "poolname"),
	local("device.csi.openebs.io", scenario.CSICapacity, "devname"),
	local("rawfile.csi.openebs.io", scenario.CSICapacity),
	local("topolvm.io", scenario.TopoLVM, "topolvm.io/device-class"),
	local("topolvm.cybozu.com", scenario.TopoLVM, "topolvm.cybozu.com/device-class"),
	local("local.csi.aliyun.com", scenario.OpenLocal, "vgName"),
	local(Carina, scenario.Carina2021,
		Carina+"/backend-disk-group-name", Carina+"/backend-disk-type", Carina+"/disk-group-name", Carina+"/disk-type"),

	fileShare("nfs.csi.k8s.io", ""),
	fileShare("k8s-sigs.io/nfs-subdir-external-provisioner", ""),
	fileShare("smb.csi.k8s.io", ""),
	fileShare("efs.csi.aws.com", ""),
	fileShare("filestore.csi.storage.gke.io", ""),
	fileShare("file.csi.azure.com", "kubernetes.io/azure-file"),
	fileShare("cephfs.csi.ceph.com", ""),
	networkDisk("rbd.csi.ceph.com", "kubernetes.io/rbd"),
	networkDisk("driver.longhorn.io", ""),
	networkDisk(portworx, "kubernetes.io/portworx-volume"),
}

func zonal(name, inTree string) Driver {
	return Driver{Name: name, InTree: inTree, Scope: cluster.ZoneScope, Attaches: true}
}

func local(name string, plugin scenario.StoragePlugin, groupKeys ...string) Driver {
	return Driver{Name: name, Scope: cluster.NodeScope, Plugin: plugin, GroupKeys: groupKeys}
}

func fileShare(name, inTree string) Driver {
	return Driver{Name: name, InTree: inTree, Scope: cluster.AnyScope}
}

func networkDisk(name, inTree string) Driver {
	return Driver{Name: name, InTree: inTree, Scope: cluster.AnyScope, Attaches: true}
}

// Find looks up a provisioner. Rook puts its namespace before the names of Ceph's.
func Find(provisioner string) (driver Driver, known bool) {
	for _, driver := range table {
		if provisioner != "" && provisioner == driver.InTree {
			return driver, true
		}
		if provisioner == driver.Name || strings.HasSuffix(provisioner, "."+driver.Name) {
			driver.Name = provisioner
			return driver, true
		}
	}
	return Driver{Name: provisioner, Scope: cluster.AnyScope}, false
}

// OfVolume returns the CSI driver that serves a volume, if any does.
func OfVolume(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil:
		return source.CSI.Driver
	case source.Cinder != nil:
		return cinder
	}
	driver, _ := OfInlineVolume(&corev1.VolumeSource{
		AWSElasticBlockStore: source.AWSElasticBlockStore,
		GCEPersistentDisk:    source.GCEPersistentDisk,
		AzureDisk:            source.AzureDisk,
		PortworxVolume:       source.PortworxVolume,
	})
	return driver
}

// OfInlineVolume returns the CSI driver of an in-tree disk that a pod names itself, and the disk's name.
func OfInlineVolume(source *corev1.VolumeSource) (driver, disk string) {
	switch {
	case source.AWSElasticBlockStore != nil:
		return ebs, source.AWSElasticBlockStore.VolumeID
	case source.GCEPersistentDisk != nil:
		return gcePD, source.GCEPersistentDisk.PDName
	case source.AzureDisk != nil:
		return azure, source.AzureDisk.DataDiskURI
	case source.Cinder != nil:
		return cinder, source.Cinder.VolumeID
	case source.PortworxVolume != nil:
		return portworx, source.PortworxVolume.VolumeID
	}
	return "", ""
}
