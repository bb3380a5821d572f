{{- /* A series is born with its first count, and increase() alone would miss that one. */}}
{{- define "sparkfit.rose" -}}
increase({{ . }}[10m]) > 0
or ({{ . }} > 0 unless {{ . }} offset 10m)
{{- end }}

{{- if .Values.monitoring.alerts -}}
{{- $ours := printf `job="%s-metrics",namespace=%q` (include "sparkfit.name" .) .Release.Namespace }}
{{- $hooks := `name=~".+[.]sparkfit[.]dev"` -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "sparkfit.monitoringMetadata" . | nindent 2 }}
spec:
  groups:
    - name: sparkfit
      rules:
        - alert: SparkfitFailingOpen
          expr: |
            count by (name) (
              {{- include "sparkfit.rose" (printf "apiserver_admission_webhook_fail_open_count{%s}" $hooks) | nindent 14 }}
            )
          labels:
            severity: warning
          annotations:
            summary: The API server got no answer from sparkfit, and admitted Spark objects unjudged.
        - alert: SparkfitFailingClosed
          expr: |
            count by (name) (
              {{- include "sparkfit.rose" (printf `apiserver_admission_webhook_rejection_count{%s,error_type="calling_webhook_error"}` $hooks) | nindent 14 }}
            )
          labels:
            severity: critical
          annotations:
            summary: The API server got no answer from sparkfit, and refused new Spark submissions.
        - alert: SparkfitDown
          expr: absent(up{ {{- $ours -}} } == 1)
          for: 5m
          labels:
            severity: {{ ternary "critical" "warning" (and .Values.failClosed (ne .Values.mode "warn")) }}
          annotations:
            summary: No sparkfit replica answers Prometheus.
        - alert: SparkfitCertificateExpiring
          expr: sparkfit_certificate_expiry_timestamp_seconds{ {{- $ours -}} } - time() < {{ .Values.monitoring.expiryWarningHours }} * 3600
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: A replica's certificate has not been renewed, or it has none.
        - alert: SparkfitCertificateFailing
          expr: rate(sparkfit_certificate_failures_total{ {{- $ours -}} }[5m]) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: A replica cannot load, renew or publish its certificate. Its log says why.
        - alert: SparkfitLookupsFailing
          expr: sum by (resource) (rate(sparkfit_lookup_failures_total{ {{- $ours -}} }[5m])) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: sparkfit cannot read from the API server, and judges on partial facts.
        - alert: SparkfitWatchStale
          expr: max by (resource) (sparkfit_watch_stale{ {{- $ours -}} }) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A watch is failing, so verdicts rest on what sparkfit saw last.
        - alert: SparkfitSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(sparkfit_review_duration_seconds_bucket{ {{- $ours -}} }[5m]))) > 0.5
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The slowest 1% of reviews take over half a second.
{{- end }}
