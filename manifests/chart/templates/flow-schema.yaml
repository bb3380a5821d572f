{{- if dig "flowSchema" true .Values.AsMap -}}
{{- $name := include "sparkfit.name" . -}}
# A submission keeps its seat in the API server while sparkfit looks up its driver pod. If the two
# shared a priority level, a burst of submissions would queue the look-ups that they wait for.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 200}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration:
    name: {{ $name }}
  # Before Kubernetes' own schema for all service accounts, at 9000.
  matchingPrecedence: 1000
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ $name }}
            namespace: {{ .Release.Namespace | quote }}
      resourceRules:
        - apiGroups: [""]
          resources: [pods, configmaps]
          verbs: [get]
          namespaces: ["*"]
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, patch]
          namespaces: [{{ .Release.Namespace | quote }}]
{{- end }}
