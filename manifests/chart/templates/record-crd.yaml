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
