package draw

import (
	"fmt"
	"strings"
)

// imported draws a dump whose objects are one line each, so that Shrink can drop any of them.
func (s *sketch) imported() {
	s.write(`import.paths = ["dump.yaml"]
		<|import.duration = <"20s"|{ dist = "exponential", mean = "2m" }>>
		? import.metrics = ["pods_started"]
		? import.ready_time = "<2s|1m>"
		? import.stop_time = "<2s|1m>"`)
	const (
		containers = `containers: [{name: c, image: "app:1", resources: {requests: {cpu: <500m|1|3>}}}]`
		placed     = `<nodeName: <i0|i1>, |>`
		volumes    = `volumes: [{name: v, persistentVolumeClaim: {claimName: <zonal|zonal|zonal2|zonal2|missing|new|new|data-set-0%s>}}], `
		class      = `<static|cloud|path|gone>`
		claimSpec  = `accessModes: [ReadWrite<Once|Once|Many>], resources: {requests: {storage: <1Gi|8Gi>}}`
		ephemeral  = `<|volumes: [{name: e, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: ` + class + `, ` + claimSpec + `}}}}], >`
		owned      = `{name: job-%s, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: u, controller: true}]}`
		jobSpec    = `template: {spec: {restartPolicy: Never, ` + containers + `}}, completions: <1|3>, parallelism: <1|2><|, ttlSecondsAfterFinished: <0|100>><||, activeDeadlineSeconds: 50>`
	)
	objects := []string{"kind: List", "apiVersion: v1", "items:"}
	add := func(odds, version, kind, metadata, rest string) {
		objects = append(objects, fmt.Sprintf("%s- {apiVersion: %s, kind: %s, metadata: %s, %s}", odds, version, kind, metadata, rest))
	}
	for i, zone := range []string{"a", "b"} {
		add("", "v1", "Node", fmt.Sprintf("{name: i%d, labels: {kubernetes.io/hostname: i%[1]d, topology.kubernetes.io/zone: %s}}", i, zone),
			`spec: {<|||unschedulable: true>}, status: {images: [{names: ["app:1"], sizeBytes: 500000000}], allocatable: {pods: 110, cpu: 4, memory: 8Gi`+
				only(s.hasDisks, ", carina.storage.io/carina-vg-ssd: 30")+"}}")
		add("? ", "storage.k8s.io/v1", "CSINode", fmt.Sprintf("{name: i%d}", i), "spec: {drivers: [{name: disk.example.com, nodeID: x, allocatable: {count: 1}}]}")
	}
	for _, name := range []string{"zonal", "zonal2"} {
		add("", "v1", "PersistentVolume", "{name: "+name+", labels: {topology.kubernetes.io/zone: <a|b>}}", "spec: {csi: {driver: disk.example.com, volumeHandle: "+name+"}}")
		add("", "v1", "PersistentVolumeClaim", "{name: "+name+"}", "spec: {accessModes: [ReadWriteOnce<|Pod>], volumeName: "+name+", resources: {requests: {storage: 1Gi}}}, status: {phase: <Bound|Bound|Bound|Bound|Pending>}")
	}
	for _, c := range [][2]string{{"static", "kubernetes.io/no-provisioner"}, {"cloud", "ebs.csi.aws.com"}, {"path", "rancher.io/local-path"}} {
		add("", "storage.k8s.io/v1", "StorageClass", "{name: "+c[0]+"}", "provisioner: "+c[1]+", volumeBindingMode: <Immediate|WaitForFirstConsumer|WaitForFirstConsumer>"+
			"<||, allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [<a|c>]}]}]>")
	}
	for i := range s.between(0, 4) {
		add("", "v1", "PersistentVolume", fmt.Sprintf("{name: free%d}", i), "spec: {storageClassName: <static|static|cloud>, capacity: {storage: <5Gi|10Gi>}, "+
			"accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: <Retain|Recycle><|||, claimRef: {namespace: default, name: <new|data-set-1>}>"+
			"<|, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [<i0|i1>]}]}]}}>}")
	}
	add("", "v1", "PersistentVolumeClaim", "{name: new<||, annotations: {volume.kubernetes.io/selected-node: i1}>}",
		"spec: {storageClassName: "+class+", "+claimSpec+"<||||, volumeName: free0|, selector: {matchLabels: {a: b}}>}")
	if s.hasDisks {
		add("", "v1", "PersistentVolumeClaim", "{name: shared}", "spec: {storageClassName: local, resources: {requests: {storage: <12Gi|70Gi>}}}")
	}
	for i := range s.between(0, 5) {
		add("", "v1", "Pod", fmt.Sprintf(`{name: p%d, labels: {app: <x|y>}}`, i),
			"spec: {<"+placed+"|"+fmt.Sprintf(volumes, only(s.hasDisks, "|shared|shared"))+">priority: <0|0|5>, "+containers+"}")
	}
	add("? ", "v1", "Pod", `{name: leaving, deletionTimestamp: "2025-01-01T00:00:00Z"}`, "spec: {"+placed+containers+"}")
	add("? ", "v1", "Pod", "{name: set-0, labels: {app: set}}", "spec: {"+placed+containers+"}")
	kind := s.pick("<Deployment|ReplicaSet|StatefulSet|StatefulSet|DaemonSet>")
	isLoaded := s.chance(0.4)
	add("? ", "autoscaling/v2", "HorizontalPodAutoscaler", "{name: set}", s.importedHPA(kind, isLoaded))
	add(only(!isLoaded, "? "), "apps/v1", kind, "{name: set}", "spec: {"+only(kind != "DaemonSet", "replicas: <0|1|3>, ")+
		only(kind == "StatefulSet", "persistentVolumeClaimRetentionPolicy: {whenScaled: <Retain|Delete>, whenDeleted: <Retain|Delete>}, "+
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: <"+class+only(s.hasDisks, "|local")+">, "+claimSpec+"}}], ")+
		"selector: {matchLabels: {app: set}}, template: {metadata: {labels: {app: set}}, spec: {"+ephemeral+containers+"}}}")
	if s.chance(0.4) {
		add("", "batch/v1", "Job", "{name: job}", "spec: {"+jobSpec+`}, status: {<|succeeded: 1|failed: 1|conditions: [{type: Complete, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}]>}`)
		add("? ", "v1", "Pod", fmt.Sprintf(owned, "a"), "spec: {"+placed+containers+"}")
		add("? ", "v1", "Pod", fmt.Sprintf(owned, "b"), "spec: {nodeName: i0, "+containers+"}, status: {phase: <Running|Succeeded|Failed>}")
	}
	add("? ", "batch/v1", "CronJob", "{name: cron}", `spec: {schedule: "*/2 * * * *", concurrencyPolicy: <Allow|Forbid|Replace>, jobTemplate: {spec: {`+jobSpec+"}}}")
	add("? ", "policy/v1", "PodDisruptionBudget", "{name: budget}", "spec: {<minAvailable|maxUnavailable>: 1, selector: {matchLabels: {app: <x|set>}}}")
	add("? ", "v1", "Service", "{name: service}", "spec: {selector: {app: x}}")
	if kind == "StatefulSet" && s.chance(0.7) {
		add("", "apps/v1", kind, "{name: db}", "spec: {replicas: 3, persistentVolumeClaimRetentionPolicy: {whenScaled: <Retain|Delete>, whenDeleted: Delete}, "+
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: "+class+", "+claimSpec+"}}], "+
			"selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {"+containers+"}}}")
		s.events = append(s.events, `workload = "default/db", do = "scale", count = <0|1>`, `workload = "default/db", do = <"scale", count = 4|"delete">`)
	}
	if s.chance(0.4) {
		add("", "v1", "ResourceQuota", "{name: quota}", "spec: {hard: {<pods|count/pods>: <0|2|5|20>"+
			"<|, requests.cpu: <2|8>|, limits.memory: 1Gi|, requests.nvidia.com/gpu: 1>}<||, scopes: [NotBestEffort]>}")
	}
	if s.chance(0.4) {
		s.importedQueues(add, jobSpec)
	}
	s.file("dump.yaml", strings.Join(objects, "\n"))
	s.events = append(s.events, `do = "<fail_node|drain>", node = "i0"`+ends)
}

