# Executors may have 4 cores and 16Gi, or 16 cores and 128Gi in namespaces labelled
# sparkfit.dev/tier=large. The cap of 50 executors holds in both, except for one job.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: standard-tier
spec:
  executor:
    maxCores: 4
    maxMemory: 16Gi
  application:
    maxExecutors: 50
  exemptions:
    - namespace: finance
      job: month-end
      checks: [application-too-large]
      reason: It closes the books once a month, at night
---
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: large-tier
spec:
  namespaceSelector:
    matchLabels:
      sparkfit.dev/tier: large
  replaces: [standard-tier]
  executor:
    maxCores: 16
    maxMemory: 128Gi
