package manifest

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ksim/ksim/internal/input/document"
)

// podMakers lists, by API group, well-known kinds that make pods and may show neither a template nor replicas.
var podMakers = map[string]string{
	"monitoring.coreos.com":        "Prometheus PrometheusAgent Alertmanager ThanosRuler",
	"operator.victoriametrics.com": "VMAgent VMAlert VMAlertmanager VMCluster VMSingle",
	"opentelemetry.io":             "OpenTelemetryCollector",
	"grafana.integreatly.org":      "Grafana",
	"jaegertracing.io":             "Jaeger",
	"argoproj.io":                  "Rollout Workflow CronWorkflow Application ApplicationSet ArgoCD",
	"helm.toolkit.fluxcd.io":       "HelmRelease",
	"kustomize.toolkit.fluxcd.io":  "Kustomization",
	"helm.cattle.io":               "HelmChart",
	"tekton.dev":                   "PipelineRun TaskRun",
	"serving.knative.dev":          "Service",
	"serving.kserve.io":            "InferenceService",
	"keda.sh":                      "ScaledJob",
	"kafka.strimzi.io":             "Kafka KafkaConnect KafkaMirrorMaker2 KafkaNodePool",
	"rabbitmq.com":                 "RabbitmqCluster",
	"postgresql.cnpg.io":           "Cluster Pooler",
	"acid.zalan.do":                "postgresql",
	"mongodbcommunity.mongodb.com": "MongoDBCommunity",
	"elasticsearch.k8s.elastic.co": "Elasticsearch",
	"kibana.k8s.elastic.co":        "Kibana",
	"ceph.rook.io":                 "CephCluster CephFilesystem CephObjectStore",
	"minio.min.io":                 "Tenant",
	"kubevirt.io":                  "VirtualMachine VirtualMachineInstance",
	"kubeflow.org":                 "PyTorchJob TFJob MPIJob XGBoostJob JAXJob PaddleJob",
	"trainer.kubeflow.org":         "TrainJob",
	"ray.io":                       "RayCluster RayJob RayService",
	"sparkoperator.k8s.io":         "SparkApplication ScheduledSparkApplication",
	"flink.apache.org":             "FlinkDeployment",
	"batch.volcano.sh":             "Job",
	"jobset.x-k8s.io":              "JobSet",
	"leaderworkerset.x-k8s.io":     "LeaderWorkerSet",
	"install.istio.io":             "IstioOperator",
}

// operand is an operator's object that makes pods.
type operand struct {
	File                         string
	Line                         int
	Group, Kind, Namespace, Name string
	// Stored says that a cluster has held it.
	Stored bool
}

func makesPods(t typeMeta, n *document.Node) bool {
	group := t.group()
	makesMachines := strings.HasSuffix(group, "cluster.x-k8s.io") || group == "machine.openshift.io"
	if !strings.Contains(group, ".") || !word.MatchString(group) || makesMachines {
		return false
	}
	if replicas := document.Get(n, "spec", "replicas"); replicas != nil && replicas.Kind == document.Scalar {
		return replicas.Value != "0"
	}
	return slices.Contains(strings.Fields(podMakers[group]), t.kind) ||
		document.Get(n, "spec", "template", "spec", "containers") != nil
}

// noteOperand is for an object that is skipped.
func (r *reader) noteOperand(at place, t typeMeta, n *document.Node) {
	if !makesPods(t, n) {
		return
	}
	name := func(key string) string {
		if text := document.Text(n, "metadata", key); len(validation.IsDNS1123Subdomain(text)) == 0 {
			return text
		}
		return ""
	}
	r.operands = append(r.operands, operand{
		File: at.file, Line: at.line, Group: t.group(), Kind: t.kind,
		Namespace: cmp.Or(name("namespace"), metav1.NamespaceDefault), Name: name("name"),
		Stored: document.Text(n, "metadata", "uid") != "",
	})
}

// warnOfOperands names those whose pods the import lacks. A dump of a namespace's pods has them, whatever owns them.
func (r *reader) warnOfOperands() {
	if len(r.operands) == 0 {
		return
	}
	owners, dumped := map[identity]bool{}, map[string]bool{}
	for _, o := range r.objects {
		namespace := o.value.GetNamespace()
		dumped[namespace] = dumped[namespace] || o.stored && o.kind.name == "Pod"
		for _, owner := range o.value.GetOwnerReferences() {
			owners[identity{owner.Kind, namespace, owner.Name}] = o.kind.name == "Pod" || podsAtOnce(o.value) > 0 ||
				o.kind.name == "DaemonSet" || owners[identity{owner.Kind, namespace, owner.Name}]
		}
	}
	for _, o := range r.operands {
		if !owners[identity{o.Kind, o.Namespace, o.Name}] && (!o.Stored || !dumped[o.Namespace]) {
			r.warnf(place{o.File, o.Line, o.Kind + " " + o.Namespace + "/" + o.Name},
				"the operator of %s.%s would make pods, which the results lack; "+
					"import those from a cluster where it runs, or add a workload for them", o.Kind, o.Group)
		}
	}
}