// importedQueues draws Kueue's objects, and Jobs that name them. The scenario's own Jobs may be taken by a default.
func (s *sketch) importedQueues(add func(odds, version, kind, metadata, rest string), jobSpec string) {
	const version = "kueue.x-k8s.io/v1beta2"
	groups := func(limit string) string {
		flavor := func(name string) string {
			return "{name: " + name + ", resources: [{name: cpu, nominalQuota: <0|2|6>" + limit + "}, " +
				"{name: memory, nominalQuota: 64Gi}, {name: nvidia.com/gpu, nominalQuota: <0|4>}]}"
		}
		return "resourceGroups: [{coveredResources: [cpu, memory, nvidia.com/gpu], flavors: [" +
			flavor("zonal") + "<|, " + flavor("any") + ">]}]"
	}
	add("", version, "ResourceFlavor", "{name: zonal}", "spec: {nodeLabels: {topology.kubernetes.io/zone: <a|b>}}")
	add("", version, "ResourceFlavor", "{name: <any|any|any|other>}", "spec: {<||nodeTaints: [{key: spot, effect: NoSchedule}]>}")
	add("? ", version, "Cohort", "{name: lab}", "spec: {<|parentName: root, >"+groups("")+"}")
	add("", version, "WorkloadPriorityClass", "{name: urgent}", "value: 10")
	add("? ", "config."+version, "Configuration", "{}", "fairSharing: <null|{preemptionStrategies: [LessThanInitialShare]}>, "+
		"waitForPodsReady: {timeout: <20s|10m>, blockAdmission: <true|false>}")
	for _, name := range []string{"team", "guest"} {
		add("", version, "ClusterQueue", "{name: "+name+"}", "spec: {namespaceSelector: {}, cohortName: lab, "+
			groups("<||, borrowingLimit: 1|, lendingLimit: 0>")+", queueingStrategy: <BestEffortFIFO|StrictFIFO>, "+
			"preemption: {withinClusterQueue: <Never|LowerPriority>, reclaimWithinCohort: <Never|Any>}}")
		add("", version, "LocalQueue", "{name: "+name+"}", "spec: {clusterQueue: "+name+"}")
	}
	add("? ", version, "LocalQueue", "{name: default}", "spec: {clusterQueue: guest}")
	for i := range s.between(1, 5) {
		add("", "batch/v1", "Job", fmt.Sprintf(`{name: queued%d<|, creationTimestamp: "2025-01-01T00:00:0<0|5>Z">, `+
			"labels: {kueue.x-k8s.io/queue-name: <team|team|guest|guest|gone><|, kueue.x-k8s.io/priority-class: urgent>}}", i),
			"spec: {suspend: <true|true|false>, "+jobSpec+"}")
	}
}
