# Report, and change nothing: what a check would refuse or repair by default becomes a warning, an
# Event and a metric. What another policy enforces stays enforced; the chart's mode=warn lifts that too.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: observe-only
spec:
  priority: -100
  action: warn
