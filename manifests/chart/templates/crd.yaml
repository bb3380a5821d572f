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
