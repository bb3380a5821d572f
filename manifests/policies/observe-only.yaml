# Report everything, and change nothing: findings become warnings, Events and metrics.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: observe-only
spec:
  action: warn
