{{- if .Values.holdExecutors -}}
{{- $name := printf "%s-hold-executors" (include "sparkfit.name" .) -}}
# Lifting a scheduling gate takes `patch` on pods, which would also let sparkfit change a pod's image.
# This policy refuses every other change from its account.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods]
  matchConditions:
    - name: from-sparkfit
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "sparkfit.name" . }}'
  variables:
    - name: parts
      expression: "[[dyn(object.spec), dyn(oldObject.spec)], [dyn(object.metadata), dyn(oldObject.metadata)]]"
    - name: mayChange
      expression: "['schedulingGates', 'managedFields', 'resourceVersion', 'generation']"
  validations:
    - message: sparkfit may change nothing in a pod but its own scheduling gate
      expression: >-
        variables.parts.all(pair, pair.all(side, side.all(key,
          key in variables.mayChange || (key in pair[0] && key in pair[1] && pair[0][key] == pair[1][key]))))
    - message: sparkfit may lift no scheduling gate but its own
      expression: >-
        oldObject.spec.?schedulingGates.orValue([]).all(gate,
          gate.name == 'sparkfit.dev/application-cap' || gate in object.spec.?schedulingGates.orValue([]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
rules:
  # Under mode=warn too, which lets go of what is held.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "sparkfit.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "sparkfit.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
