{{- if .Values.monitoring.serviceMonitor -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "sparkfit.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "sparkfit.selector" . | nindent 6 }}
  endpoints:
    - port: admin
{{- end }}
