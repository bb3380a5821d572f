# Warn about executors outside 2 to 4 cores, or with a heap under 4 GiB.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: sizing-guidance
spec:
  checks:
    executor-sizing: warn
