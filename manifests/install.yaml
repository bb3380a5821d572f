---
# Source: sparkfit/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
    pod-security.kubernetes.io/enforce: restricted

---
# Source: sparkfit/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  # Neither a single replica nor a broken one may block a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: sparkfit
      app.kubernetes.io/instance: "sparkfit"

---
# Source: sparkfit/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
---
# Source: sparkfit/templates/built-in-certificates.yaml
# The replicas fill this in. It is part of the release so that uninstalling removes the keys.
apiVersion: v1
kind: Secret
metadata:
  name: sparkfit-certificates
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
type: Opaque
---
# Source: sparkfit/templates/crd.yaml
# Generated from src/policy by `UPDATE_EXPECT=1 cargo test`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: sparkresourcepolicies.sparkfit.dev
spec:
  group: sparkfit.dev
  names:
    kind: SparkResourcePolicy
    plural: sparkresourcepolicies
    shortNames:
    - srp
    singular: sparkresourcepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.repair
      name: Repair
      type: string
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .spec.namespaceSelector.matchLabels
      name: Namespaces
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Effective')].status
      name: Effective
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.replaces
      name: Replaces
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Effective')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Rules for the CPU and memory of Spark pods, which sparkfit applies at admission.
        properties:
          spec:
            description: >-
              Rules for the CPU and memory of Spark pods. Every policy that matches a
              namespace applies there.
            properties:
              action:
                description: "Replaces the action of every check whose default is enforce. One of: enforce (refuse at submission, repair executors), deny (always refuse), patch (repair where possible, else refuse), warn, advise (shown only by check and audit), ignore."
                enum:
                - enforce
                - deny
                - patch
                - warn
                - advise
                - ignore
                type: string
              application:
                description: >-
                  Bounds on the driver plus the most executors that a job may run. A job with no
                  cap on its executors breaks any of them.
                properties:
                  maxCores:
                    description: >-
                      The most cores in all. Each pod counts the larger of Spark's cores and its CPU
                      request.
                    format: int32
                    minimum: 0
                    type: integer
                  maxExecutors:
                    description: The most executors.
                    format: int32
                    minimum: 0
                    type: integer
                  maxMemory:
                    description: The most memory in all, by the Spark containers' limits, such as 2Ti.
                    maxLength: 32
                    minimum: 0
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                type: object
              checks:
                additionalProperties:
                  enum:
                  - enforce
                  - deny
                  - patch
                  - warn
                  - advise
                  - ignore
                  type: string
                description: The action for single checks, by id. It beats `action`.
                maxProperties: 64
                type: object
                x-kubernetes-validations:
                - message: >-
                    the check ids are invalid-value, cores-over-limit, request-over-limit,
                    cores-over-fractional-limit, cpu-limit-missing, local-threads-over-limit,
                    heap-over-limit, memory-over-limit, heap-over-template-limit, heap-too-small, never-fits,
                    pod-out-of-bounds, application-too-large, oom-killed, heap-exhausted, evicted,
                    stuck-pending, quota-full, quota-shortfall, no-node-fits, gang-too-small, thin-headroom,
                    tmpfs-over-headroom, ignored-setting, unreadable-value, unbounded-executors,
                    executor-sizing, idle-cpu, oversized
                  messageExpression: "'%s is not a check'.format([self.filter(id, !(id in ['invalid-value', 'cores-over-limit', 'request-over-limit', 'cores-over-fractional-limit', 'cpu-limit-missing', 'local-threads-over-limit', 'heap-over-limit', 'memory-over-limit', 'heap-over-template-limit', 'heap-too-small', 'never-fits', 'pod-out-of-bounds', 'application-too-large', 'oom-killed', 'heap-exhausted', 'evicted', 'stuck-pending', 'quota-full', 'quota-shortfall', 'no-node-fits', 'gang-too-small', 'thin-headroom', 'tmpfs-over-headroom', 'ignored-setting', 'unreadable-value', 'unbounded-executors', 'executor-sizing', 'idle-cpu', 'oversized']))[0]])"
                  rule: >-
                    self.all(id, id in ['invalid-value', 'cores-over-limit', 'request-over-limit',
                    'cores-over-fractional-limit', 'cpu-limit-missing', 'local-threads-over-limit',
                    'heap-over-limit', 'memory-over-limit', 'heap-over-template-limit',
                    'heap-too-small', 'never-fits', 'pod-out-of-bounds', 'application-too-large', 'oom-killed',
                    'heap-exhausted', 'evicted', 'stuck-pending', 'quota-full', 'quota-shortfall',
                    'no-node-fits', 'gang-too-small', 'thin-headroom', 'tmpfs-over-headroom',
                    'ignored-setting', 'unreadable-value', 'unbounded-executors', 'executor-sizing', 'idle-cpu',
                    'oversized'])
              driver:
                description: Bounds on the driver pod.
                properties:
                  maxCores:
                    description: The most cores. It counts the larger of Spark's cores and the CPU request.
                    format: int32
                    minimum: 0
                    type: integer
                  maxMemory:
                    description: The largest memory limit of the Spark container, such as 32Gi.
                    maxLength: 32
                    minimum: 0
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                  minCores:
                    description: The fewest cores that Spark may be given.
                    format: int32
                    minimum: 0
                    type: integer
                  minMemory:
                    description: The smallest memory limit of the Spark container, such as 4Gi.
                    maxLength: 32
                    minimum: 0
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                type: object
                x-kubernetes-validations:
                - fieldPath: .minCores
                  message: must not be above maxCores
                  rule: "!has(self.minCores) || !has(self.maxCores) || self.minCores <= self.maxCores"
                - fieldPath: .minMemory
                  message: must not be above maxMemory
                  rule: "!has(self.minMemory) || !has(self.maxMemory) || !isQuantity(string(self.minMemory)) || !isQuantity(string(self.maxMemory)) || !quantity(string(self.minMemory)).isGreaterThan(quantity(string(self.maxMemory)))"
              executor:
                description: Bounds on each executor pod.
                properties:
                  maxCores:
                    description: The most cores. It counts the larger of Spark's cores and the CPU request.
                    format: int32
                    minimum: 0
                    type: integer
                  maxMemory:
                    description: The largest memory limit of the Spark container, such as 32Gi.
                    maxLength: 32
                    minimum: 0
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                  minCores:
                    description: The fewest cores that Spark may be given.
                    format: int32
                    minimum: 0
                    type: integer
                  minMemory:
                    description: The smallest memory limit of the Spark container, such as 4Gi.
                    maxLength: 32
                    minimum: 0
                    pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                type: object
                x-kubernetes-validations:
                - fieldPath: .minCores
                  message: must not be above maxCores
                  rule: "!has(self.minCores) || !has(self.maxCores) || self.minCores <= self.maxCores"
                - fieldPath: .minMemory
                  message: must not be above maxMemory
                  rule: "!has(self.minMemory) || !has(self.maxMemory) || !isQuantity(string(self.minMemory)) || !isQuantity(string(self.maxMemory)) || !quantity(string(self.minMemory)).isGreaterThan(quantity(string(self.maxMemory)))"
              exemptions:
                description: >-
                  Checks that are lifted in single namespaces or for single jobs, whichever
                  policy raised them.
                items:
                  properties:
                    checks:
                      description: The ids of the checks to lift.
                      items:
                        enum:
                        - invalid-value
                        - cores-over-limit
                        - request-over-limit
                        - cores-over-fractional-limit
                        - cpu-limit-missing
                        - local-threads-over-limit
                        - heap-over-limit
                        - memory-over-limit
                        - heap-over-template-limit
                        - heap-too-small
                        - never-fits
                        - pod-out-of-bounds
                        - application-too-large
                        - oom-killed
                        - heap-exhausted
                        - evicted
                        - stuck-pending
                        - quota-full
                        - quota-shortfall
                        - no-node-fits
                        - gang-too-small
                        - thin-headroom
                        - tmpfs-over-headroom
                        - ignored-setting
                        - unreadable-value
                        - unbounded-executors
                        - executor-sizing
                        - idle-cpu
                        - oversized
                        type: string
                      minItems: 1
                      type: array
                    expires:
                      description: When it ends, such as 2027-06-30T00:00:00Z. If absent, never.
                      format: date-time
                      type: string
                    job:
                      description: One job's name, as `kubectl get sparkjobrecords` shows it. If absent, every job.
                      minLength: 1
                      type: string
                    namespace:
                      description: The namespace's name. It need not match this policy's selector.
                      maxLength: 63
                      minLength: 1
                      type: string
                    reason:
                      description: Why. It goes into the audit log whenever the exemption is used.
                      minLength: 1
                      type: string
                  required:
                  - namespace
                  - checks
                  - reason
                  type: object
                maxItems: 1000
                type: array
              help:
                description: >-
                  A line of text, such as where to ask. It ends each refusal in the namespaces
                  that this policy selects.
                maxLength: 300
                type: string
              maxCoresPerCpu:
                description: How many of Spark's cores may share one CPU of the limit. The default is 1.
                exclusiveMinimum: true
                minimum: 0
                type: number
              namespaceSelector:
                description: The namespaces in which it applies. If absent, all of them.
                properties:
                  matchExpressions:
                    description: Further requirements, all of which must hold.
                    items:
                      properties:
                        key:
                          description: The label's key.
                          type: string
                        operator:
                          description: In, NotIn, Exists or DoesNotExist.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: The values for In and NotIn.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .values
                        message: must be given for In and NotIn, and only for them
                        rule: >-
                          (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                          0)
                    maxItems: 100
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that a namespace must have.
                    type: object
                type: object
              priority:
                description: "Where policies disagree, the highest priority wins, then the first name. Bounds never disagree: each is judged on its own. The default is 0."
                format: int32
                type: integer
              repair:
                description: "How pods are repaired: raise-limits (the default) never changes what the job does, and shrink-spark never grants more than was set."
                enum:
                - raise-limits
                - shrink-spark
                type: string
              replaces:
                description: >-
                  The names of other policies. Where this policy applies, each bound that it
                  states and enforces takes the place of that bound of theirs. Their other bounds stay.
                items:
                  type: string
                maxItems: 100
                type: array
              rescue:
                description: Limits on the memory that jobs are given after an OOM kill.
                properties:
                  maxGrowth:
                    description: >-
                      The most that a container's memory limit may grow to, as a multiple of the
                      declared one. The default is 3, and 1 allows no growth.
                    maximum: 100
                    minimum: 1
                    type: number
                type: object
            type: object
          status:
            description: What sparkfit made of the policy.
            properties:
              conditions:
                description: >-
                  Ready is true while the policy applies, and otherwise says why it cannot.
                  Effective is false if a part of it has no effect, such as a bound that can never apply
                  or an ended exemption.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed. If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
