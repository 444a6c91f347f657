# One object of every built-in kind that ksim imports, and two that it must not ask for.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}
- {apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: shop}, stringData: {key: s3cr3t-t0k3n}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {key: s3cr3t-t0k3n}}
- apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: one}}
  status: &room
    capacity: {cpu: "32", memory: 64Gi, pods: "400"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata: {name: b, labels: {kubernetes.io/hostname: b, topology.kubernetes.io/zone: two}}
  status: *room
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 250m}}}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: defaults, namespace: shop}
  spec: {limits: [{type: Container, defaultRequest: {cpu: 500m, memory: 1.5Gi}}]}
- apiVersion: v1
  kind: Service
  metadata: {name: web, namespace: shop}
  spec: {selector: {app: web}, ports: [{port: 80}]}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: disk}
  provisioner: disk.example.com
  volumeBindingMode: WaitForFirstConsumer
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: a}
  spec: {drivers: [{name: disk.example.com, nodeID: a, allocatable: {count: 8}}]}
- apiVersion: storage.k8s.io/v1
  kind: CSIStorageCapacity
  metadata: {name: a, namespace: shop}
  storageClassName: disk
  nodeTopology: {matchLabels: {kubernetes.io/hostname: a}}
  capacity: 100Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: spare}
  spec: {capacity: {storage: 5Gi}, accessModes: [ReadWriteOnce], csi: {driver: disk.example.com, volumeHandle: spare}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: shop}
  spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: db, namespace: shop}
  spec:
    containers: [{name: c, image: db, env: [{name: PASSWORD, value: s3cr3t-t0k3n}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
- {apiVersion: v1, kind: ResourceQuota, metadata: {name: pods, namespace: shop}, spec: {hard: {requests.cpu: "40"}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 4
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {priorityClassName: high, runtimeClassName: vm, containers: &containers [{name: c, image: app}]}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: shop}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 8}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec: {maxUnavailable: 25%, selector: {matchLabels: {app: web}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: cache, namespace: shop}
  spec:
    selector: {matchLabels: {app: cache}}
    template: {metadata: {labels: {app: cache}}, spec: {containers: *containers}}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: old, namespace: shop}
  spec: {template: {metadata: {labels: {app: old}}, spec: {containers: *containers}}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: queue, namespace: shop}
  spec:
    replicas: 2
    selector: {matchLabels: {app: queue}}
    template: {metadata: {labels: {app: queue}}, spec: {containers: *containers}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent, namespace: shop}
  spec:
    selector: {matchLabels: {app: agent}}
    template: {metadata: {labels: {app: agent}}, spec: {containers: *containers}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: migrate, namespace: shop}
  spec: &job {template: {spec: {restartPolicy: Never, containers: *containers}}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: report, namespace: shop}
  spec: {schedule: "0 * * * *", jobTemplate: {spec: *job}}
