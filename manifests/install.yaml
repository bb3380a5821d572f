---
# Source: sparkfit/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
    pod-security.kubernetes.io/enforce: restricted

---
# Source: sparkfit/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
spec:
  # Neither a single replica nor a broken one may block a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: sparkfit
      app.kubernetes.io/instance: "sparkfit"

---
# Source: sparkfit/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
---
# Source: sparkfit/templates/built-in-certificates.yaml
# The replicas fill this in. It is part of the release so that uninstalling removes the keys.
apiVersion: v1
kind: Secret
metadata:
  name: sparkfit-certificates
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
type: Opaque
---
# Source: sparkfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
rules:
  # A submission's driver pod and its executor template.
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas, namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies]
    verbs: [list, watch]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies/status]
    verbs: [patch]
  # To keep the caBundle right.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [sparkfit]
    verbs: [get, list, watch, patch]
---
# Source: sparkfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sparkfit
subjects:
  - kind: ServiceAccount
    name: sparkfit
    namespace: "sparkfit"

---
# Source: sparkfit/templates/built-in-certificates.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [sparkfit-certificates]
    verbs: [get, list, watch, create, update, patch]
---
# Source: sparkfit/templates/built-in-certificates.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sparkfit
subjects:
  - kind: ServiceAccount
    name: sparkfit
    namespace: "sparkfit"

---
# Source: sparkfit/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
  ports:
    - name: https
      port: 443
      targetPort: https

---
# Source: sparkfit/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: sparkfit
      app.kubernetes.io/instance: "sparkfit"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: sparkfit
        app.kubernetes.io/name: sparkfit
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: sparkfit
      terminationGracePeriodSeconds: 25
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sparkfit
          image: "sparkfit:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=0.0.0.0:10250
            - --admin-listen=0.0.0.0:8080
            - --shutdown-delay=5s
            - --tls-secret=sparkfit/sparkfit-certificates
            - --tls-name=sparkfit.sparkfit.svc
            - --tls-lifetime=2160h
            - --ca-lifetime=43800h
            - --webhook-configuration=sparkfit
          ports:
            - name: https
              containerPort: 10250
            - name: admin
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: admin
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: admin
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sparkfit
              app.kubernetes.io/instance: "sparkfit"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sparkfit
              app.kubernetes.io/instance: "sparkfit"

---
# Source: sparkfit/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: executors.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: drivers.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: driver
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: resizes.sparkfit.dev
    objectSelector:
      matchExpressions:
      - key: spark-role
        operator: In
        values:
        - driver
        - executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods/resize
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: submissions.sparkfit.dev
    matchConditions:
    - expression: has(object.data) && 'spark.properties' in object.data
      name: holds-spark-settings
    - expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,
        has(o.kind) && o.kind == 'Pod')
      name: owned-by-a-pod
    - expression: '!(has(object.metadata.labels) && ''spark-role'' in object.metadata.labels
        && object.metadata.labels[''spark-role''] == ''executor'')'
      name: not-for-executors
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: applications.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - CREATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - CREATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: application-updates.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - UPDATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
---
# Source: sparkfit/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: executors.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: drivers.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: driver
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: resizes.sparkfit.dev
    objectSelector:
      matchExpressions:
      - key: spark-role
        operator: In
        values:
        - driver
        - executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods/resize
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: submissions.sparkfit.dev
    matchConditions:
    - expression: has(object.data) && 'spark.properties' in object.data
      name: holds-spark-settings
    - expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,
        has(o.kind) && o.kind == 'Pod')
      name: owned-by-a-pod
    - expression: '!(has(object.metadata.labels) && ''spark-role'' in object.metadata.labels
        && object.metadata.labels[''spark-role''] == ''executor'')'
      name: not-for-executors
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: applications.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - CREATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - CREATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: application-updates.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - UPDATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
