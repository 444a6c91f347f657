package kubeletlog

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

// Each shape has the messages of the eight probes of shop/web, in their order.
var shapes = map[string][]string{
	"2016": {
		`SyncLoop (ADD, "api"): "web_shop(u1)"`,
		`Need to restart pod infra container for "web_shop(u1)" because it is not found`,
		`GenericPLEG: u1/aa: non-existent -> running`,
		`SyncLoop (PLEG): "web_shop(u1)", event: &pleg.PodLifecycleEvent{ID:"u1", Type:"ContainerStarted", Data:"aa"}`,
		`Event(api.ObjectReference{Kind:"Pod", Namespace:"shop", Name:"web", UID:"u1", APIVersion:"v1"}): type: 'Normal' reason: 'Started' Started container with docker id bb`,
		`GenericPLEG: u1/bb: exited -> running`,
		`SyncLoop (PLEG): "web_shop(u1)", event: &pleg.PodLifecycleEvent{ID:"u1", Type:"ContainerStarted", Data:"bb"}`,
		`Status for pod "web_shop(u1)" updated successfully: {status:{Phase:Running Conditions:[]} version:2}`,
	},
	"1.24": {
		`"SyncLoop ADD" source="api" pods=[shop/web]`,
		`"No sandbox for pod can be found. Need to start a new one" pod="shop/web"`,
		`"GenericPLEG" podUID=u1 containerID="aa" oldState=non-existent newState=running`,
		`"SyncLoop (PLEG): event for pod" pod="shop/web" event=&{ID:u1 Type:ContainerStarted Data:aa}`,
		`"Event occurred" object="shop/web" fieldPath="spec.containers{c}" kind="Pod" apiVersion="v1" type="Normal" reason="Started" message="Started container c"`,
		`"GenericPLEG" podUID=u1 containerID="bb" oldState=non-existent newState=running`,
		`"SyncLoop (PLEG): event for pod" pod="shop/web" event=&{ID:u1 Type:ContainerStarted Data:bb}`,
		`"Status for pod updated successfully" pod="shop/web" statusVersion=2 status={Phase:Running Conditions:[]}`,
	},
	"1.31": {
		`"SyncLoop ADD" source="api" pods=["shop/web"]`,
		`"No sandbox for pod can be found. Need to start a new one" pod="shop/web"`,
		`"GenericPLEG" podUID="u1" containerID="aa" oldState="non-existent" newState="running"`,
		`"SyncLoop (PLEG): event for pod" pod="shop/web" event={"ID":"u1","Type":"ContainerStarted","Data":"aa"}`,
		`"Event occurred" object="shop/web" kind="Pod" apiVersion="v1" type="Normal" reason="Started" message="Started container c"`,
		`"GenericPLEG" podUID="u1" containerID="bb" oldState="non-existent" newState="running"`,
		`"SyncLoop (PLEG): event for pod" pod="shop/web" event={"ID":"u1","Type":"ContainerStarted","Data":"bb"}`,
		`"Status for pod updated successfully" pod="shop/web" statusVersion=2 status={"phase":"Running","conditions":[]}`,
	},
	"JSON": {
		`"msg":"SyncLoop ADD","source":"api","pods":[{"name":"web","namespace":"shop"}]`,
		`"msg":"No sandbox for pod can be found. Need to start a new one","pod":{"name":"web","namespace":"shop"}`,
		`"msg":"GenericPLEG","podUID":"u1","containerID":"aa","oldState":"non-existent","newState":"running"`,
		`"msg":"SyncLoop (PLEG): event for pod","pod":{"name":"web","namespace":"shop"},"event":{"ID":"u1","Type":"ContainerStarted","Data":"aa"}`,
		`"msg":"Event occurred","object":{"name":"web","namespace":"shop"},"kind":"Pod","reason":"Started"`,
		`"msg":"GenericPLEG","podUID":"u1","containerID":"bb","oldState":"non-existent","newState":"running"`,
		`"msg":"SyncLoop (PLEG): event for pod","pod":"shop/web","event":{"ID":"u1","Type":"ContainerStarted","Data":"bb"}`,
		`"msg":"Status for pod updated successfully","pod":{"name":"web","namespace":"shop"},"status":{"phase":"Running"}`,
	},
}

var origin = time.Date(2019, 8, 20, 23, 59, 57, 396896000, time.UTC)

