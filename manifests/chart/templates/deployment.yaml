{{- if and .Values.hostNetwork (eq (int .Values.port) 10250) }}
{{- fail "hostNetwork needs another `port`: the kubelet listens on 10250" }}
{{- end }}
{{- if eq (int .Values.port) (int .Values.adminPort) }}
{{- fail "`port` and `adminPort` must differ" }}
{{- end }}
{{- $builtIn := eq .Values.certificate.source "builtIn" }}
{{- $host := ternary (printf "[%s]" .Values.listenAddress) .Values.listenAddress (contains ":" .Values.listenAddress) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sparkfit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      {{- /* On the host's network, a new replica may need the port of the one it replaces. */}}
      maxSurge: {{ ternary 0 1 .Values.hostNetwork }}
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
  selector:
    matchLabels:
      {{- include "sparkfit.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "sparkfit.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "sparkfit.name" . }}
      {{- /* After the delay, draining takes at most 15 seconds. */}}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 20 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sparkfit
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --listen={{ $host }}:{{ .Values.port }}
            - --admin-listen={{ $host }}:{{ .Values.adminPort }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - {{ printf "--namespace-selector=%s" (include "sparkfit.namespaceSelector" . | fromYaml | toJson) | quote }}
            {{- /* An upgrade with --reuse-values brings no defaults for new values. */}}
            - --usage-interval={{ dig "usageIntervalSeconds" 30 .Values.AsMap }}s
            {{- if $builtIn }}
            - --tls-secret={{ .Release.Namespace }}/{{ include "sparkfit.secretName" . }}
            - --tls-name={{ include "sparkfit.dnsName" . }}
            - --tls-lifetime={{ .Values.certificate.lifetime }}
            - --ca-lifetime={{ .Values.certificate.caLifetime }}
            - --webhook-configuration={{ include "sparkfit.name" . }}
            {{- else }}
            - --tls-cert=/certs/tls.crt
            - --tls-key=/certs/tls.key
            {{- end }}
            {{- if eq .Values.mode "warn" }}
            - --mode=warn
            {{- else if .Values.failClosed }}
            - --fail-closed
            {{- end }}
            {{- if .Values.rescue }}
            - --rescue
            {{- end }}
            {{- if .Values.holdExecutors }}
            - --hold-executors
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: https
              containerPort: {{ .Values.port }}
            - name: admin
              containerPort: {{ .Values.adminPort }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: admin
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: admin
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- /* The kubelet takes the image's user, but not its group. The user stays unset, so that OpenShift may choose one. */}}
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if not $builtIn }}
          volumeMounts:
            - name: certs
              mountPath: /certs
              readOnly: true
      volumes:
        - name: certs
          secret:
            secretName: {{ include "sparkfit.secretName" . }}
      {{- end }}
      {{- range $field := list "hostNetwork" "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "sparkfit.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
