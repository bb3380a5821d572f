apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: orders
  labels: {team: payments, app.kubernetes.io/name: orders}
spec:
  type: Python
  mode: cluster
  image: registry.example.com/data/orders:stable
  sparkVersion: 3.5.10
  mainApplicationFile: local:///opt/app/orders.py
  arguments: [--source, s3a://lake/raw/orders, --target, s3a://lake/clean/orders]
  restartPolicy: {type: OnFailure, onFailureRetries: 2, onFailureRetryInterval: 60}
  sparkConf:
    spark.eventLog.dir: s3a://lake/spark-events
    spark.eventLog.enabled: "true"
    spark.hadoop.fs.s3a.committer.name: magic
    spark.serializer: org.apache.spark.serializer.KryoSerializer
    spark.sql.adaptive.enabled: "true"
    spark.sql.session.timeZone: UTC
    spark.sql.shuffle.partitions: "400"
  volumes:
    - {name: scratch, emptyDir: {}}
  driver:
    cores: 1
    coreLimit: 1200m
    memory: 2g
    serviceAccount: spark
    labels: {team: payments}
    env:
      - {name: STAGE, value: production}
  executor:
    instances: 8
    cores: 2
    coreRequest: "2"
    coreLimit: "2"
    memory: 8g
    memoryOverhead: 2g
    labels: {team: payments}
    nodeSelector: {pool: batch}
    volumeMounts:
      - {name: scratch, mountPath: /scratch}
    env:
      - {name: STAGE, value: production}
