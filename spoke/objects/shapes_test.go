package objects_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// shapes has a family of manifests for each kind. Of the alternatives in <a|b>, one is taken.
var shapes = map[string]string{
	"ServiceAccount": `apiVersion: v1
<|imagePullSecrets: [{name: a}]|imagePullSecrets: [{name: b}, {name: a}]>
<|automountServiceAccountToken: false>`,

	"ConfigMap": `apiVersion: v1
<|data: {}|data: {a: "1"}|data: {a: "2", b: "3"}>
<|binaryData: {c: AAAA}>
<|immutable: true|immutable: false>`,

	"NetworkPolicy": `apiVersion: networking.k8s.io/v1
spec:
  podSelector: <{}|{matchLabels: {app: web}}>
  <|ingress: [{}]|ingress: [{ports: [{port: 80}]}]>
  <|egress: [{}]|egress: [{ports: [{port: 53, protocol: UDP}]}]>
  <||policyTypes: [Ingress]|policyTypes: [Ingress, Egress]>`,

	"Service": `apiVersion: v1
spec:
  selector: {app: web}
  <|type: ClusterIP|type: NodePort|type: LoadBalancer|clusterIP: None` +
		`|type: NodePort;externalTrafficPolicy: Local|type: LoadBalancer;externalTrafficPolicy: Local` +
		`|type: LoadBalancer;allocateLoadBalancerNodePorts: false|type: ExternalName;externalName: example.com>
  <|sessionAffinity: None|sessionAffinity: ClientIP` +
		`|sessionAffinity: ClientIP;sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}>
  <||internalTrafficPolicy: Local>
  <|||ipFamilyPolicy: PreferDualStack>
  ports:
  - {name: <http|web>, port: <80|81><|, targetPort: 8080|, targetPort: http>}
  <|- {name: dns, port: 53}|- {name: dns, port: 53, protocol: UDP}>`,

	"Deployment": `apiVersion: apps/v1
spec:
  replicas: 0
  <|strategy: {}|strategy: {type: Recreate}|strategy: {type: RollingUpdate}|strategy: {rollingUpdate: {maxSurge: 2}}>
  <|revisionHistoryLimit: 2>
  <|minReadySeconds: 1>` + podShape,

	"DaemonSet": `apiVersion: apps/v1
spec:
  <|updateStrategy: {type: OnDelete}|updateStrategy: {rollingUpdate: {maxUnavailable: 2}}` +
		`|updateStrategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}>` + podShape,

	"HorizontalPodAutoscaler": `apiVersion: autoscaling/v2
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: other}
  maxReplicas: <3|4>
  <|minReplicas: 2>
  <|metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}]>
  <|behavior: {}|behavior: {scaleDown: {stabilizationWindowSeconds: 60}}|behavior: {scaleUp: {selectPolicy: Min}}` +
		`|behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 30}]}}>`,

	"PodDisruptionBudget": `apiVersion: policy/v1
spec:
  selector: <{}|{matchLabels: {app: web}}>
  <maxUnavailable: 1|minAvailable: 50%>
  <|unhealthyPodEvictionPolicy: AlwaysAllow>`,

	"Ingress": `apiVersion: networking.k8s.io/v1
spec:
  <|ingressClassName: edge|ingressClassName: usual>
  defaultBackend: <{service: {name: web, port: {number: 80}}}|{service: {name: web, port: {name: http}}}` +
		`|{resource: {kind: Bucket, name: web}}>
  <|tls: [{secretName: web}]>`,
}

// podShape selects no node, so that no pod runs.
const podShape = `
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}<|, annotations: {a: b}>}
    spec:
      nodeSelector: {node: none}
      <|hostNetwork: true>
      <|dnsPolicy: Default>
      <|serviceAccountName: a|serviceAccountName: b>
      <|securityContext: {}|securityContext: {runAsNonRoot: true}>
      <|initContainers: [{name: init, image: busybox}]|initContainers: [{name: init, image: "busybox:1"}]>
      volumes:
      - {name: data<|, emptyDir: {}|, secret: {secretName: s}|, configMap: {name: c}|, configMap: {name: d}` +
	`|, hostPath: {path: /data}|, projected: {sources: [{serviceAccountToken: {path: t}}]}>}
      containers:
      - name: web
        image: <nginx|nginx:latest|nginx:1.27|nginx:1.28|localhost:5000/nginx>
        <|securityContext: {}|securityContext: {runAsUser: 1}|securityContext: {capabilities: {drop: [ALL]}}>
        <|||imagePullPolicy: Never>
        <|ports: [{containerPort: 80}]|ports: [{containerPort: 81, protocol: UDP}]>
        <|env: [{name: A, value: b}]|env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]>
        <|resources: {}|resources: {limits: {cpu: "0.5"}}|resources: {requests: {memory: 1Gi}}>
        <|readinessProbe: {httpGet: {port: 80}}|readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 3}>
        <|lifecycle: {preStop: {httpGet: {port: 80}}}|lifecycle: {preStop: {exec: {command: [sync]}}}>`

var alternatives = regexp.MustCompile(`<[^>]*>`)

// choices picks one manifest of a family: a number for each set of alternatives.
type choices []int

// edit returns choices that differ in a few places, or for nil ones a first set.
func (c choices) edit(random *rand.Rand, shape string) choices {
	count := len(alternatives.FindAllString(shape, -1))
	if c == nil || random.IntN(4) == 0 {
		next := make(choices, count)
		for i := range next {
			next[i] = random.Int()
		}
		return next
	}
	next := slices.Clone(c)
	for range 1 + random.IntN(2) {
		next[random.IntN(count)] = random.Int()
	}
	return next
}

// fill returns the manifest. A semicolon begins another field of the spec.
func (c choices) fill(shape string) string {
	i := -1
	return alternatives.ReplaceAllStringFunc(shape, func(match string) string {
		i++
		options := strings.Split(strings.Trim(match, "<>"), "|")
		return strings.ReplaceAll(options[c[i]%len(options)], ";", "\n  ")
	})
}
