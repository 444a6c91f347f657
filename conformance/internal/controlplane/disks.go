package controlplane

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/kubernetes/pkg/volume"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"
)

// disks is the volume plugin of the drivers that attach, which takes no time. It has only what the controller calls.
type disks struct{ volume.AttachableVolumePlugin }

type (
	diskAttacher struct{ volume.Attacher }
	diskDetacher struct{ volume.Detacher }
)

const disksPlugin = "example.com/disks"

func isDisk(v *corev1.PersistentVolume) bool {
	return v != nil && v.Spec.CSI != nil && (v.Spec.CSI.Driver == ZonalDisk || v.Spec.CSI.Driver == NetworkDisk)
}

func (disks) Init(volume.VolumeHost) error                    { return nil }
func (disks) GetPluginName() string                           { return disksPlugin }
func (disks) GetVolumeName(spec *volume.Spec) (string, error) { return spec.Name(), nil }
func (disks) CanSupport(spec *volume.Spec) bool               { return isDisk(spec.PersistentVolume) }
func (disks) CanAttach(*volume.Spec) (bool, error)            { return true, nil }
func (disks) CanDeviceMount(*volume.Spec) (bool, error)       { return true, nil }
func (disks) NewAttacher() (volume.Attacher, error)           { return diskAttacher{}, nil }
func (disks) NewDetacher() (volume.Detacher, error)           { return diskDetacher{}, nil }

func (diskAttacher) Attach(*volume.Spec, types.NodeName) (string, error) { return "/dev/disk", nil }
func (diskDetacher) Detach(string, types.NodeName) error                 { return nil }

// disksOf lists the volumes of a pod that must be attached.
func (k *kubelets) disksOf(pod *corev1.Pod) (names []corev1.UniqueVolumeName, err error) {
	core := k.api.client.CoreV1()
	for _, v := range pod.Spec.Volumes {
		name := pod.Name + "-" + v.Name
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		claim, err := core.PersistentVolumeClaims(Namespace).Get(k.ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, ignoreGone(err)
		}
		bound, err := core.PersistentVolumes().Get(k.ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if isDisk(bound) {
			names = append(names, volumeutil.GetUniqueVolumeName(disksPlugin, bound.Name))
		}
	}
	return names, nil
}

// mountDisks reports a node's volumes as in use for as long as a pod there has not stopped.
// It returns those that are attached.
func (k *kubelets) mountDisks(name string) (attached []corev1.UniqueVolumeName, err error) {
	var inUse []corev1.UniqueVolumeName
	for _, w := range k.pods {
		if w.pod.Spec.NodeName == name && !w.finished {
			inUse = append(inUse, w.disks...)
		}
	}
	slices.Sort(inUse)
	inUse = slices.Compact(inUse)
	nodes := k.api.client.CoreV1().Nodes()
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(k.ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		attached = nil
		for _, v := range node.Status.VolumesAttached {
			attached = append(attached, v.Name)
		}
		if !slices.Equal(node.Status.VolumesInUse, inUse) {
			node.Status.VolumesInUse = inUse
			_, err = nodes.UpdateStatus(k.ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
	return attached, ignoreGone(err)
}

// syncDisks starts the pods of a node that have all their volumes now.
func (k *kubelets) syncDisks(node string) error {
	if !k.hasStorage || k.failures[node] > 0 {
		return nil
	}
	attached, err := k.mountDisks(node)
	for _, w := range slices.Clone(k.pods) {
		isMissing := func(disk corev1.UniqueVolumeName) bool { return !slices.Contains(attached, disk) }
		if w.pod.Spec.NodeName == node && w.awaitsDisks && !slices.ContainsFunc(w.disks, isMissing) {
			w.awaitsDisks = false
			w.starts = now() + k.StartTime
			err = errors.Join(err, k.sync(w))
		}
	}
	return err
}
