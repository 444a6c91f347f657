package scenario

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input/schema"
)

// checkSyntax reports the first problem that one of Kubernetes' validators finds.
func checkSyntax(at schema.Cursor, what, text string, validate func(string) []string) {
	if problems := validate(text); len(problems) > 0 {
		at.Errorf("%q is not a valid %s: %s", text, what, problems[0])
	}
}

// checkName checks a name that the names of nodes, pods and metrics are made from.
func checkName(at schema.Cursor, name string) { checkSyntax(at, "name", name, content.IsDNS1123Label) }

func checkLabelKey(at schema.Cursor, key string) { checkSyntax(at, "key", key, content.IsLabelKey) }

func checkLabelValue(at schema.Cursor, value string) {
	checkSyntax(at, "label value", value, content.IsLabelValue)
}

func checkLabels(at schema.Cursor, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		checkLabelKey(at.At(key), key)
		checkLabelValue(at.At(key), labels[key])
	}
}

// checkLabelList checks a list of texts, none empty, that become label values.
func checkLabelList(at schema.Cursor, values []string) {
	for i, value := range values {
		if value == "" {
			at.Item(i).Errorf("must not be empty")
		}
		checkLabelValue(at.Item(i), value)
	}
}

func checkResourceNames(at schema.Cursor, resources map[string]Amount) {
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		switch corev1.ResourceName(name) {
		case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, "gpu":
			at.At(name).Errorf("does not belong in resources, which is for resources without a key of their own")
		default:
			checkSyntax(at.At(name), "resource name", name, content.IsLabelKey)
		}
	}
}
