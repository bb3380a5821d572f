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
                fix:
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
                          format: uint64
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
                          format: uint64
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
                      format: uint64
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
                lastDeath:
                  description: When the last of its pods that was counted ran out of memory.
                  format: date-time
                  type: string
                oomKills:
                  description: How many of its pods were seen to be OOM-killed.
                  format: int32
                  minimum: 0
                  type: integer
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
