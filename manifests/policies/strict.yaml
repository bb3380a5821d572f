# Never repair, and refuse what would otherwise be a warning. A driver whose executors are
# refused hangs or exits, so run `sparkfit audit --policy` first.
apiVersion: sparkfit.dev/v1alpha1
kind: SparkResourcePolicy
metadata:
  name: strict
spec:
  namespaceSelector:
    matchLabels:
      sparkfit.dev/strict: "true"
  priority: 100
  action: deny
  checks:
    thin-headroom: deny
    tmpfs-over-headroom: deny
    ignored-setting: deny
    unbounded-executors: deny
