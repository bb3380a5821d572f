apiVersion: v2
name: sparkfit
description: An admission webhook that refuses or repairs Spark pods whose cores or memory exceed their limits
type: application
version: 0.3.0
appVersion: 0.3.0
# The first version in which matchConditions are stable. Without them every ConfigMap would be reviewed.
kubeVersion: ">=1.30.0-0"
keywords: [spark, admission, webhook]