# Source: sparkfit/templates/record-crd.yaml
# Generated from src/jobs by `UPDATE_EXPECT=1 cargo test`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: sparkjobrecords.sparkfit.dev
spec:
  group: sparkfit.dev
  names:
    kind: SparkJobRecord
    plural: sparkjobrecords
    shortNames:
    - sjr
    singular: sparkjobrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .runs[0].started
      name: Last run
      type: date
    - jsonPath: .runs[0].end
      name: End
      type: string
    - jsonPath: .runs[0].verdict
      name: Verdict
      type: string
    - jsonPath: .runs[0].would
      name: Would
      type: string
    - jsonPath: .runs[0].checks[0]
      name: Check
      type: string
    - jsonPath: .runs[0].reserved.executors
      name: Executors
      type: integer
    - jsonPath: .runs[0].reserved.cpu
      name: CPU
      type: string
    - jsonPath: .runs[0].reserved.memory
      name: Memory
      type: string
    - jsonPath: .runs[0].oomKills
      name: OOM kills
      type: integer
    - jsonPath: .runs[0].user
      name: User
      priority: 1
      type: string
    - jsonPath: .findings[0].fix
      name: Last fix
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What sparkfit remembers of one Spark job. Deleting it makes sparkfit forget.
        properties:
          earlier:
            description: The runs that are no longer listed.
            properties:
              days:
                description: By the day on which they ended, in UTC, the newest first.
                items:
                  description: What some runs add up to.
                  properties:
                    evictions:
                      format: int32
                      minimum: 0
                      type: integer
                    failed:
                      format: int32
                      minimum: 0
                      type: integer
                    first:
                      description: When the first of them ended.
                      format: date-time
                      type: string
                    heapFailures:
                      format: int32
                      minimum: 0
                      type: integer
                    last:
                      description: When the last of them ended.
                      format: date-time
                      type: string
                    measured:
                      description: The part of that during which use was measured.
                      properties:
                        mibSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                        millicoreSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                    oomKills:
                      format: int32
                      minimum: 0
                      type: integer
                    refused:
                      format: int32
                      minimum: 0
                      type: integer
                    requested:
                      description: CPU and memory, each multiplied by time.
                      properties:
                        mibSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                        millicoreSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                    rescued:
                      format: int32
                      minimum: 0
                      type: integer
                    runs:
                      format: int32
                      minimum: 0
                      type: integer
                    used:
                      description: CPU and memory, each multiplied by time.
                      properties:
                        mibSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                        millicoreSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                  required:
                  - first
                  - last
                  type: object
                maxItems: 15
                type: array
              marks:
                description: The later ones that have been added too.
                items:
                  properties:
                    ended:
                      format: date-time
                      type: string
                    run:
                      description: >-
                        A hash of its id and its driver's uid, of 53 bits, which any reader of JSON
                        keeps exact.
                      format: int64
                      minimum: 0
                      type: integer
                  required:
                  - ended
                  - run
                  type: object
                maxItems: 200
                type: array
              watermark:
                description: Every run that had ended by then has been added.
                format: date-time
                type: string
            type: object
          findings:
            description: The last thing that each check said, the newest first.
            items:
              description: What one check said.
              properties:
                application:
                  description: The run that it was said of.
                  maxLength: 253
                  type: string
                at:
                  format: date-time
                  type: string
                check:
                  maxLength: 253
                  type: string
                driver:
                  description: The uid of that run's driver pod.
                  maxLength: 253
                  type: string
                fix:
                  maxLength: 1024
                  type: string
                fixNote:
                  description: What the fix does not show by itself, or why there is none.
                  maxLength: 1024
                  type: string
                message:
                  maxLength: 1024
                  type: string
                verdict:
                  enum:
                  - admitted
                  - warned
                  - repaired
                  - refused
                  type: string
                would:
                  description: What would have come of it without `warn`.
                  enum:
                  - admitted
                  - warned
                  - repaired
                  - refused
                  type: string
              required:
              - at
              - verdict
              - check
              - message
              type: object
            maxItems: 32
            type: array
          fix:
            description: >-
              The gravest finding on the last run that was refused or repaired, or would have
              been. Its fix clears the others too.
            properties:
              application:
                description: The run that it was said of.
                maxLength: 253
                type: string
              at:
                format: date-time
                type: string
              check:
                maxLength: 253
                type: string
              driver:
                description: The uid of that run's driver pod.
                maxLength: 253
                type: string
              fix:
                maxLength: 1024
                type: string
              fixNote:
                description: What the fix does not show by itself, or why there is none.
                maxLength: 1024
                type: string
              message:
                maxLength: 1024
                type: string
              verdict:
                enum:
                - admitted
                - warned
                - repaired
                - refused
                type: string
              would:
                description: What would have come of it without `warn`.
                enum:
                - admitted
                - warned
                - repaired
                - refused
                type: string
            required:
            - at
            - verdict
            - check
            - message
            type: object
          job:
            description: The job's name.
            maxLength: 253
            type: string
          kills:
            description: The job's OOM kills.
            items:
              properties:
                at:
                  description: When the last one died.
                  format: date-time
                  type: string
                cause:
                  description: What it died of.
                  enum:
                  - oom-killed
                  - heap-exhausted
                  type: string
                declared:
                  description: A size of pod, as it is before any rescue.
                  properties:
                    heap:
                      description: Absent if neither the pod nor its settings showed it.
                      maxLength: 32
                      type: string
                    limit:
                      description: The memory limit.
                      maxLength: 32
                      type: string
                    profile:
                      description: Spark's id for the executors' resource profile. Absent for the driver.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - limit
                  type: object
                limit:
                  description: The largest memory limit under which one died.
                  maxLength: 32
                  type: string
                others:
                  description: The memory limits of the job's other pods, added up.
                  maxLength: 32
                  type: string
                peers:
                  description: >-
                    The most pods of its kind that the job had at once, in the run in which it last
                    died.
                  format: int32
                  minimum: 0
                  type: integer
                probable:
                  description: "No pod was reported as `OOMKilled`: they only ended with 137."
                  type: boolean
                rejected:
                  description: The cluster rejected a driver that was grown for it, so no other is grown.
                  type: boolean
                unschedulable:
                  description: "Written by 0.2.0: the smallest grown limit for which no node was found."
                  maxLength: 32
                  type: string
              required:
              - cause
              - declared
              - limit
              - peers
              - others
              - at
              type: object
            maxItems: 8
            type: array
          lastSeen:
            description: When the job was last seen. While it runs, this may be 6 hours behind.
            format: date-time
            type: string
          named:
            description: "`exactly` if a date or an id in the name is part of it, and `byGuess` if the job has none of its own."
            enum:
            - exactly
            - byGuess
            type: string
          precedents:
            description: >-
              What the executors of applications that may still run were given, or that they
              were refused.
            items:
              description: One resource profile of one application.
              properties:
                admitted:
                  description: When sparkfit first admitted one of these executors.
                  format: date-time
                  type: string
                amounts:
                  description: What the executors asked for and what they were given, before any rescue.
                  properties:
                    asked:
                      description: As Spark made them.
                      properties:
                        cores:
                          description: Spark's cores.
                          format: int64
                          minimum: 0
                          type: integer
                        cpuLimit:
                          description: The CPU limit.
                          maxLength: 32
                          type: string
                        cpuRequest:
                          description: The CPU request.
                          maxLength: 32
                          type: string
                        heap:
                          description: The JVM's heap.
                          maxLength: 32
                          type: string
                        memoryLimit:
                          description: The memory limit.
                          maxLength: 32
                          type: string
                        memoryRequest:
                          description: The memory request.
                          maxLength: 32
                          type: string
                      type: object
                    given:
                      description: As they were admitted, after any repair.
                      properties:
                        cores:
                          description: Spark's cores.
                          format: int64
                          minimum: 0
                          type: integer
                        cpuLimit:
                          description: The CPU limit.
                          maxLength: 32
                          type: string
                        cpuRequest:
                          description: The CPU request.
                          maxLength: 32
                          type: string
                        heap:
                          description: The JVM's heap.
                          maxLength: 32
                          type: string
                        memoryLimit:
                          description: The memory limit.
                          maxLength: 32
                          type: string
                        memoryRequest:
                          description: The memory request.
                          maxLength: 32
                          type: string
                      type: object
                    since:
                      description: When the first of them was stored or forecast.
                      format: date-time
                      type: string
                  required:
                  - since
                  type: object
                application:
                  maxLength: 253
                  type: string
                driver:
                  description: The uid of the pod that owns its executors, if one does.
                  maxLength: 253
                  type: string
                endsWithDriver:
                  description: That pod is labelled as a driver, so sparkfit will see it end.
                  type: boolean
                fixed:
                  description: How many executors its settings fix, unless it allocates them dynamically.
                  format: int32
                  minimum: 0
                  type: integer
                kill:
                  description: >-
                    The OOM kill for which these executors grow. It holds for as long as the
                    application runs, even if it was only probable, or the job's kills no longer have it.
                  properties:
                    at:
                      description: When the last one died.
                      format: date-time
                      type: string
                    cause:
                      description: What it died of.
                      enum:
                      - oom-killed
                      - heap-exhausted
                      type: string
                    declared:
                      description: A size of pod, as it is before any rescue.
                      properties:
                        heap:
                          description: Absent if neither the pod nor its settings showed it.
                          maxLength: 32
                          type: string
                        limit:
                          description: The memory limit.
                          maxLength: 32
                          type: string
                        profile:
                          description: Spark's id for the executors' resource profile. Absent for the driver.
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - limit
                      type: object
                    limit:
                      description: The largest memory limit under which one died.
                      maxLength: 32
                      type: string
                    others:
                      description: The memory limits of the job's other pods, added up.
                      maxLength: 32
                      type: string
                    peers:
                      description: >-
                        The most pods of its kind that the job had at once, in the run in which it last
                        died.
                      format: int32
                      minimum: 0
                      type: integer
                    probable:
                      description: "No pod was reported as `OOMKilled`: they only ended with 137."
                      type: boolean
                    rejected:
                      description: The cluster rejected a driver that was grown for it, so no other is grown.
                      type: boolean
                    unschedulable:
                      description: "Written by 0.2.0: the smallest grown limit for which no node was found."
                      maxLength: 32
                      type: string
                  required:
                  - cause
                  - declared
                  - limit
                  - peers
                  - others
                  - at
                  type: object
                lastSeen:
                  format: date-time
                  type: string
                most:
                  description: The most executors that it has had at once.
                  format: int32
                  minimum: 0
                  type: integer
                profile:
                  description: Spark's id for the resource profile.
                  format: int32
                  minimum: 0
                  type: integer
                refused:
                  description: >-
                    When sparkfit first refused one, or their forecast. A pod that was stored after
                    that, and before any was admitted, slipped in during an outage and sets no
                    precedent.
                  format: date-time
                  type: string
                rejected:
                  description: >-
                    The amounts of a changed executor that the cluster rejected. No other change is
                    tried.
                  properties:
                    cores:
                      description: Spark's cores.
                      format: int64
                      minimum: 0
                      type: integer
                    cpuLimit:
                      description: The CPU limit.
                      maxLength: 32
                      type: string
                    cpuRequest:
                      description: The CPU request.
                      maxLength: 32
                      type: string
                    heap:
                      description: The JVM's heap.
                      maxLength: 32
                      type: string
                    memoryLimit:
                      description: The memory limit.
                      maxLength: 32
                      type: string
                    memoryRequest:
                      description: The memory request.
                      maxLength: 32
                      type: string
                  type: object
                unschedulable:
                  description: >-
                    A grown memory request for which no node was found. Its later executors keep
                    their request.
                  maxLength: 32
                  type: string
              type: object
            maxItems: 100
            type: array
          runs:
            description: Its last runs, the newest first.
            items:
              description: One application.
              properties:
                application:
                  description: Spark's id for it, or else the object's name and the time of its review.
                  maxLength: 253
                  type: string
                checks:
                  description: The checks that found something.
                  items:
                    type: string
                  maxItems: 32
                  type: array
                driver:
                  description: >-
                    The uid of the pod that owns its executors. An id may be used again, with
                    another driver.
                  maxLength: 253
                  type: string
                driverName:
                  description: That pod's name.
                  maxLength: 253
                  type: string
                end:
                  description: "How it ended: `stopped` if its driver was deleted, and `unknown` if no driver was seen to end."
                  enum:
                  - unknown
                  - stopped
                  - succeeded
                  - failed
                  type: string
                ended:
                  description: When it ended, or was last refused if it never had a pod.
                  format: date-time
                  type: string
                evictions:
                  description: How many were evicted.
                  format: int32
                  minimum: 0
                  type: integer
                followed:
                  description: Until when its pods were followed. Absent if it has had none.
                  format: date-time
                  type: string
                heapFailures:
                  description: How many ran out of heap.
                  format: int32
                  minimum: 0
                  type: integer
                language:
                  description: Known only in cluster mode.
                  enum:
                  - jvm
                  - python
                  - r
                  type: string
                lastDeath:
                  description: When the last of its pods that was counted ran out of memory.
                  format: date-time
                  type: string
                oomKills:
                  description: How many of its pods were seen to be OOM-killed.
                  format: int32
                  minimum: 0
                  type: integer
                requested:
                  description: What its scheduled pods requested.
                  properties:
                    mibSeconds:
                      format: int64
                      minimum: 0
                      type: integer
                    millicoreSeconds:
                      format: int64
                      minimum: 0
                      type: integer
                  type: object
                rescued:
                  description: Some of its pods were grown after a kill.
                  type: boolean
                reserved:
                  description: The most that its pods requested at one time.
                  properties:
                    cpu:
                      maxLength: 32
                      type: string
                    executors:
                      format: int32
                      minimum: 0
                      type: integer
                    memory:
                      maxLength: 32
                      type: string
                  type: object
                started:
                  description: When it was first seen.
                  format: date-time
                  type: string
                usage:
                  description: What its pods used, as far as they were measured.
                  properties:
                    driver:
                      description: Of the Spark containers of one role.
                      properties:
                        cpu:
                          description: The 90th percentile of their CPU use.
                          maxLength: 32
                          type: string
                        memory:
                          description: The highest working set.
                          maxLength: 32
                          type: string
                        samples:
                          description: How many times they were measured, together.
                          format: int32
                          minimum: 0
                          type: integer
                        seconds:
                          description: How long they were measured for.
                          format: int32
                          minimum: 0
                          type: integer
                        size:
                          description: The size that was declared for them.
                          properties:
                            cores:
                              description: Spark's cores.
                              format: int64
                              minimum: 0
                              type: integer
                            cpuLimit:
                              description: The CPU limit.
                              maxLength: 32
                              type: string
                            cpuRequest:
                              description: The CPU request.
                              maxLength: 32
                              type: string
                            heap:
                              description: The JVM's heap.
                              maxLength: 32
                              type: string
                            memoryLimit:
                              description: The memory limit.
                              maxLength: 32
                              type: string
                            memoryRequest:
                              description: The memory request.
                              maxLength: 32
                              type: string
                          type: object
                      type: object
                    executor:
                      description: Those of the default resource profile.
                      properties:
                        cpu:
                          description: The 90th percentile of their CPU use.
                          maxLength: 32
                          type: string
                        memory:
                          description: The highest working set.
                          maxLength: 32
                          type: string
                        samples:
                          description: How many times they were measured, together.
                          format: int32
                          minimum: 0
                          type: integer
                        seconds:
                          description: How long they were measured for.
                          format: int32
                          minimum: 0
                          type: integer
                        size:
                          description: The size that was declared for them.
                          properties:
                            cores:
                              description: Spark's cores.
                              format: int64
                              minimum: 0
                              type: integer
                            cpuLimit:
                              description: The CPU limit.
                              maxLength: 32
                              type: string
                            cpuRequest:
                              description: The CPU request.
                              maxLength: 32
                              type: string
                            heap:
                              description: The JVM's heap.
                              maxLength: 32
                              type: string
                            memoryLimit:
                              description: The memory limit.
                              maxLength: 32
                              type: string
                            memoryRequest:
                              description: The memory request.
                              maxLength: 32
                              type: string
                          type: object
                      type: object
                    requested:
                      description: What the same pods requested over the same time.
                      properties:
                        mibSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                        millicoreSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                    until:
                      description: When the last sample was taken.
                      format: date-time
                      type: string
                    used:
                      description: CPU and memory, each multiplied by time.
                      properties:
                        mibSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                        millicoreSeconds:
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                  type: object
                user:
                  description: Who submitted it.
                  maxLength: 253
                  type: string
                verdict:
                  description: The gravest verdict on any part of it. Absent if it was never judged.
                  enum:
                  - admitted
                  - warned
                  - repaired
                  - refused
                  type: string
                would:
                  description: The verdict that it would have had without `warn`.
                  enum:
                  - admitted
                  - warned
                  - repaired
                  - refused
                  type: string
              required:
              - application
              - started
              type: object
            maxItems: 20
            type: array
        required:
        - job
        - lastSeen
        type: object
    served: true
    storage: true

