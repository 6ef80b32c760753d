# Made up: four pods that each request 2 CPUs and can use 8, on a node with 16.
apiVersion: v1
kind: Node
metadata: {name: worker2}
status: {capacity: {cpu: "16"}}
---
apiVersion: v1
kind: Pod
metadata: {name: a, annotations: {rocelab/peak-cpu: "8"}}
spec: {containers: [{name: main, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: b, annotations: {rocelab/peak-cpu: "8"}}
spec: {containers: [{name: main, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: c, annotations: {rocelab/peak-cpu: "8"}}
spec: {containers: [{name: main, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: d, annotations: {rocelab/peak-cpu: "8"}}
spec: {containers: [{name: main, resources: {requests: {cpu: "2"}}}]}
