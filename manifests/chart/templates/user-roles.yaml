{{- $name := include "sparkfit.name" . -}}
# Whoever may view a namespace may read its jobs' records.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-view
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [get, list, watch]
---
# A namespace's admins may make sparkfit forget a job. Writing a record would let a job pass a policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-admin
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [delete]
{{- if .Values.policiesReadableByAll }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-policy-reader
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
rules:
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-policy-reader
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-policy-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
{{- end }}