---
# Source: sparkfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
rules:
  # A submission's driver pod and its executor template.
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, limitranges, resourcequotas, namespaces, nodes]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies]
    verbs: [list, watch]
  - apiGroups: [sparkfit.dev]
    resources: [sparkresourcepolicies/status]
    verbs: [patch]
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [get, list, watch, create, update, delete]
  # To keep the caBundle right.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [sparkfit]
    verbs: [get, list, watch, patch]
---
# Source: sparkfit/templates/user-roles.yaml
# Whoever may view a namespace may read its jobs' records.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sparkfit-view
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [get, list, watch]
---
# Source: sparkfit/templates/user-roles.yaml
# A namespace's admins may make sparkfit forget a job. Writing a record would let a job pass a policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sparkfit-admin
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [sparkfit.dev]
    resources: [sparkjobrecords]
    verbs: [delete]

---
# Source: sparkfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sparkfit
subjects:
  - kind: ServiceAccount
    name: sparkfit
    namespace: "sparkfit"

---
# Source: sparkfit/templates/built-in-certificates.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [sparkfit-certificates]
    verbs: [get, list, watch, create, update, patch]
---
# Source: sparkfit/templates/lease.yaml
# The replica that holds the Lease is the one that resizes, deletes records and writes statuses.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sparkfit-lease
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sparkfit]
    verbs: [get, list, watch, patch]
  # Kubernetes cannot limit this verb to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
