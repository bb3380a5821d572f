# In namespaces labelled sparkfit.dev/strict=true: repair no mistake, and refuse every mistake that
# would otherwise be a warning. What could not be read, a shortage of nodes and an OOM kill are not
# mistakes in the job, and stay warnings.
# A driver whose executors are refused hangs or exits, so run `sparkfit audit --policy` first.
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
    cores-over-fractional-limit: deny
    ignored-setting: deny
    local-threads-over-limit: deny
    quota-shortfall: deny
    thin-headroom: deny
    tmpfs-over-headroom: deny
    unbounded-executors: deny
