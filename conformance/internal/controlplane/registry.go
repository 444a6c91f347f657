package controlplane

import (
	"errors"

	_ "k8s.io/kubernetes/pkg/apis/storage/install" // The scheme must know the storage kinds.
	volumestorage "k8s.io/kubernetes/pkg/registry/core/persistentvolume/storage"
	claimstorage "k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim/storage"
	csinodestorage "k8s.io/kubernetes/pkg/registry/storage/csinode/storage"
	classstorage "k8s.io/kubernetes/pkg/registry/storage/storageclass/storage"

	"k8s.io/apiserver/pkg/registry/rest"
	_ "k8s.io/kubernetes/pkg/apis/apps/install" // Each of these adds its types, defaults and conversions to the scheme.
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	kubeletclient "k8s.io/kubernetes/pkg/kubelet/client"
	revisionstorage "k8s.io/kubernetes/pkg/registry/apps/controllerrevision/storage"
	daemonsetstorage "k8s.io/kubernetes/pkg/registry/apps/daemonset/storage"
	deploymentstorage "k8s.io/kubernetes/pkg/registry/apps/deployment/storage"
	replicasetstorage "k8s.io/kubernetes/pkg/registry/apps/replicaset/storage"
	statefulsetstorage "k8s.io/kubernetes/pkg/registry/apps/statefulset/storage"
	cronjobstorage "k8s.io/kubernetes/pkg/registry/batch/cronjob/storage"
	jobstorage "k8s.io/kubernetes/pkg/registry/batch/job/storage"
	leasestorage "k8s.io/kubernetes/pkg/registry/coordination/lease/storage"
	nodestorage "k8s.io/kubernetes/pkg/registry/core/node/storage"
	podstorage "k8s.io/kubernetes/pkg/registry/core/pod/storage"
	budgetstorage "k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget/storage"
)

// registry is the real API server's code for one resource: its validation, generations, finalizers and deletion.
type registry struct {
	rest.StandardStorage
	status rest.Updater
}

func (s *apiServer) installRegistries() error {
	pods, podErr := podstorage.NewStorage(s.etcd, nil, nil, s.client.PolicyV1(), nil)
	nodes, nodeErr := nodestorage.NewStorage(s.etcd, kubeletclient.KubeletClientConfig{}, nil)
	leases, leaseErr := leasestorage.NewREST(s.etcd)
	deployments, deploymentStatus, _, deploymentErr := deploymentstorage.NewREST(s.etcd)
	replicaSets, replicaSetStatus, replicaSetErr := replicasetstorage.NewREST(s.etcd)
	statefulSets, statefulSetStatus, statefulSetErr := statefulsetstorage.NewREST(s.etcd)
	daemonSets, daemonSetStatus, daemonSetErr := daemonsetstorage.NewREST(s.etcd)
	revisions, revisionErr := revisionstorage.NewREST(s.etcd)
	jobs, jobStatus, jobErr := jobstorage.NewREST(s.etcd)
	cronJobs, cronJobStatus, cronJobErr := cronjobstorage.NewREST(s.etcd)
	budgets, budgetStatus, budgetErr := budgetstorage.NewREST(s.etcd)
	claims, claimStatus, claimErr := claimstorage.NewREST(s.etcd)
	volumes, volumeStatus, volumeErr := volumestorage.NewREST(s.etcd)
	classes, classErr := classstorage.NewREST(s.etcd)
	csiNodes, csiNodeErr := csinodestorage.NewStorage(s.etcd)
	err := errors.Join(podErr, nodeErr, leaseErr, deploymentErr, replicaSetErr, statefulSetErr, daemonSetErr,
		revisionErr, jobErr, cronJobErr, budgetErr, claimErr, volumeErr, classErr, csiNodeErr)
	if err != nil {
		return err
	}
	s.binding = pods.Binding
	s.eviction = pods.Eviction
	s.registries = map[string]registry{
		"pods":                 {pods.Pod, pods.Status},
		"nodes":                {nodes.Node, nodes.Status},
		"leases":               {leases, nil},
		"deployments":          {deployments, deploymentStatus},
		"replicasets":          {replicaSets, replicaSetStatus},
		"statefulsets":         {statefulSets, statefulSetStatus},
		"daemonsets":           {daemonSets, daemonSetStatus},
		"controllerrevisions":  {revisions, nil},
		"jobs":                 {jobs, jobStatus},
		"cronjobs":             {cronJobs, cronJobStatus},
		"poddisruptionbudgets": {budgets, budgetStatus},

		"persistentvolumeclaims": {claims, claimStatus},
		"persistentvolumes":      {volumes, volumeStatus},
		"storageclasses":         {classes, nil},
		"csinodes":               {csiNodes.CSINode, nil},
	}
	return nil
}
