# Keep one job from taking a shared cluster. A job with no cap on its executors is refused too.
# In client mode only the pods are seen, so add a ResourceQuota to cap such a job in all.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: shared-cluster
spec:
  driver:
    maxCores: 4
    maxMemory: 16Gi
  executor:
    maxCores: 8
    maxMemory: 32Gi
  application:
    maxExecutors: 100
    maxCores: 400
    maxMemory: 2Ti
