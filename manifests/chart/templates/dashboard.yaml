{{- if .Values.monitoring.dashboard -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sparkfit.name" . }}-dashboard
  namespace: {{ .Values.monitoring.dashboardNamespace | default .Release.Namespace | quote }}
  labels:
    {{- merge (include "sparkfit.labels" . | fromYaml) (.Values.monitoring.dashboardLabels | default dict) | toYaml | nindent 4 }}
  {{- with .Values.monitoring.dashboardAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  sparkfit.json: |
    {{- .Files.Get "dashboard.json" | trim | nindent 4 }}
{{- end }}
