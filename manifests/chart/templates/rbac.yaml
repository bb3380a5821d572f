{{- $name := include "sparkfit.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
rules:
  # A submission's driver pod and its executor template.
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, limitranges, resourcequotas, namespaces, nodes]
    verbs: [list, watch]
  {{- if and .Values.rescue (ne .Values.mode "warn") }}
  # To raise the memory limit of the executors that outlive an OOM kill.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  {{- end }}
  {{- if dig "usageIntervalSeconds" 30 .Values.AsMap }}
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies]
    verbs: [list, watch]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies/status]
    verbs: [patch]
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [get, list, watch, create, update, delete]
  {{- if eq .Values.certificate.source "builtIn" }}
  # To keep the caBundle right.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
