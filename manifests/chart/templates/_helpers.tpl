{{- define "sparkfit.name" -}}
{{- ternary .Release.Name (printf "%s-sparkfit" .Release.Name) (contains "sparkfit" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "sparkfit.selector" -}}
app.kubernetes.io/name: sparkfit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sparkfit.labels" -}}
{{ include "sparkfit.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of a namespaced object that is named after the release. */}}
{{- define "sparkfit.metadata" -}}
name: {{ include "sparkfit.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "sparkfit.labels" . | nindent 2 }}
{{- end }}

{{/* The name that the API server expects in the certificate. */}}
{{- define "sparkfit.dnsName" -}}
{{ include "sparkfit.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* Each source has its own Secret, so that changing the source never mixes two formats. */}}
{{- define "sparkfit.secretName" -}}
{{- if eq .Values.certificate.source "builtIn" -}}
{{ include "sparkfit.name" . }}-certificates
{{- else if eq .Values.certificate.source "certManager" -}}
{{ include "sparkfit.name" . }}-tls
{{- else -}}
{{ required "certificate.source=ownSecret needs certificate.secretName" .Values.certificate.secretName }}
{{- end -}}
{{- end }}

{{- define "sparkfit.monitoringMetadata" -}}
name: {{ include "sparkfit.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- merge (include "sparkfit.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml | nindent 2 }}
{{- end }}
