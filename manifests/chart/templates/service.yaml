apiVersion: v1
kind: Service
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- if eq .Values.service.type "ExternalName" }}
  externalName: {{ required "service.type=ExternalName needs service.externalName" .Values.service.externalName }}
  {{- else }}
  selector:
    {{- include "sparkfit.selector" . | nindent 4 }}
  {{- end }}
  ports:
    - name: https
      port: {{ .Values.service.port }}
      targetPort: https
