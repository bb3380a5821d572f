image:
  # No image is published: build the Dockerfile, push it, and name it here.
  repository: sparkfit
  # The chart's appVersion if empty.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# enforce, or warn: nothing is refused or repaired, and nothing fails closed.
mode: enforce

# Refuse new submissions that cannot be judged, because sparkfit is down or a look-up failed: driver
# pods, their ConfigMaps and new SparkApplications. Executors, resizes and updates always fail open.
failClosed: false

# Give more memory to the pods of a job that was OOM-killed. It also lets sparkfit resize pods.
rescue: false

# Keep a client-mode application, such as a notebook, within its policy's `application` bounds: an
# executor past them waits behind a scheduling gate. It also lets sparkfit lift that gate.
holdExecutors: false

# How often to read what Spark's pods use from the metrics API, if the cluster has one. 0 is never.
usageIntervalSeconds: 30

# Let every authenticated user read the SparkResourcePolicies, as `sparkfit check --cluster` needs.
policiesReadableByAll: false

webhooks:
  # Judge each object again after other mutating webhooks have changed it.
  validating: true
  # At least 3, since a review may spend 1.5 seconds on look-ups.
  timeoutSeconds: 5
  reinvocationPolicy: IfNeeded
  excludedNamespaces: [kube-system]
  excludeReleaseNamespace: true
  # A label selector that narrows the remaining namespaces.
  namespaceSelector: {}
  # For both webhook configurations.
  annotations: {}
  hooks:
    executors: true
    drivers: true
    resizes: true
    submissions: true
    applications: true
    # Standalone workers and Connect servers, which are only warned about.
    servers: true

# See certs/README.md.
certificate:
  # builtIn, certManager or ownSecret.
  source: builtIn
  # builtIn and certManager renew each after two thirds of its lifetime.
  lifetime: 2160h
  caLifetime: 43800h
  # certManager: your issuer ({name, kind}), in place of a self-signed CA.
  issuerRef: {}
  # ownSecret: a Secret with tls.crt and tls.key, and the PEM of the CA that signed it.
  secretName: ""
  caBundle: ""

# "::" on an IPv6 cluster.
listenAddress: 0.0.0.0
# A private GKE cluster lets the API server reach only 443 and 10250.
port: 10250
# /healthz, /readyz and /metrics, over plain HTTP.
adminPort: 8080
# For networks where the API server cannot reach pods. Change `port` too: the kubelet has 10250.
hostNetwork: false

# Give sparkfit's look-ups their own seats in the API server, so that they never queue behind the
# submissions that wait for them.
flowSchema: true

networkPolicy:
  enabled: false
  # Who may send reviews: your API servers, such as [{ipBlock: {cidr: 10.0.0.0/28}}].
  webhookFrom: []
  # Who may read /metrics. Anyone if empty.
  adminFrom: []

service:
  # ClusterIP, NodePort, LoadBalancer or ExternalName.
  type: ClusterIP
  port: 443
  externalName: ""
  annotations: {}

monitoring:
  # This and `alerts` need the Prometheus Operator's CRDs.
  serviceMonitor: false
  # Implies serviceMonitor.
  alerts: false
  # Alert when a certificate has less than this left. Keep it under a third of certificate.lifetime.
  expiryWarningHours: 168
  # What your Prometheus selects ServiceMonitors and PrometheusRules by.
  labels: {}
  # A ConfigMap with a Grafana dashboard.
  dashboard: false
  # What Grafana's sidecar selects that ConfigMap by.
  dashboardLabels:
    grafana_dashboard: "1"
  dashboardAnnotations: {}
  # The release's namespace if empty.
  dashboardNamespace: ""

replicas: 2
podDisruptionBudget: true
# How long a terminating replica goes on accepting connections, while it leaves the Service.
shutdownDelaySeconds: 5
# The server's bounds on connections and bodies are sized for this memory limit.
resources:
  requests:
    cpu: 100m
    memory: 64Mi
  limits:
    memory: 256Mi
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# If empty, replicas prefer different nodes and zones.
topologySpreadConstraints: []
podAnnotations: {}
podLabels: {}
extraArgs: []

# Render the Namespace too. For `helm template`; `helm install` has --create-namespace.
createNamespace: false