# Source: sparkfit/templates/built-in-certificates.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sparkfit
subjects:
  - kind: ServiceAccount
    name: sparkfit
    namespace: "sparkfit"

---
# Source: sparkfit/templates/lease.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: sparkfit-lease
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sparkfit-lease
subjects:
  - kind: ServiceAccount
    name: sparkfit
    namespace: "sparkfit"

---
# Source: sparkfit/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
  ports:
    - name: https
      port: 443
      targetPort: https

---
# Source: sparkfit/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sparkfit
  namespace: "sparkfit"
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: sparkfit
      app.kubernetes.io/instance: "sparkfit"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: sparkfit
        app.kubernetes.io/name: sparkfit
        app.kubernetes.io/version: 0.3.0
    spec:
      serviceAccountName: sparkfit
      terminationGracePeriodSeconds: 25
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: sparkfit
          image: "sparkfit:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=0.0.0.0:10250
            - --admin-listen=0.0.0.0:8080
            - --shutdown-delay=5s
            - "--namespace-selector={\"matchExpressions\":[{\"key\":\"kubernetes.io/metadata.name\",\"operator\":\"NotIn\",\"values\":[\"kube-system\",\"sparkfit\"]}]}"
            - --usage-interval=30s
            - --tls-secret=sparkfit/sparkfit-certificates
            - --tls-name=sparkfit.sparkfit.svc
            - --tls-lifetime=2160h
            - --ca-lifetime=43800h
            - --webhook-configuration=sparkfit
          ports:
            - name: https
              containerPort: 10250
            - name: admin
              containerPort: 8080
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
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sparkfit
              app.kubernetes.io/instance: "sparkfit"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sparkfit
              app.kubernetes.io/instance: "sparkfit"

