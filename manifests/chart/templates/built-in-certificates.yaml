{{- if eq .Values.certificate.source "builtIn" -}}
{{- $name := include "sparkfit.name" . -}}
# The replicas fill this in. It is part of the release so that uninstalling removes the keys.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "sparkfit.secretName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
type: Opaque
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "sparkfit.secretName" . }}]
    verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
