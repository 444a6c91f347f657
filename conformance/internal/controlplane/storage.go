package controlplane

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/volume/attachdetach"
	"k8s.io/kubernetes/pkg/controller/volume/ephemeral"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"
	"k8s.io/kubernetes/pkg/volume"
)

// The drivers that the stand-in provisioner serves.
const (
	// ZonalDisk and NetworkDisk are attached to a node. A LocalPath and a FileShare are only mounted.
	ZonalDisk   = "ebs.csi.aws.com"
	NetworkDisk = "driver.longhorn.io"
	LocalPath   = "rancher.io/local-path"
	FileShare   = "nfs.csi.k8s.io"
)

// claimSyncPeriod is kube-controller-manager's default.
const claimSyncPeriod = 15 * time.Second

// usesStorage reports whether a case needs the volume controllers, whose loops would slow the others down.
func (c *Case) usesStorage() bool {
	return slices.ContainsFunc(c.Objects, func(obj runtime.Object) bool { return resourceOf(obj).Resource == "storageclasses" })
}

// isClusterWide is for the kinds that a case may have, beside nodes.
func isClusterWide(obj runtime.Object) bool {
	return slices.Contains([]string{"storageclasses", "persistentvolumes", "csinodes"}, resourceOf(obj).Resource)
}

func newVolumeControllers(
	ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory,
) ([]func(context.Context), error) {
	core, storage := factory.Core().V1(), factory.Storage().V1()
	pods, claims, volumes := core.Pods(), core.PersistentVolumeClaims(), core.PersistentVolumes()
	binder, binderErr := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient: client, SyncPeriod: claimSyncPeriod, EnableDynamicProvisioning: true,
		VolumeInformer: volumes, ClaimInformer: claims, ClassInformer: storage.StorageClasses(),
		PodInformer: pods, NodeInformer: core.Nodes(),
	})
	protection, protectionErr := pvcprotection.NewPVCProtectionController(klog.FromContext(ctx), claims, pods, client)
	ephemerals, ephemeralErr := ephemeral.NewController(ctx, client, pods, claims)
	timers := attachdetach.DefaultTimerConfig
	timers.ReconcilerLoopPeriod = 200 * time.Millisecond // Twice the default, which halves the time of a run.
	attacher, attachErr := attachdetach.NewAttachDetachController(ctx, client, pods, core.Nodes(), claims, volumes,
		storage.CSINodes(), storage.CSIDrivers(), storage.VolumeAttachments(),
		[]volume.VolumePlugin{disks{}}, nil, true, time.Minute, false, timers)
	if err := errors.Join(binderErr, protectionErr, ephemeralErr, attachErr); err != nil {
		return nil, err
	}
	return []func(context.Context){
		binder.Run,
		attacher.Run,
		func(ctx context.Context) { protection.Run(ctx, workers) },
		func(ctx context.Context) { ephemerals.Run(ctx, workers) },
	}, nil
}

// provisioner stands in for every driver's external-provisioner.
type provisioner struct {
	*world
	begun map[types.UID]bool
}

// observe makes a volume for a claim that the volume controller has handed over.
func (p *provisioner) observe(c change) error {
	claim, ok := c.object.(*corev1.PersistentVolumeClaim)
	if !ok || c.kind == watch.Deleted || p.begun[claim.UID] || claim.Spec.Selector != nil {
		return nil
	}
	driver := claim.Annotations[storagehelpers.AnnStorageProvisioner]
	if driver == "" {
		return nil
	}
	p.begun[claim.UID] = true
	p.at(now()+p.ProvisionTime, func() error { return p.provision(claim, driver) })
	return nil
}

func (p *provisioner) provision(claim *corev1.PersistentVolumeClaim, driver string) error {
	name := "pvc-" + string(claim.UID)
	made := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{storagehelpers.AnnDynamicallyProvisioned: driver}},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: *claim.Spec.StorageClassName,
			Capacity:         claim.Spec.Resources.Requests,
			AccessModes:      claim.Spec.AccessModes,
			VolumeMode:       claim.Spec.VolumeMode,
			ClaimRef:         &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}
	made.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: strings.ReplaceAll(driver, "/", "."), VolumeHandle: name}
	if key := map[string]string{ZonalDisk: corev1.LabelTopologyZone, LocalPath: corev1.LabelHostname}[driver]; key != "" {
		value, err := p.placeOf(claim, key)
		if err != nil {
			return err
		}
		where := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
		made.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{where}}},
		}}
	}
	_, err := p.api.client.CoreV1().PersistentVolumes().Create(p.ctx, made, metav1.CreateOptions{})
	return err
}

// placeOf returns a label of the claim's selected node. A class that selects none must allow only one place.
func (p *provisioner) placeOf(claim *corev1.PersistentVolumeClaim, key string) (string, error) {
	for _, obj := range p.Objects {
		if node, ok := obj.(*corev1.Node); ok && node.Name == claim.Annotations[storagehelpers.AnnSelectedNode] {
			return node.Labels[key], nil
		}
	}
	class, err := p.api.client.StorageV1().StorageClasses().Get(p.ctx, *claim.Spec.StorageClassName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return class.AllowedTopologies[0].MatchLabelExpressions[0].Values[0], nil
}

// claimClient lets a moment pass after it has created a claim, so that the scheduler knows the claim before its pod.
// With calls that take no time, that would be a race, and losing it costs the pod a backoff.
type claimClient struct {
	corev1client.PersistentVolumeClaimInterface
}

func (c coreClient) PersistentVolumeClaims(namespace string) corev1client.PersistentVolumeClaimInterface {
	return claimClient{c.CoreV1Interface.PersistentVolumeClaims(namespace)}
}

func (c claimClient) Create(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, options metav1.CreateOptions,
) (*corev1.PersistentVolumeClaim, error) {
	defer time.Sleep(time.Millisecond)
	return c.PersistentVolumeClaimInterface.Create(ctx, claim, options)
}

// Update settles another such race in the scheduler's favour: it selects a node in the instant in which
// the StatefulSet controller gives the claim its owner.
func (c claimClient) Update(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, options metav1.UpdateOptions,
) (*corev1.PersistentVolumeClaim, error) {
	updated, err := c.PersistentVolumeClaimInterface.Update(ctx, claim, options)
	node := claim.Annotations[storagehelpers.AnnSelectedNode]
	if !apierrors.IsConflict(err) || node == "" {
		return updated, err
	}
	fresh, getErr := c.Get(ctx, claim.Name, metav1.GetOptions{})
	if getErr != nil || metav1.HasAnnotation(fresh.ObjectMeta, storagehelpers.AnnSelectedNode) {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&fresh.ObjectMeta, storagehelpers.AnnSelectedNode, node)
	return c.Update(ctx, fresh, options)
}

// admitClaim does the work of the admission plugins StorageObjectInUseProtection and DefaultStorageClass.
func (s *apiServer) admitClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim.Finalizers = append(claim.Finalizers, volumeutil.PVCProtectionFinalizer)
	for _, obj := range s.etcd.tables["storageclasses"].list() {
		class := obj.(*storagev1.StorageClass)
		if claim.Spec.StorageClassName == nil && volumeutil.IsDefaultAnnotation(class.ObjectMeta) {
			claim.Spec.StorageClassName = &class.Name
		}
	}
	return claim
}
