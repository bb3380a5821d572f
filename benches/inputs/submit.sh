#!/bin/bash
set -eu
CORES=2
spark-submit --master k8s://https://kubernetes.default.svc --deploy-mode cluster \
    --name orders --num-executors 8 --executor-cores "$CORES" --executor-memory 8g \
    --conf spark.kubernetes.container.image=apache/spark:3.5.10 \
    --conf spark.kubernetes.executor.request.cores=2 \
    --conf spark.kubernetes.executor.limit.cores=2 \
    local:///opt/app/orders.jar --date "$(date +%F)"
