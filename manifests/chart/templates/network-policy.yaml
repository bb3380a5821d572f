{{- with .Values.networkPolicy }}
{{- if .enabled -}}
{{- if not .webhookFrom }}
{{- fail "networkPolicy.enabled needs networkPolicy.webhookFrom, or the API server could not reach sparkfit" }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "sparkfit.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sparkfit.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: https}]
      from:
        {{- toYaml .webhookFrom | nindent 8 }}
    - ports: [{port: admin}]
      {{- with .adminFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
