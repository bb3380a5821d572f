{{- if or .Values.monitoring.serviceMonitor .Values.monitoring.alerts -}}
# Apart from the webhook's Service, whose type may expose it outside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sparkfit.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "sparkfit.selector" . | nindent 4 }}
  ports:
    - name: admin
      port: {{ .Values.adminPort }}
---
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
      # Or Prometheus would put sparkfit's own namespace in place of the jobs'.
      honorLabels: true
{{- end }}
