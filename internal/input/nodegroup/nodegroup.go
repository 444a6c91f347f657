// Package nodegroup tells to which node group an imported node belongs.
package nodegroup

// labels lists the labels by which clouds and installers name a node's group.
var labels = []string{
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "cloud.google.com/gke-nodepool",
	"kubernetes.azure.com/agentpool", "agentpool", "kops.k8s.io/instancegroup", "doks.digitalocean.com/node-pool",
	"worker.gardener.cloud/pool", "hcloud/node-group", "k8s.scaleway.com/pool-name", "lke.linode.com/pool-id",
}

// Of names the group of a node with some labels. It is empty if no label tells.
func Of(nodeLabels map[string]string) string {
	for _, label := range labels {
		if group := nodeLabels[label]; group != "" {
			return group
		}
	}
	return ""
}