func second(n int) startup.Time { return startup.Time(origin.UnixNano()) + startup.Time(n)*1e9 }

// logOf logs a message each second from the origin, and so across midnight.
func logOf(prefix string, messages ...string) string {
	var b strings.Builder
	for i, message := range messages {
		at := origin.Add(time.Duration(i) * time.Second)
		if strings.HasPrefix(message, `"msg"`) {
			fmt.Fprintf(&b, `%s{"ts":%d.896,"caller":"x.go:1",%s}`+"\n", prefix, at.UnixMilli(), message)
		} else {
			fmt.Fprintf(&b, "%sI%s    3880 x.go:1] %s\n", prefix, at.Format("0102 15:04:05.000000"), message)
		}
	}
	return b.String()
}

func readText(t testing.TB, log string, options Options) *Result {
	t.Helper()
	options.Stdin = strings.NewReader(log)
	result, err := Read(context.Background(), []string{"-"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wholePod() *startup.Pod {
	pod := &startup.Pod{Namespace: "shop", Name: "web", UID: "u1"}
	for probe := range record.NumProbes {
		pod.At[probe] = second(int(probe))
	}
	return pod
}

func TestEveryShapeUnderEveryPrefix(t *testing.T) {
	for prefix, node := range map[string]string{
		"":                                   "stdin",
		"Aug 20 23:59:57 n1 kubelet: ":       "n1",
		"août 20 23:59:57 n1 k3s[3880]: ":    "n1",
		"ao\xfbt 20 23:59:57 n1 k3s[3880]: ": "n1",
		" 8月 20 23:59:57.396 n1 kubenswrapper[3880]: ":    "n1",
		"Aug 20 23:59:57 kubelet[3880]: ":                 "stdin",
		"2019-08-20T23:59:57+0000 n1 kubelet[3880]: ":     "n1",
		"<30>1 2019-08-20T23:59:57Z n1 kubelet 3880 - - ": "n1",
	} {
		for name, messages := range shapes {
			got := readText(t, logOf(prefix, messages...), Options{Year: 2019})
			want := startup.Set{{Node: node, Test: "all", Pods: []*startup.Pod{wholePod()}}}
			if diff := cmp.Diff(want, got.Set); diff != "" || len(got.Warnings) > 0 {
				t.Errorf("%s after %q: %q\n%s", name, prefix, got.Warnings, diff)
			}
		}
	}
}

// outline gives each pod as its name, its UID, and the second of each probe.
func outline(set startup.Set) []string {
	var pods []string
	for _, g := range set {
		for _, p := range g.Pods {
			text := fmt.Sprintf("%s %s(%s)", g.Test, p.Name, p.UID)
			for _, at := range p.At {
				if at == 0 {
					text += " -"
				} else {
					text += fmt.Sprint(" ", (at-second(0))/1e9)
				}
			}
			pods = append(pods, text)
		}
	}
	return pods
}

func TestFollowingPods(t *testing.T) {
	old, now := shapes["2016"], shapes["1.31"]
	other := strings.ReplaceAll
	restarted := func(log string, fromLine int) string {
		lines := strings.SplitAfter(log, "\n")
		return strings.Join(lines[:fromLine], "") + other(strings.Join(lines[fromLine:], ""), " 3880 ", " 3999 ")
	}
	for name, c := range map[string]struct {
		log   string
		tests []string
		want  []string
	}{
		"lists of several pods or none, and other sources": {
			log: logOf("", `SyncLoop (ADD, "api"): ""`, `SyncLoop (ADD, "file"): "s_x(9)"`, `SyncLoop (ADD, "api"): "a_x(1), b_x(2)"`,
				`"SyncLoop ADD" source="api" pods=[x/c x/d]`, `"SyncLoop ADD" source="api" pods=["x/e","x/f"]`, `"SyncLoop ADD" source="api" pods=[]`,
				`"SyncLoop ADD" source="file" pods=["x/t"]`, `"msg":"SyncLoop ADD","source":"api","pods":[{"name":"g","namespace":"x"},{"name":"h","namespace":"x"}]`),
			want: []string{"all s(9) 1 - - - - - - -", "all a(1) 2 - - - - - - -", "all b(2) 2 - - - - - - -", "all c() 3 - - - - - - -", "all d() 3 - - - - - - -",
				"all e() 4 - - - - - - -", "all f() 4 - - - - - - -", "all t() 6 - - - - - - -", "all g() 7 - - - - - - -", "all h() 7 - - - - - - -"},
		},
		"a plain message in JSON": {
			log:  logOf("", `"msg":"SyncLoop (ADD, \"api\"): \"a_x(1)\"\n"`),
			want: []string{"all a(1) 0 - - - - - - -"},
		},
		"only the first of each counts": {
			log:  logOf("", old[0], other(old[7], "Running", "Pending"), old[3], old[4], old[6], other(old[6], "bb", "cc"), old[4], old[7], old[7], old[1]),
			want: []string{"all web(u1) 0 - - 2 3 - 4 7"},
		},
		"a restarted kubelet sees the same sandbox again": {
			log:  restarted(logOf("", now[0], now[1], now[3], now[0], now[3], now[6], now[7]), 3),
			want: []string{"all web(u1) 0 1 - 2 - - 5 6"},
		},
		"a restarted kubelet hears again of a finished pod": {
			log:  restarted(logOf("", now[0], now[1], now[3], now[0]), 3),
			want: []string{"all web(u1) 0 1 - 2 - - - -"},
		},
		"a new pod takes an old name": {
			log:  logOf("", now[0], now[1], now[3], now[0], now[1], other(now[2], "u1", "u2"), other(now[3], "u1", "u2"), now[7]),
			want: []string{"all web(u1) 0 1 - 2 - - - -", "all web(u2) 3 4 5 6 - - - 7"},
		},
		"the sandbox line comes before the volumes too, and after a restart": {
			log:  logOf("", now[0], now[1], "mounted", now[1], now[3], now[1], now[6]),
			want: []string{"all web(u1) 0 3 - 4 - - 6 -"},
		},
		"an old kubelet repeats that line only when it tries again": {
			log:  logOf("", old[0], old[1], old[1], old[3]),
			want: []string{"all web(u1) 0 1 - 3 - - - -"},
		},
		"a static pod and its mirror": {
			log:  logOf("", other(now[0], "api", "file"), now[1], now[0], other(now[0], "ADD", "REMOVE"), now[0], now[3], now[7]+` podUID="mirror"`),
			want: []string{"all web(u1) 0 1 - 5 - - - 6"},
		},
		"a static pod and its mirror, in an old log": {
			log:  logOf("", other(old[0], "api", "http"), other(old[0], "u1", "mirror"), old[1], old[3], other(old[7], "u1", "mirror")),
			want: []string{"all web(u1) 0 2 - 3 - - - 4"},
		},
		"the mirror is heard of first": {
			log:  logOf("", now[0], other(now[0], "api", "file"), now[1], now[3]),
			want: []string{"all web(u1) 1 2 - 3 - - - -"},
		},
		"cadvisor is skipped, but not its neighbour": {
			log: logOf("", `SyncLoop (ADD, "api"): "cadvisor_x(u2), web_shop(u1)"`, other(old[2], "u1", "u2"),
				other(other(old[3], "u1", "u2"), "web", "cadvisor"), old[4]+" cadvisor"),
			want: []string{"all web(u1) 0 - - - - - - -"},
		},
		"a test starts at its first pod_config_change, with fresh counts": {
			log:   logOf("", old[2], old[0], old[3], old[4], old[5], old[0], old[6], old[7]),
			tests: []string{"b=Aug 21 00:00:03.5", "a=2019-08-21T00:00:00Z"},
			want:  []string{"a web(u1) 1 - - 2 - - - -", "b web(u1) 5 - - 6 - - - -"},
		},
	} {
		tests, err := ParseTests(c.tests)
		if err != nil {
			t.Fatal(err)
		}
		got := readText(t, c.log, Options{Year: 2019, Tests: tests})
		if diff := cmp.Diff(c.want, outline(got.Set)); diff != "" || got.Files[0].Skipped.Total() > 0 {
			t.Errorf("%s: skipped %+v\n%s", name, got.Files[0].Skipped, diff)
		}
	}
}

func TestPulls(t *testing.T) {
	observed := func(from, to string) string {
		return `"Observed pod startup duration" pod="shop/web" podStartSLOduration=-9.223372033e+09 podStartE2EDuration="2.9s" ` +
			`firstStartedPulling="` + from + `" lastFinishedPulling="` + to + `"`
	}
	event := func(reason string) string { return strings.ReplaceAll(shapes["1.31"][4], "Started", reason) }
	const never = "0001-01-01 00:00:00 +0000 UTC"
	for _, c := range []struct {
		messages []string
		want     time.Duration
	}{
		{[]string{observed("2019-08-20 23:59:57.5 +0000 UTC m=+1.5", "2019-08-20 23:59:59 +0000 UTC m=+3")}, 1500 * time.Millisecond},
		{[]string{observed(never, never)}, 0},
		{[]string{observed("2019-08-20 23:59:57.5 +0000 UTC m=+1.5", never)}, 0},
		{[]string{observed(never, "2019-08-20 23:59:57.5 +0000 UTC m=+1.5")}, 0},
		{[]string{event("Pulling"), "noise", event("Pulled"), event("Started"), event("Pulling"), event("Pulled")}, 2 * time.Second},
		{[]string{event("Pulled"), event("Started")}, 0},
	} {
		got := readText(t, logOf("", append(shapes["1.31"][:1:1], c.messages...)...), Options{Year: 2019})
		if took := got.Set[0].Pods[0].Pull.Took(); took != c.want {
			t.Errorf("%q: the pull took %v, want %v", c.messages, took, c.want)
		}
	}
}

func newestFirst(log string) string {
	lines := strings.SplitAfter(log, "\n")
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

func TestNewestFirstIsReadAsOldestFirst(t *testing.T) {
	for name, messages := range shapes {
		for _, pods := range []int{1, maxPending/len(messages) + 100} {
			var all []string
			for i := range pods {
				renamed := strings.NewReplacer("web", fmt.Sprint("web-", i), "u1", fmt.Sprint("u", i))
				all = append(all, strings.Split(renamed.Replace(strings.Join(messages, "\n")), "\n")...)
			}
			log := logOf("", all...)
			want, got := readText(t, log, Options{Year: 2019}), readText(t, newestFirst(log), Options{Year: 2019})
			if !reflect.DeepEqual(want.Set, got.Set) || len(got.Warnings) > 0 {
				t.Errorf("%d pods of %s differ, with warnings %q", pods, name, got.Warnings)
			}
		}
	}
}

func TestRenamedHosts(t *testing.T) {
	now := shapes["1.31"]
	db := strings.ReplaceAll(now[0], "web", "db")
	// The first two lines are from the host "box", and the rest from another.
	moved := func(host, process string, messages ...string) string {
		lines := strings.SplitAfter(logOf("Aug 20 23:59:57 box kubelet: ", messages...), "\n")
		return strings.Join(lines[:2], "") + strings.NewReplacer("box", host, "3880", process).Replace(strings.Join(lines[2:], ""))
	}
	for name, c := range map[string]struct {
		log         string
		nodes, pods int
	}{
		"it gains a domain":         {moved("box.example.test", "3880", now[0], now[1], db, now[3]), 1, 2},
		"a pod goes on":             {moved("n1", "3880", now...), 1, 1},
		"a pod goes on later":       {moved("n1", "3880", now[0], now[1], db, now[3]), 1, 2},
		"another process":           {moved("n1", "3999", now...), 2, 2},
		"a clone with the same pid": {moved("n1", "3880", now[0], now[1], now[0], now[1], now[3]), 2, 2},
	} {
		got := readText(t, c.log, Options{Year: 2019, Node: "box.example.test"})
		if len(got.Set) != 1 {
			t.Errorf("%s: --node gives %d nodes", name, len(got.Set))
		}
		got = readText(t, c.log, Options{Year: 2019})
		isWarned := strings.Contains(fmt.Sprint(got.Warnings), "renamed")
		if d := got.Set.Digest(); d.Nodes != c.nodes || d.Pods != c.pods || isWarned != (c.nodes == 1) {
			t.Errorf("%s: %d pods on %d nodes, with warnings %q", name, d.Pods, d.Nodes, got.Warnings)
		}
	}
}

func TestAClockThatIsSetBack(t *testing.T) {
	log := strings.ReplaceAll(logOf("", shapes["1.31"]...), "0821 00:", "0820 22:")
	got := readText(t, log, Options{Year: 2019})
	if !strings.Contains(fmt.Sprint(got.Warnings), "go back in time: 1") {
		t.Errorf("the warnings are %q", got.Warnings)
	}
}