---
# Source: sparkfit/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
webhooks:
  - name: executors.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: drivers.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: driver
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: servers.sparkfit.dev
    objectSelector:
      matchExpressions:
      - key: spark-role
        operator: In
        values:
        - worker
        - connect-server
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: resizes.sparkfit.dev
    objectSelector:
      matchExpressions:
      - key: spark-role
        operator: In
        values:
        - driver
        - executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods/resize
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: submissions.sparkfit.dev
    matchConditions:
    - expression: has(object.data) && 'spark.properties' in object.data
      name: holds-spark-settings
    - expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,
        has(o.kind) && o.kind == 'Pod')
      name: owned-by-a-pod
    - expression: '!(has(object.metadata.labels) && ''spark-role'' in object.metadata.labels
        && object.metadata.labels[''spark-role''] == ''executor'')'
      name: not-for-executors
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: applications.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - CREATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - CREATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: application-updates.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - UPDATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /mutate
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
---
# Source: sparkfit/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
webhooks:
  - name: drivers.sparkfit.dev
    objectSelector:
      matchLabels:
        spark-role: driver
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - pods
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: resizes.sparkfit.dev
    objectSelector:
      matchExpressions:
      - key: spark-role
        operator: In
        values:
        - driver
        - executor
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods/resize
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: submissions.sparkfit.dev
    matchConditions:
    - expression: has(object.data) && 'spark.properties' in object.data
      name: holds-spark-settings
    - expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,
        has(o.kind) && o.kind == 'Pod')
      name: owned-by-a-pod
    - expression: '!(has(object.metadata.labels) && ''spark-role'' in object.metadata.labels
        && object.metadata.labels[''spark-role''] == ''executor'')'
      name: not-for-executors
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: applications.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - CREATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - CREATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]
  - name: application-updates.sparkfit.dev
    rules:
    - apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      operations:
      - UPDATE
      resources:
      - sparkapplications
      - scheduledsparkapplications
      scope: Namespaced
    - apiGroups:
      - spark.apache.org
      apiVersions:
      - v1
      - v1beta1
      - v1alpha1
      operations:
      - UPDATE
      resources:
      - sparkapplications
      scope: Namespaced
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - sparkfit
    clientConfig:
      service:
        name: sparkfit
        namespace: "sparkfit"
        port: 443
        path: /validate
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1]

---
# Source: sparkfit/templates/flow-schema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  priorityLevelConfiguration:
    name: sparkfit
  # Before Kubernetes' own schema for all service accounts, at 9000.
  matchingPrecedence: 1000
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: sparkfit
            namespace: "sparkfit"
      resourceRules:
        - apiGroups: [""]
          resources: [pods, configmaps]
          verbs: [get]
          namespaces: ["*"]
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, patch]
          namespaces: ["sparkfit"]

---
# Source: sparkfit/templates/flow-schema.yaml
# A submission keeps its seat in the API server while sparkfit looks up its driver pod. If the two
# shared a priority level, a burst of submissions would queue the look-ups that they wait for.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: sparkfit
  labels:
    app.kubernetes.io/name: sparkfit
    app.kubernetes.io/instance: "sparkfit"
    app.kubernetes.io/version: "0.3.0"
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 200}
