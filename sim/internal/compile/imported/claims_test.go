package imported_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

const (
	waiting  = "volumeBindingMode: WaitForFirstConsumer"
	noDriver = "kubernetes.io/no-provisioner"
	once     = "accessModes: [ReadWriteOnce]"
)

func zonedNode(name, zone, metadata string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, `+
		`topology.kubernetes.io/zone: %s}, %s}, status: {allocatable: {pods: 110, cpu: 4, memory: 8Gi}}}`, name, zone, metadata)
}

func twoZones(objects ...string) []string {
	return append(objects, zonedNode("n1", "a", ""), zonedNode("n2", "b", ""))
}

// dumpedClass is named s.
func dumpedClass(provisioner, more string) string {
	return fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: s}, provisioner: %s, %s}`, provisioner, more)
}

func claimSpec(gib int, more string) string {
	return fmt.Sprintf("{resources: {requests: {storage: %dGi}}, %s}", gib, more)
}

func dumpedClaim(name string, gib int, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: %s}`, name, claimSpec(gib, more))
}

func dumpedVolume(name string, gib int, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s, labels: {is: %[1]s}}, `+
		`spec: {capacity: {storage: %dGi}, %s}}`, name, gib, more)
}

func reachedFrom(key, value string) string {
	return fmt.Sprintf("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}", key, value)
}

