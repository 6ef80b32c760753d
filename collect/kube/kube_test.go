package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/kube"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

func TestEachFormOfAPodReadsAlike(t *testing.T) {
	const (
		asYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: b\n    resources:\n      limits: {cpu: 2000m, memory: 1Gi}\n"
		asJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"},
	"spec": {"containers": [{"name": "b", "resources": {"limits": {"cpu": 2, "memory": "1073741824"}}}]}}`
	)
	for name, content := range map[string]string{
		"a.yaml":       "# kubectl apply -f a.yaml\n---\napiVersion: v1\nkind: Secret\n---\n" + asYAML,
		"fenced.yaml":  "```yaml\n" + strings.ReplaceAll(asYAML, " ", "\u00a0") + "```\n",
		"indented.txt": "    " + strings.ReplaceAll(asYAML, "\n", "\n    "),
		"session.txt":  "me@a:~$ oc get pod a -o yaml\n" + asYAML + "That was the pod.\nme@a:~$ exit\n",
		"list.json":    `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON + "]}",
		"two.txt":      "Starting pod ...\n" + asJSON + "\n" + asJSON,
	} {
		var cluster seen.Cluster
		file := text.File{Name: name, Text: content}
		if err := kube.Read(file, &cluster); err != nil || !kube.Holds(file) || len(cluster.Pods) != 1 {
			t.Fatalf("%s: %v, %+v", name, err, cluster)
		}
		if pod := cluster.Pods[0]; pod.OwnCPUs(pod.Containers[0]) != 2 || pod.Containers[0].MemoryRequest.V != 1<<30 {
			t.Errorf("%s: %+v", name, pod.Containers[0])
		}
	}
	for want, content := range map[string]string{
		"a.yaml:9: \"two\" is not an amount": strings.Replace(asYAML, "2000m", "two", 1),
		"a.yaml:4: this is not valid YAML":   strings.Replace(asYAML, "  name: a", "\tname: a", 1),
		"this JSON is cut off":               asJSON[:len(asJSON)-9],
		"has no spec.containers":             strings.Replace(asYAML, "spec", "Spec", 1),
	} {
		if err := kube.Read(text.File{Name: "a.yaml", Text: content}, new(seen.Cluster)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPoolsFromAWebPage(t *testing.T) {
	var cluster seen.Cluster
	file := text.File{Text: strings.ReplaceAll("NAME CONFIG UPDATED UPDATING DEGRADED\ncnf False True False 3 1 2 0 5m\n", " ", "\u00a0")}
	if err := kube.Read(file, &cluster); err != nil || !kube.Holds(file) || len(cluster.Pools) != 1 || cluster.Pools[0].Updated || cluster.Pools[0].Done.V != 2 {
		t.Errorf("%v, %+v", err, cluster.Pools)
	}
}

func TestTheStatusWinsOverTheSpecAndNoSecretIsKept(t *testing.T) {
	const inspected = `{"status": {"id": "%s", "state": "CONTAINER_%s", "resources": {"linux": {"cpusetCpus": "4-5", "cpuQuota": "0", "cpuPeriod": "100000"}}},
"info": {"pid": 7, "runtimeSpec": {"process": {"env": ["TOKEN=hidden", "PCIDEVICE_A=0000:3b:00.2"]}, "linux": {"resources": {"cpu": {"cpus": "0-7"}}}}}}
`
	var host seen.Host
	if err := kube.ReadContainers(text.File{Name: "a", Text: fmt.Sprintf(inspected+inspected, "aa", "EXITED", "bb", "RUNNING")}, &host); err != nil {
		t.Fatal(err)
	}
	c := host.Compute.Containers[0]
	if got := fmt.Sprint(len(host.Compute.Containers), c.CPUs.V, c.Limit.Known, c.Limit.V, c.Process, c.Devices[0].At); got != "1 4-5 true 0 7 a:4" || strings.Contains(fmt.Sprint(*c), "hidden") {
		t.Errorf("got %s in %+v", got, c)
	}
}
