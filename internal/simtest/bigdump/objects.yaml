# The objects of a made-up cluster. bigdump.go fills in the words in capitals that begin with X.
node:
  apiVersion: v1
  kind: Node
  metadata:
    name: XNODE
    uid: XUID
    resourceVersion: "48211"
    creationTimestamp: "2025-01-06T08:00:00Z"
    annotations: {node.alpha.kubernetes.io/ttl: "0", volumes.kubernetes.io/controller-managed-attach-detach: "true"}
    labels: {kubernetes.io/hostname: XNODE, kubernetes.io/arch: amd64, kubernetes.io/os: linux, topology.kubernetes.io/zone: XZONE}
  spec: {providerID: "example://XZONE/XNODE", podCIDR: 10.1.0.0/24}
  status:
    capacity: {cpu: "32", memory: 128Gi, ephemeral-storage: 200Gi, pods: "110"}
    allocatable: {cpu: 31750m, memory: 124Gi, ephemeral-storage: 180Gi, pods: "110"}
    addresses: [{type: InternalIP, address: 10.0.0.1}, {type: Hostname, address: XNODE}]
    conditions:
    - &calm {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: all is well,
             lastHeartbeatTime: "2025-03-01T12:00:00Z", lastTransitionTime: "2025-01-06T08:00:00Z"}
    - {<<: *calm, type: DiskPressure}
    - {<<: *calm, type: PIDPressure}
    - {<<: *calm, type: Ready, status: "True"}
    images:
    - {names: [example.test/proxy:1.8, "example.test/proxy@sha256:XDIGEST"], sizeBytes: 61000000}
    - {names: [example.test/pause:3, "example.test/pause@sha256:XDIGEST"], sizeBytes: 700000}
    nodeInfo: {architecture: amd64, bootID: XUID, machineID: XUID, systemUUID: XUID, kernelVersion: 6.1.0,
               kubeletVersion: v1.37.0, operatingSystem: linux, osImage: Linux, containerRuntimeVersion: "containerd://2.0"}

template: &template
  metadata:
    labels: &labels {app.kubernetes.io/name: XAPP, app.kubernetes.io/part-of: XNAMESPACE, tier: backend, pod-template-hash: 7c9d5f6b48}
    annotations: &annotations {checksum/config: XDIGEST, prometheus.io/scrape: "true", prometheus.io/port: "9090"}
  spec: &spec
    serviceAccount: XAPP
    serviceAccountName: XAPP
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    restartPolicy: Always
    schedulerName: default-scheduler
    terminationGracePeriodSeconds: 30
    securityContext: {runAsNonRoot: true, fsGroup: 2000}
    affinity:
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app.kubernetes.io/name: XAPP}}}
    containers:
    - &container
      name: main
      image: example.test/XAPP:2.4.1
      imagePullPolicy: IfNotPresent
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      args: [--listen=:8080, --config=/etc/XAPP/config.yaml, --token=hunter2]
      env:
      - {name: DATABASE_URL, value: "postgres://XAPP:hunter2@db.XNAMESPACE.svc:5432/XAPP"}
      - {name: LOG_LEVEL, value: info}
      - {name: API_KEY, valueFrom: {secretKeyRef: {name: XAPP, key: api-key}}}
      - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
      ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090, protocol: TCP}]
      resources: &resources {requests: {cpu: XCPUm, memory: 512Mi}, limits: {memory: 1Gi}}
      readinessProbe: &probe {httpGet: {path: "/health?key=hunter2", port: http, scheme: HTTP}, initialDelaySeconds: 5,
                              periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 3}
      livenessProbe: *probe
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      volumeMounts:
      - {name: config, mountPath: /etc/XAPP}
      - {name: scratch, mountPath: /tmp}
      - &tokenMount {name: kube-api-access-XSUFFIX, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
    - name: proxy
      image: example.test/proxy:1.8
      imagePullPolicy: IfNotPresent
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      command: [/bin/proxy, --upstream=127.0.0.1:8080]
      resources: &small {requests: {cpu: 50m, memory: 64Mi}}
      volumeMounts: [*tokenMount]
    volumes:
    - {name: config, configMap: {name: XAPP, defaultMode: 420}}
    - {name: scratch, emptyDir: {}}
    - name: kube-api-access-XSUFFIX
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken: {expirationSeconds: 3607, path: token}
        - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
        - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}

deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata: &owner {name: XAPP, namespace: XNAMESPACE, uid: XAPP-d, resourceVersion: "51003", generation: 1,
                    creationTimestamp: "2025-02-01T09:00:00Z", annotations: {deployment.kubernetes.io/revision: "1"}}
  spec: &set {replicas: XREPLICAS, selector: {matchLabels: {app.kubernetes.io/name: XAPP}}, template: *template}
  status: {observedGeneration: 1, replicas: XREPLICAS, updatedReplicas: XREPLICAS, readyReplicas: XREPLICAS}

replicaSet:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    <<: *owner
    name: XAPP-7c9d5f6b48
    uid: XAPP-r
    labels: *labels
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: XAPP, uid: XAPP-d, controller: true, blockOwnerDeletion: true}]
  spec: *set
  status: {observedGeneration: 1, replicas: XREPLICAS}

pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: XAPP-7c9d5f6b48-XSUFFIX
    generateName: XAPP-7c9d5f6b48-
    namespace: XNAMESPACE
    uid: XUID
    resourceVersion: "51877"
    creationTimestamp: XTIME
    labels: *labels
    annotations: *annotations
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: XAPP-7c9d5f6b48, uid: XAPP-r, controller: true, blockOwnerDeletion: true}
  spec:
    <<: *spec
    nodeName: XNODE
    priority: 0
    preemptionPolicy: PreemptLowerPriority
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  status:
    phase: Running
    qosClass: Burstable
    startTime: XTIME
    hostIP: 10.0.0.1
    hostIPs: [{ip: 10.0.0.1}]
    podIP: 10.1.0.7
    podIPs: [{ip: 10.1.0.7}]
    conditions:
    - &done {type: PodReadyToStartContainers, status: "True", lastProbeTime: null, lastTransitionTime: XTIME}
    - {<<: *done, type: Initialized}
    - {<<: *done, type: Ready}
    - {<<: *done, type: ContainersReady}
    - {<<: *done, type: PodScheduled}
    containerStatuses:
    - &status {name: main, image: example.test/XAPP:2.4.1, imageID: "example.test/XAPP@sha256:XDIGEST",
               containerID: "containerd://XDIGEST", ready: true, started: true, restartCount: 0, lastState: {},
               state: {running: {startedAt: XTIME}}, resources: *resources}
    - {<<: *status, name: proxy, image: example.test/proxy:1.8, resources: *small}
