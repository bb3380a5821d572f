{{- $name := include "sparkfit.name" . }}
{{- $closed := and .Values.failClosed (ne .Values.mode "warn") }}
{{- $annotations := deepCopy (.Values.webhooks.annotations | default dict) }}
{{- if eq .Values.certificate.source "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace $name) }}
{{- end }}
{{- $paths := dict "Mutating" "/mutate" }}
{{- if .Values.webhooks.validating }}
{{- $_ := set $paths "Validating" "/validate" }}
{{- end }}
{{- range $kind, $path := $paths }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" $ | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  {{- range include "sparkfit.hooks" $ | fromYamlArray }}
  {{- if and (get $.Values.webhooks.hooks .value) (or (eq $kind "Mutating") (not .mutatingOnly)) }}
  - name: {{ .name }}.sparkfit.dev
    {{- toYaml .match | nindent 4 }}
    namespaceSelector:
      {{- include "sparkfit.namespaceSelector" $ | nindent 6 }}
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ $.Release.Namespace | quote }}
        port: {{ $.Values.service.port }}
        path: {{ $path }}
      {{- if and (eq $.Values.certificate.source "ownSecret") $.Values.certificate.caBundle }}
      caBundle: {{ b64enc $.Values.certificate.caBundle }}
      {{- end }}
    failurePolicy: {{ if and $closed .closes }}Fail{{ else }}Ignore{{ end }}
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    {{- if eq $kind "Mutating" }}
    reinvocationPolicy: {{ $.Values.webhooks.reinvocationPolicy }}
    {{- end }}
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  {{- end }}
  {{- end }}
{{- end }}
