package realkarpenter

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/test/v1alpha1"
	"sigs.k8s.io/karpenter/pkg/utils/resources"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

// bootTime is from the order of a machine until its node is Ready.
const bootTime = 90 * time.Second

// Offer is a type, in one zone and with one capacity type.
type Offer struct {
	Type *cloudprovider.InstanceType
	*cloudprovider.Offering
}

// Offers lists those that meet some requirements.
func Offers(types []*cloudprovider.InstanceType, requirements scheduling.Requirements) (offers []Offer) {
	for _, t := range types {
		if t.Requirements.Intersects(requirements) != nil {
			continue
		}
		for _, offering := range t.Offerings.Compatible(requirements) {
			offers = append(offers, Offer{t, offering})
		}
	}
	return offers
}

// node returns the Ready node of such a machine, without what Karpenter adds to it.
func (o Offer) node(name string) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name}
	for key, requirement := range o.Type.Requirements {
		if requirement.Len() == 1 {
			labels[key] = requirement.Any()
		}
	}
	labels[corev1.LabelTopologyZone] = o.Zone()
	labels[v1.CapacityTypeLabelKey] = o.CapacityType()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: "cloud://" + name},
		Status: corev1.NodeStatus{
			Capacity:    o.Type.Capacity.DeepCopy(),
			Allocatable: o.Type.Allocatable().DeepCopy(),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// provider stands in for the cloud. It launches the cheapest offer that suits a claim, and is never out of stock.
type provider struct {
	cloudprovider.CloudProvider
	types []*cloudprovider.InstanceType
	// cluster is nil for a single decision, in which no machine boots.
	cluster *controlplane.Cluster

	mu       sync.Mutex
	machines map[string]*machine
}

type machine struct {
	price   float64
	ordered time.Time
	// removed is zero while it exists.
	removed time.Time
}

// newProvider lists the types in no set order, so that what depends on that order shows as a tie.
func newProvider(catalogue Catalogue, cluster *controlplane.Cluster) *provider {
	return &provider{types: shuffled(slices.Clone(catalogue)), cluster: cluster, machines: map[string]*machine{}}
}

func (p *provider) Create(_ context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	offers := Offers(p.types, scheduling.NewNodeSelectorRequirementsWithMinValues(claim.Spec.Requirements...))
	offers = slices.DeleteFunc(offers, func(o Offer) bool {
		return !resources.Fits(claim.Spec.Resources.Requests, o.Type.Allocatable())
	})
	if len(offers) == 0 {
		return nil, errors.New("no offer suits the claim")
	}
	cheapest := slices.MinFunc(shuffled(offers), func(a, b Offer) int { return cmp.Compare(a.Price, b.Price) })
	node := cheapest.node(claim.Name)
	node.Spec.Taints = []corev1.Taint{v1.UnregisteredNoExecuteTaint}

	launched := claim.DeepCopy()
	launched.Labels = maps.Clone(node.Labels)
	delete(launched.Labels, corev1.LabelHostname)
	launched.Status.ProviderID = node.Spec.ProviderID
	launched.Status.Capacity = node.Status.Capacity.DeepCopy()
	launched.Status.Allocatable = node.Status.Allocatable.DeepCopy()
	if p.cluster != nil {
		// With no delay at all, the provisioner's note of its claim could overwrite that of the launch.
		time.Sleep(time.Millisecond)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.machines[claim.Name] = &machine{price: cheapest.Price, ordered: time.Now()}
		p.cluster.Boot(node, bootTime)
	}
	return launched, nil
}

// Delete removes a machine at once, and so always reports that it has gone.
func (p *provider) Delete(_ context.Context, claim *v1.NodeClaim) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.machines[claim.Name]; m.removed.IsZero() {
		m.removed = time.Now()
		p.cluster.PowerOff(claim.Name)
	}
	return cloudprovider.NewNodeClaimNotFoundError(errors.New("the machine has gone"))
}

func (p *provider) GetInstanceTypes(context.Context, *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	return slices.Clone(p.types), nil
}

func (*provider) IsDrifted(context.Context, *v1.NodeClaim) (cloudprovider.DriftReason, error) {
	return "", nil
}

func (*provider) GetSupportedNodeClasses() []status.Object {
	return []status.Object{&v1alpha1.TestNodeClass{}}
}

// validated returns a copy of a NodePool that is Ready.
func validated(pool *v1.NodePool) *v1.NodePool {
	pool = pool.DeepCopy()
	pool.StatusConditions().SetTrue(v1.ConditionTypeValidationSucceeded)
	pool.StatusConditions().SetTrue(v1.ConditionTypeNodeClassReady)
	return pool
}
