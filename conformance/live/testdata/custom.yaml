apiVersion: v1
kind: List
items:
- {apiVersion: kueue.x-k8s.io/v1beta1, kind: ResourceFlavor, metadata: {name: any}}
- apiVersion: kueue.x-k8s.io/v1beta1
  kind: ClusterQueue
  metadata: {name: all}
  spec:
    cohort: everyone
    namespaceSelector: {}
    resourceGroups: [{coveredResources: [cpu], flavors: [{name: any, resources: [{name: cpu, nominalQuota: 10}]}]}]
- {apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: main, namespace: shop}, spec: {clusterQueue: all}}
- {apiVersion: kueue.x-k8s.io/v1alpha1, kind: Cohort, metadata: {name: everyone}}
- {apiVersion: kueue.x-k8s.io/v1beta1, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 10}
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: general}
  spec: {template: {spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}}}
