{{/*
What each hook matches. `value` is its switch under webhooks.hooks. Only a hook that `closes`
follows failClosed: an outage must not starve a running job of executors or block a deletion.
A hook that is `mutatingOnly` has no part in the validating configuration. Replicas lag each other,
so a second one's verdict on an executor could contradict the first's.
*/}}
{{- define "sparkfit.hooks" -}}
- name: executors
  value: executors
  mutatingOnly: true
  match:
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    objectSelector:
      matchLabels: {spark-role: executor}
- name: drivers
  value: drivers
  closes: true
  match:
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    objectSelector:
      matchLabels: {spark-role: driver}
- name: servers
  value: servers
  mutatingOnly: true
  match:
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [worker, connect-server]}
- name: resizes
  value: resizes
  match:
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/resize], scope: Namespaced}
    objectSelector:
      matchExpressions:
        - {key: spark-role, operator: In, values: [driver, executor]}
- name: submissions
  value: submissions
  closes: true
  match:
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps], scope: Namespaced}
    matchConditions:
      - name: holds-spark-settings
        expression: has(object.data) && 'spark.properties' in object.data
      - name: owned-by-a-pod
        expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, has(o.kind) && o.kind == 'Pod')
      - name: not-for-executors
        expression: "!(has(object.metadata.labels) && 'spark-role' in object.metadata.labels && object.metadata.labels['spark-role'] == 'executor')"
{{- range $operation, $name := dict "CREATE" "applications" "UPDATE" "application-updates" }}
- name: {{ $name }}
  value: applications
  closes: {{ eq $operation "CREATE" }}
  match:
    rules:
      - operations: [{{ $operation }}]
        apiGroups: [sparkoperator.k8s.io]
        apiVersions: [v1beta2]
        resources: [sparkapplications, scheduledsparkapplications]
        scope: Namespaced
      - operations: [{{ $operation }}]
        apiGroups: [spark.apache.org]
        apiVersions: [v1, v1beta1, v1alpha1]
        resources: [sparkapplications]
        scope: Namespaced
{{- end }}
{{- end }}

{{- define "sparkfit.namespaceSelector" -}}
{{- $selector := deepCopy (.Values.webhooks.namespaceSelector | default dict) }}
{{- $excluded := .Values.webhooks.excludedNamespaces | default list }}
{{- if .Values.webhooks.excludeReleaseNamespace }}
{{- $excluded = append $excluded .Release.Namespace | uniq }}
{{- end }}
{{- if $excluded }}
{{- $expression := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $excluded }}
{{- $_ := set $selector "matchExpressions" (prepend ($selector.matchExpressions | default list) $expression) }}
{{- end }}
{{- toYaml $selector }}
{{- end }}
