package kueue

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Configuration is the file that Kueue's manager starts with.
type Configuration struct {
	Meta                         `json:",inline"`
	OwnNamespace                 string                `json:"namespace"`
	ManageJobsWithoutQueueName   bool                  `json:"manageJobsWithoutQueueName"`
	ManagedJobsNamespaceSelector *metav1.LabelSelector `json:"managedJobsNamespaceSelector"`
	// After Complete, these two are nil while they are off.
	FairSharing      *FairSharingConfig `json:"fairSharing"`
	WaitForPodsReady *WaitForPodsReady  `json:"waitForPodsReady"`
	FeatureGates     map[string]bool    `json:"featureGates"`
	Integrations     struct {
		Frameworks         []string `json:"frameworks"`
		ExternalFrameworks unread   `json:"externalFrameworks"`
		LabelKeysToCopy    unread   `json:"labelKeysToCopy"`
		PodOptions         unread   `json:"podOptions"`
	} `json:"integrations"`

	// These would change a run, and are not modelled.
	AdmissionFairSharing *unread `json:"admissionFairSharing"`
	Resources            *unread `json:"resources"`
	MultiKueue           *unread `json:"multiKueue"`
	ClientConnection     *unread `json:"clientConnection"`
	Controller           *unread `json:"controller"`

	// These have no bearing on when a Job runs.
	Webhook                 unread `json:"webhook"`
	LeaderElection          unread `json:"leaderElection"`
	Metrics                 unread `json:"metrics"`
	Health                  unread `json:"health"`
	PprofBindAddress        unread `json:"pprofBindAddress"`
	TLS                     unread `json:"tls"`
	InternalCertManagement  unread `json:"internalCertManagement"`
	ObjectRetentionPolicies unread `json:"objectRetentionPolicies"`
	VisibilityServer        unread `json:"visibilityServer"`
	QueueVisibility         unread `json:"queueVisibility"`
}

// FairSharingConfig turns fair sharing on.
type FairSharingConfig struct {
	// Enable is v1beta1's.
	Enable               *bool    `json:"enable"`
	PreemptionStrategies []string `json:"preemptionStrategies"`
}

// WaitForPodsReady says what becomes of an admitted Job whose pods do not all get ready. What is nil has its default.
type WaitForPodsReady struct {
	// Enable is v1beta1's.
	Enable            *bool             `json:"enable"`
	Timeout           *metav1.Duration  `json:"timeout"`
	RecoveryTimeout   *metav1.Duration  `json:"recoveryTimeout"`
	BlockAdmission    *bool             `json:"blockAdmission"`
	RequeuingStrategy RequeuingStrategy `json:"requeuingStrategy"`
}

// RequeuingStrategy says when such a Job may try again.
type RequeuingStrategy struct {
	Timestamp          string `json:"timestamp"`
	BackoffLimitCount  *int32 `json:"backoffLimitCount"`
	BackoffBaseSeconds *int32 `json:"backoffBaseSeconds"`
	BackoffMaxSeconds  *int32 `json:"backoffMaxSeconds"`
}

// DisableWaitForPodsReady is the only feature gate that is followed.
const DisableWaitForPodsReady = "DisableWaitForPodsReady"

var bothStrategies = []string{"LessThanOrEqualToFinalShare", "LessThanInitialShare"}

// Complete puts a Configuration in the terms of v1beta2, or says why Kueue would not start with it.
func (c *Configuration) Complete() error {
	if strings.HasSuffix(c.APIVersion, "/v1beta1") {
		c.convert()
	} else {
		c.WaitForPodsReady = cmp.Or(c.WaitForPodsReady, &WaitForPodsReady{})
		if c.WaitForPodsReady.Enable != nil || c.FairSharing != nil && c.FairSharing.Enable != nil {
			return errors.New("only v1beta1 has the field enable: in v1beta2, fairSharing is on if it is given, " +
				"and waitForPodsReady unless the feature gate " + DisableWaitForPodsReady + " is")
		}
	}
	if c.FeatureGates[DisableWaitForPodsReady] {
		c.WaitForPodsReady = nil
	}
	if c.FairSharing == nil {
		return nil
	}
	given := c.FairSharing.PreemptionStrategies
	if !slices.Equal(given, bothStrategies) && (len(given) != 1 || !slices.Contains(bothStrategies, given[0])) {
		return errors.New("fairSharing.preemptionStrategies must list " + strings.Join(bothStrategies, ", ") +
			", or both in that order")
	}
	return nil
}

// convert acts on v1beta1's switches, and on its defaults where they differ.
func (c *Configuration) convert() {
	isOn := func(enable *bool) bool { return enable != nil && *enable }
	switch fair := c.FairSharing; {
	case fair == nil || !isOn(fair.Enable):
		c.FairSharing = nil
	case len(fair.PreemptionStrategies) == 0:
		fair.PreemptionStrategies = bothStrategies
	}
	wait := c.WaitForPodsReady
	if wait == nil || !isOn(wait.Enable) {
		c.WaitForPodsReady = nil
		return
	}
	wait.BlockAdmission = cmp.Or(wait.BlockAdmission, new(true))
}

// ManagedNamespaces selects those whose Jobs Kueue looks after.
func (c *Configuration) ManagedNamespaces() *metav1.LabelSelector {
	return cmp.Or(c.ManagedJobsNamespaceSelector, &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key:      corev1.LabelMetadataName,
			Operator: metav1.LabelSelectorOpNotIn,
			Values:   []string{metav1.NamespaceSystem, cmp.Or(c.OwnNamespace, "kueue-system")},
		}},
	})
}
