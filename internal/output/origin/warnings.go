package origin

import (
	"regexp"
	"slices"
	"strings"
)

// Nearly every import gets these warnings, and they change no figure.
var (
	skippedKinds = regexp.MustCompile(`^import: skipped these kinds, which are not modelled: `)
	absentAddOns = regexp.MustCompile(`^context .*: the cluster lacks these add-ons, `)
	routineField = regexp.MustCompile(`^import: .*: not modelled, and so without effect: ((?:containers\.|initContainers\.)?(?:` +
		`securityContext|serviceAccount|serviceAccountName|automountServiceAccountToken|enableServiceLinks|` +
		`dnsPolicy|dnsConfig|hostname|subdomain|hostAliases|hostPID|hostIPC|shareProcessNamespace|` +
		`imagePullSecrets|livenessProbe|terminationMessagePath|terminationMessagePolicy|volumeMounts|workingDir|stdin|tty|` +
		`volumes\.(?:secret|configMap|projected|downwardAPI|emptyDir|hostPath)))$`)
)

// Split parts the warnings that may matter from the routine ones. Those take one line, whatever their number.
func Split(warnings []string) (notable, routine []string) {
	var fields []string
	var aboutField string
	for _, warning := range warnings {
		match := routineField.FindStringSubmatch(warning)
		switch {
		case match != nil:
			fields = append(fields, match[1])
			aboutField = warning
		case skippedKinds.MatchString(warning), absentAddOns.MatchString(warning):
			routine = append(routine, warning)
		default:
			notable = append(notable, warning)
		}
	}
	if len(fields) > 1 {
		aboutField = "import: these fields of pods are not modelled, and so without effect: " + strings.Join(fields, ", ")
	}
	if len(fields) > 0 {
		routine = append(routine, aboutField)
	}
	if len(routine) > 1 {
		routine = []string{routine[0] + "; " + strings.TrimPrefix(strings.Join(routine[1:], "; "), "import: ")}
	}
	return notable, routine
}

// AddWarnings notes those that were known before any run.
func (n *Notes) AddWarnings(aboutInput []string) {
	n.inputWarnings = append(n.inputWarnings, aboutInput...)
}

// Routine returns the line of routine warnings, if there is one.
func (n *Notes) Routine() []string {
	_, routine := Split(n.inputWarnings)
	return routine
}

// Warnings returns every warning, in the order in which they matter:
// those of the runs, which say that figures may mislead, then those about the input, and the routine ones last.
func (n *Notes) Warnings(ofRuns []string) []string {
	notable, routine := Split(n.inputWarnings)
	return append([]string{}, n.withNames(slices.Concat(ofRuns, notable, routine))...)
}