func mounting(claim string) string {
	return app("1") + ", volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func warningsOf(o *simtest.Outcome) string { return strings.Join(o.InputWarnings, "\n") }

func TestWhichVolumeAClaimGets(t *testing.T) {
	const class = "storageClassName: s, "
	volumes := []string{
		dumpedVolume("small", 1, class+once),
		dumpedVolume("block", 4, class+once+", volumeMode: Block"),
		dumpedVolume("shared", 5, class+"accessModes: [ReadWriteOnce, ReadWriteMany]"),
		dumpedVolume("medium", 6, class+once),
		dumpedVolume("large", 9, class+once),
		dumpedVolume("other", 3, "storageClassName: t, "+once),
		dumpedVolume("kept", 3, class+once+", claimRef: {namespace: default, name: owner}"),
		dumpedVolume("released", 3, class+once+", claimRef: {namespace: default, name: c, uid: earlier}"),
	}
	for name, c := range map[string]struct{ claim, spec, want, reason string }{
		"the smallest with the fewest modes": {spec: class + once, want: "medium"},
		"by access mode":                     {spec: class + "accessModes: [ReadWriteMany]", want: "shared"},
		"by volume mode":                     {spec: class + once + ", volumeMode: Block", want: "block"},
		"by selector":                        {spec: class + once + ", selector: {matchLabels: {is: large}}", want: "large"},
		"by name":                            {spec: class + once + ", volumeName: large", want: "large"},
		"by claimRef, whatever the class":    {claim: "owner", spec: "storageClassName: t, " + once, want: "kept"},
		"of a class that does not exist":     {spec: "storageClassName: t, " + once, want: "other"},
		"too small, though named":            {spec: class + once + ", volumeName: small", reason: "names the volume small, whose"},
		"another's, though named":            {spec: class + once + ", volumeName: kept", reason: "is another claim's"},
		"none suits":                         {spec: class + "accessModes: [ReadOnlyMany]", reason: `finds no free volume of class "s"`},
		"a missing class":                    {spec: "storageClassName: u, " + once, reason: `has the storage class "u", which does not exist`},
		"no class, and no default":           {spec: once, reason: "has no storage class"},
	} {
		claim := cmp.Or(c.claim, "c")
		o := runImport(t, "", twoZones(append(volumes,
			dumpedClass(noDriver, ""), dumpedClaim(claim, 2, c.spec), dumpedPod("p", mounting(claim), ""))...)...)
		pod := o.Pod("p")
		if got := o.Volumes[0].Volume; got != c.want || pod.Running.Happened() != (got != "") || !strings.Contains(pod.Reason, c.reason) {
			t.Errorf("%s: got the volume %q and the reason %q", name, got, pod.Reason)
		}
		if made := o.Number("volumes_provisioned"); made != 0 {
			t.Errorf("%s: %v volumes were made", name, made)
		}
	}
}

func TestAVolumeIsNotKeptForAClaimThatItDoesNotSuit(t *testing.T) {
	const class = "storageClassName: s, "
	o := runImport(t, "", twoZones(dumpedVolume("pv", 5, class+once),
		dumpedClaim("large", 9, class+once+", volumeName: pv"), dumpedClaim("small", 1, class+once))...)
	if o.Volumes[0].Volume != "" || o.Volumes[1].Volume != "pv" {
		t.Errorf("got %+v", o.Volumes)
	}
}

func TestAStaticVolumeServesOneClaimUnlessItIsRecycled(t *testing.T) {
	own := app("1") + ", volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: " + claimSpec(1, "storageClassName: s, "+once) + "}}}]"
	for _, binding := range []string{waiting, ""} {
		for policy, want := range map[string]float64{"Retain": 1, "Recycle": 3} {
			volume := dumpedVolume("pv", 1, "storageClassName: s, persistentVolumeReclaimPolicy: "+policy+", "+once)
			job := fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: j%%d}, spec: {ttlSecondsAfterFinished: 0, `+
				`template: {spec: {restartPolicy: Never, %s}}}}`, own)
			o := runImport(t, "import.duration = '1m'", twoZones(dumpedClass(noDriver, binding), volume,
				fmt.Sprintf(job, 0), fmt.Sprintf(job, 1), fmt.Sprintf(job, 2))...)
			if got := o.Number("pods_started"); got != want || !strings.HasSuffix(o.Volumes[0].Claim, "-v") {
				t.Errorf("%s, %q: %v pods started, want %v; %+v", policy, binding, got, want, o.Volumes)
			}
		}
	}
}

func TestPodsShareAClaimAsItsAccessModeAllows(t *testing.T) {
	// Each pod fills a node, and all four nodes are in one zone.
	const pool = "nodes.w = { count = 4, cpu = 1, memory = '8Gi', zones = ['a'] }"
	for _, c := range []struct {
		provisioner, mode string
		started           float64
		reason            string
	}{
		{"nfs.csi.k8s.io", "ReadWriteMany", 3, ""},
		{"nfs.csi.k8s.io", "ReadWriteOncePod", 1, "serves one pod at a time"},
		{"ebs.csi.aws.com", "ReadWriteOnce", 1, "is still attached to node"},
		{"rancher.io/local-path", "ReadWriteOnce", 1, "Where that allows, 1 Insufficient cpu"},
	} {
		o := runImport(t, pool, dumpedClass(c.provisioner, waiting), dumpedSet("Deployment", "web", "replicas: 3", mounting("c")),
			dumpedClaim("c", 1, "storageClassName: s, accessModes: ["+c.mode+"]"))
		if o.Number("pods_started") != c.started || o.Number("volumes_provisioned") != 1 ||
			c.reason != "" && !strings.Contains(o.Unstarted[0].Reason, c.reason) {
			t.Errorf("%s, %s: %v pods started; %+v", c.provisioner, c.mode, o.Number("pods_started"), o.Unstarted)
		}
	}
}

func TestASelectedNodeIsHonoured(t *testing.T) {
	for _, node := range []string{"n1", "n2"} {
		claim := strings.Replace(dumpedClaim("c", 1, "storageClassName: s, "+once),
			"name: c", "name: c, annotations: {volume.kubernetes.io/selected-node: "+node+"}", 1)
		o := runImport(t, "", twoZones(dumpedClass("rancher.io/local-path", waiting), claim, dumpedPod("p", mounting("c"), ""))...)
		if got := o.Pod("p").Node; got != node || o.Volumes[0].Node != node {
			t.Errorf("the pod is on %q, want %s; %+v", got, node, o.Volumes)
		}
	}
}

func TestTheScopeOfAProvisioner(t *testing.T) {
	const unknown = "disk.example.com"
	made := func(affinity string) string {
		return dumpedVolume("old", 1, "storageClassName: s, claimRef: {uid: u}, "+affinity)
	}
	for name, c := range map[string]struct{ provisioner, more, object, where, warning string }{
		"a cloud disk":     {provisioner: "pd.csi.storage.gke.io", where: "a/"},
		"an in-tree one":   {provisioner: "kubernetes.io/aws-ebs", where: "a/"},
		"a redundant one":  {provisioner: "disk.csi.azure.com", more: "parameters: {skuName: Premium_ZRS}", where: "/"},
		"Rook's Ceph":      {provisioner: "rook-ceph.rbd.csi.ceph.com", where: "/"},
		"no room reported": {provisioner: "topolvm.io", where: "a/n1", warning: "taken to be unlimited"},
		"zonal volumes":    {provisioner: unknown, object: made(reachedFrom("example.com/zone", "b")), where: "a/", warning: "from one zone"},
		"local volumes":    {provisioner: unknown, object: made(reachedFrom("kubernetes.io/hostname", "n9")), where: "a/n1", warning: "from one node"},
		"nothing to go by": {provisioner: unknown, where: "/", warning: "from every node"},
	} {
		o := runImport(t, "", zonedNode("n1", "a", ""), dumpedClass(c.provisioner, waiting+", "+c.more), c.object,
			dumpedClaim("c", 1, "storageClassName: s, "+once), dumpedPod("p", mounting("c"), ""))
		v := o.Volumes[0]
		if got := warningsOf(o); v.Zone+"/"+v.Node != c.where || !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("%s: got %+v, and the warnings %q", name, v, got)
		}
	}
}

func TestWhereCapacityComesFrom(t *testing.T) {
	// In each, n1 has 5 GiB free and n2 has 25. So one claim of 20 fits, and the next does not.
	capacity := `{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: %s}, storageClassName: s, ` +
		`nodeTopology: {matchLabels: {kubernetes.io/hostname: %[1]s}}, capacity: %dGi}`
	report := `{apiVersion: carina.storage.io/v1beta1, kind: NodeStorageResource, metadata: {name: %s}, ` +
		`status: {allocatable: {carina.storage.io/carina-vg-ssd: "%d"}}}`
	annotated := func(name string, gib int) string {
		return zonedNode(name, "a", fmt.Sprintf(`annotations: {capacity.topolvm.io/00default: "%d", capacity.topolvm.io/ssd: "%[1]d"}`, gib<<30))
	}
	for reason, objects := range map[string][]string{
		"did not have enough free storage": twoZones(dumpedClass("lvm.example.com", waiting),
			fmt.Sprintf(capacity, "n1", 5), fmt.Sprintf(capacity, "n2", 25)),
		"node storage resource insufficient": twoZones(fmt.Sprintf(report, "n1", 5), fmt.Sprintf(report, "n2", 25),
			dumpedClass("carina.storage.io", waiting+", parameters: {carina.storage.io/disk-group-name: ssd}")),
		"out of VG free space": {dumpedClass("topolvm.io", waiting), annotated("n1", 5), annotated("n2", 25)},
	} {
		set := "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}, spec: " + claimSpec(20, "storageClassName: s, "+once) + "}]"
		o := runImport(t, "storage.report_delay = '0s'", append(objects, dumpedSet("StatefulSet", "db", set, app("1")))...)
		if o.Pod("db-0").Node != "n2" || !strings.Contains(o.Pod("db-1").Reason, reason) || o.Number("largest_volume_bytes") != 5<<30 {
			t.Errorf("%s: got %+v", reason, o.Pods)
		}
	}
}

func TestAClaimThatAStatefulSetMakesCanBeSharedAndMadeAgain(t *testing.T) {
	const events = `events = [
		{ at = "1m", do = "scale", workload = "default/db", count = 0 },
		{ at = "2m", do = "delete", workload = "default/backup" },
		{ at = "3m", do = "scale", workload = "default/db", count = 2 }]`
	set := "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, " +
		"volumeClaimTemplates: [{metadata: {name: d}, spec: " + claimSpec(1, "storageClassName: s, "+once) + "}]"
	backup := strings.ReplaceAll(dumpedSet("Deployment", "backup", "", mounting("d-db-1")), "app: a", "app: b")
	o := runImport(t, events, twoZones(dumpedClass("rancher.io/local-path", waiting), dumpedSet("StatefulSet", "db", set, app("1")), backup)...)
	var got []string
	for _, v := range o.Volumes {
		got = append(got, fmt.Sprint(v.Claim, " ", int(max(0, v.Deleted.Seconds())/60)))
	}
	// The second claim stays for as long as the other pod uses it.
	if want := []string{"d-db-0 1", "d-db-1 2", "d-db-0 0", "d-db-1 0"}; !slices.Equal(got, want) || o.Number("pods_started") != 5 {
		t.Errorf("got the claims and minutes of deletion %q, want %q; %+v", got, want, o.Pods)
	}
}

func TestAPoolsNodeReachesTheImportedVolumesOfItsZone(t *testing.T) {
	volume := dumpedVolume("pv", 1, once+", csi: {driver: ebs.csi.aws.com}, "+reachedFrom("topology.ebs.csi.aws.com/zone", "b"))
	o := runImport(t, "nodes.w = { count = 2, cpu = 4, memory = '8Gi', zones = ['a', 'b'] }",
		volume, dumpedClaim("c", 1, once+", volumeName: pv"), dumpedPod("p", mounting("c"), ""))
	if got := o.Pod("p").Node; got != "w-1" {
		t.Errorf("the pod is on %q", got)
	}
}

func TestInTreeVolumesCountUnderTheirCSIDriver(t *testing.T) {
	limit := `{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n1}, spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: 2}}]}}`
	o := runImport(t, "", zonedNode("n1", "a", ""), limit, dumpedClass("kubernetes.io/aws-ebs", waiting),
		dumpedPod("inline", app("1")+", nodeName: n1, volumes: [{name: v, awsElasticBlockStore: {volumeID: x}}]", ""),
		dumpedVolume("pv", 1, once+", awsElasticBlockStore: {volumeID: z}"),
		strings.Replace(dumpedClaim("old", 1, "volumeName: pv"), "spec:", "status: {phase: Bound}, spec:", 1),
		dumpedPod("bound", mounting("old")+", nodeName: n1", ""),
		dumpedClaim("new", 1, "storageClassName: s, "+once), dumpedPod("p", mounting("new"), ""))
	if reason := o.Pod("p").Reason; !strings.Contains(reason, "exceed max volume count") {
		t.Errorf("got %q", reason)
	}
}
