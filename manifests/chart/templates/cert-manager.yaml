{{- if eq .Values.certificate.source "certManager" -}}
{{- $name := include "sparkfit.name" . -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "sparkfit.secretName" . }}
  dnsNames: [{{ include "sparkfit.dnsName" . }}]
  usages: [digital signature, server auth]
  duration: {{ .Values.certificate.lifetime }}
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" (print $name "-ca")) | toYaml | nindent 4 }}
{{- if not .Values.certificate.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: sparkfit CA
  secretName: {{ $name }}-ca
  duration: {{ .Values.certificate.caLifetime }}
  privateKey:
    algorithm: ECDSA
    # The injector publishes one CA at a time. With one key, old and new verify each other's certificates.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: {{ $name }}-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-self-signed
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
